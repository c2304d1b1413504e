import { isIP } from 'node:net'
import { createAdapter } from '@socket.io/redis-adapter'
import { Redis } from 'ioredis'
import { KEY_PREFIX } from './redis-rooms.js'

const TIMEOUT_MS = 5000
const RETRY_MS = 500

/** A server's two connections to Redis. Both keep reconnecting until closed. */
export class RedisLink {
  readonly commands: Redis
  readonly subscriber: Redis
  /** Without the URL's password, for messages. */
  readonly host: string
  private lastError: string | undefined

  constructor(url: string, lost: (reason: string) => void) {
    if (!URL.canParse(url) || !/^rediss?:\/\/./.test(url)) {
      throw new TypeError('the Redis URL must look like redis://127.0.0.1:6379, or rediss:// for TLS')
    }
    const { host, hostname, protocol } = new URL(url)
    this.host = host
    // Hosted services find the database by the name in the TLS handshake, which Node sends only if asked to.
    const hasName = protocol === 'rediss:' && !isIP(hostname) && !hostname.startsWith('[')
    // A command is never kept for later: by then its sockets have been dropped.
    this.commands = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      autoResubscribe: false,
      maxRetriesPerRequest: 0,
      connectTimeout: TIMEOUT_MS,
      socketTimeout: TIMEOUT_MS,
      retryStrategy: () => RETRY_MS,
      ...(hasName && { tls: { servername: hostname } }),
      // After a failover the old primary keeps its connections, as a replica. New ones reach the new primary.
      reconnectOnError: ({ message }) => {
        if (!message.includes('READONLY')) return false
        this.subscriber.disconnect(true)
        return true
      },
    })
    this.subscriber = this.commands.duplicate()
    for (const client of [this.commands, this.subscriber]) {
      client.on('error', (error: Error) => {
        this.lastError = error.message
      })
      client.on('close', () => lost(this.lastError ?? 'the connection closed'))
      client.on('ready', () => {
        this.lastError = undefined
      })
    }
  }

  async connect(): Promise<void> {
    try {
      await Promise.all([this.commands.connect(), this.subscriber.connect()])
    } catch (error) {
      const reason = this.lastError ?? (error as Error).message
      throw new Error(`cannot use Redis at ${this.host} (${reason}): start it, or check the URL`)
    }
  }

  /** Safe to repeat. It also shows that the subscriber, which otherwise only listens, is still connected. */
  async subscribe(channel: string): Promise<void> {
    await Promise.all([this.subscriber.subscribe(channel), this.subscriber.psubscribe(`${KEY_PREFIX}#/#*`)])
  }

  /**
   * Carries signals and relayed packets to sockets on other servers. The adapter ignores the promises of
   * its commands, so an outage would end the process; it gets clients whose commands cannot reject.
   */
  adapter(): ReturnType<typeof createAdapter> {
    const { commands, subscriber } = this
    const ignore = (): void => {}
    const publisher = {
      publish: (channel: string, message: Buffer) => commands.publish(channel, message).catch(ignore),
      on: ignore,
    }
    const listener = { psubscribe: ignore, subscribe: ignore, on: subscriber.on.bind(subscriber) }
    return createAdapter(publisher, listener, { key: KEY_PREFIX })
  }

  close(): void {
    this.commands.disconnect()
    this.subscriber.disconnect()
  }
}

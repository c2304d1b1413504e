import { randomBytes } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { Manager, type Socket } from 'socket.io-client'
import { encodeFrames } from '../../protocol/frame.js'
import { type ServerMessage, SIGNALING_EVENT, serverMessageSchema } from '../../protocol/signaling.js'
import { SOCKET_PARSER } from '../../protocol/socket-parser.js'
import { PROTOCOL_VERSION, SIGNALING_VERSION } from '../../protocol/version.js'

/** A little longer than the server gives its `authorize` hook. */
const TIMEOUT_MS = 7000

export type Welcome = Extract<ServerMessage, { type: 'welcome' }>

/** Why a probe is not in the room. `code` is the server's, if it was the server that refused. */
export interface Failure {
  type: 'failure'
  code?: string
  message: string
}

/** A bare signaling client. Unlike a node it can send a page's origin, and shows what the server answers. */
export class Probe {
  private readonly socket: Socket
  private readonly inbox = new EventEmitter()

  constructor(endpoint: URL, origin?: string) {
    const extraHeaders: Record<string, string> = origin ? { origin } : {}
    const options = { path: endpoint.pathname, transports: ['websocket'], reconnection: false, extraHeaders }
    this.socket = new Manager(endpoint.origin, { ...options, parser: SOCKET_PARSER }).socket('/')
    const fail = (message: string, code?: string): boolean =>
      this.inbox.emit('answer', { type: 'failure', message, code })
    this.socket.on(
      'connect_error',
      (error: Error & { description?: { message?: string; error?: { code?: string } } }) =>
        fail(error.description?.message || error.description?.error?.code || error.message),
    )
    this.socket.on('disconnect', (reason) => fail(`the socket closed: ${reason}`))
    this.socket.on(SIGNALING_EVENT, (raw) => {
      const { data: message } = serverMessageSchema.safeParse(raw)
      if (message?.type === 'refused') fail(message.message, message.code)
      if (message?.type === 'welcome') this.inbox.emit('answer', message)
      if (message?.type === 'relay') this.inbox.emit('relay')
    })
  }

  async join(room: string, token: string | undefined): Promise<Welcome | Failure> {
    const versions = { version: SIGNALING_VERSION, protocol: PROTOCOL_VERSION }
    const secret = randomBytes(16).toString('hex')
    this.socket.emit(SIGNALING_EVENT, {
      type: 'join',
      ...versions,
      room,
      secret,
      token,
      preferArbiter: false,
    })
    const [answer] = (await this.next('answer')) ?? [
      { type: 'failure', message: `no answer in ${TIMEOUT_MS / 1000} s` },
    ]
    return answer as Welcome | Failure
  }

  /** Whether a packet gets through the server to another probe, whose node has the id `to`. */
  async relaysTo(other: Probe, to: string): Promise<boolean> {
    const [payload] = encodeFrames([{ node: to, canWait: false, packet: new Uint8Array(1000) }])
    this.socket.emit(SIGNALING_EVENT, { type: 'relay', payload })
    return (await other.next('relay')) !== undefined
  }

  close(): void {
    this.socket.emit(SIGNALING_EVENT, { type: 'leave' })
    if (this.socket.connected) this.socket.io.engine.close()
    else this.socket.disconnect()
  }

  private next(event: 'answer' | 'relay'): Promise<unknown[] | undefined> {
    return once(this.inbox, event, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => undefined)
  }
}

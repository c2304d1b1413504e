import * as z from 'zod/mini'
import { isIceUrl } from '../protocol/ice-url.js'
import { type IceServer, iceServerSchema } from '../protocol/signaling.js'
import type { HostedTurnOptions, Logger } from './options.js'

const TIMEOUT_MS = 10_000
const RETRY_MS = 10_000
/** Credentials are replaced when a third of their time has passed, which leaves two thirds for an outage of the service. */
const RENEWALS_IN_A_LIFE = 3
/** However short a life the service gives, it is asked no more often than this. */
const SHORTEST_WAIT_MS = 500
const MAX_URLS = 32

const timedSchema = z.object({
  iceServers: z.array(z.unknown()),
  ttlMs: z.optional(z.number().check(z.positive())),
})

/** Keeps the newest credentials of a hosted TURN service. All nodes share them, so a join never waits for the service. */
export class HostedTurn {
  /** Settles with the first attempt. More follow either way. */
  readonly ready: Promise<void>
  readonly listeners = new Set<() => void>()
  private issued: IceServer[] = []
  private expiryMs = 0
  private timer: NodeJS.Timeout | undefined
  private readonly closing = new AbortController()

  constructor(
    private readonly issue: HostedTurnOptions['issue'],
    private readonly ttlMs: number,
    private readonly logger: Logger,
  ) {
    this.ready = this.renew()
    this.ready.catch(() => {})
  }

  serversAt(nowMs: number): IceServer[] {
    return nowMs < this.expiryMs ? this.issued : []
  }

  close(): void {
    this.closing.abort()
    clearTimeout(this.timer)
  }

  private async renew(): Promise<void> {
    const askedMs = Date.now()
    let waitMs = this.ttlMs / RENEWALS_IN_A_LIFE
    try {
      const answer = await this.ask()
      const { iceServers, ttlMs = this.ttlMs } = timedSchema.safeParse(answer).data ?? { iceServers: answer }
      this.issued = this.usable(iceServers)
      this.expiryMs = askedMs + ttlMs
      waitMs = Math.min(waitMs, Math.max(ttlMs / RENEWALS_IN_A_LIFE, SHORTEST_WAIT_MS))
      for (const listener of this.listeners) listener()
    } catch (cause) {
      waitMs = Math.min(RETRY_MS, waitMs / 4)
      const reason = cause instanceof Error ? cause.message : String(cause)
      if (!this.closing.signal.aborted) this.logger.error({ reason }, 'got no TURN credentials')
      throw new Error(`got no TURN credentials: ${reason}`, { cause })
    } finally {
      if (!this.closing.signal.aborted) this.timer = setTimeout(() => this.renew().catch(() => {}), waitMs)
    }
  }

  /** Gives up in time even if the hook ignores its signal. */
  private ask(): Promise<unknown> {
    const attempt = new AbortController()
    const abort = (): void => attempt.abort(new Error(`no answer within ${TIMEOUT_MS / 1000} s`))
    this.timer = setTimeout(abort, TIMEOUT_MS)
    this.closing.signal.onabort = abort
    return new Promise((resolve, reject) => {
      attempt.signal.addEventListener('abort', () => reject(attempt.signal.reason))
      Promise.resolve(this.issue({ ttlMs: this.ttlMs, signal: attempt.signal })).then(resolve, reject)
    }).finally(() => clearTimeout(this.timer))
  }

  /** A service's list is not the operator's to mend, so a URL that would break WebRTC is left out, and logged. */
  private usable(answer: unknown): IceServer[] {
    const asList = z.transform((urls: unknown) => [urls].flat())
    const parsed = z
      .array(z.extend(iceServerSchema, { urls: z.pipe(asList, z.array(z.string())) }))
      .safeParse(answer)
    if (!parsed.success || parsed.data.flatMap(({ urls }) => urls).length > MAX_URLS) {
      throw new Error(
        `the answer is not a list of { urls, username, credential } with up to ${MAX_URLS} URLs`,
      )
    }
    const servers = parsed.data.map((server) => {
      // Twilio has put a transport on its STUN URL, which browsers refuse.
      const urls = server.urls.map((url) => url.replace(/^(stun:.*)\?transport=udp$/, '$1'))
      const isUsable = (url: string): boolean =>
        isIceUrl(url) && (url.startsWith('stun') || Boolean(server.username && server.credential))
      for (const url of urls)
        if (!isUsable(url)) this.logger.warn({ url: url.slice(0, 256) }, 'left out an ICE URL')
      return { ...server, urls: urls.filter(isUsable) }
    })
    if (!servers.some(({ urls }) => urls.some((url) => url.startsWith('turn')))) {
      throw new Error('the answer names no TURN server with a username and a credential')
    }
    return servers.filter(({ urls }) => urls.length > 0)
  }
}

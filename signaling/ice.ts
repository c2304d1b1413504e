import { createHmac } from 'node:crypto'
import { isIceUrl } from '../protocol/ice-url.js'
import type { IceServer, NodeId } from '../protocol/signaling.js'
import { HostedTurn } from './hosted-turn.js'
import type { HostedTurnOptions, Logger, TurnOptions } from './options.js'

const DEFAULT_TTL_MS = 60 * 60 * 1000
/** Cloudflare cuts a link when the credentials that it was opened with end, so they must outlast any game. */
const DEFAULT_HOSTED_TTL_MS = 24 * DEFAULT_TTL_MS
const MIN_TTL_MS = 2000
const MAX_TTL_MS = 7 * 24 * DEFAULT_TTL_MS
const MAX_ACCOUNT_LENGTH = 256

/** The STUN and TURN servers that nodes are told of. */
export class IceDirectory {
  private hosted: HostedTurn | undefined

  constructor(
    private readonly stun: string[] = [],
    private readonly turn?: TurnOptions,
    private readonly hostedOptions?: HostedTurnOptions,
  ) {
    checkUrls('stun', stun)
    if (turn) checkTurn(turn)
    if (hostedOptions && typeof hostedOptions.issue !== 'function')
      throw new TypeError('hostedTurn needs an issue function')
    checkTtl(hostedOptions?.ttlMs)
  }

  /** Asks the hosted service, if there is one. Apart from the constructor, so that a bad option leaves nothing running. */
  start(logger: Logger): void {
    const { issue, ttlMs = DEFAULT_HOSTED_TTL_MS } = this.hostedOptions ?? {}
    this.hosted = issue && new HostedTurn(issue, ttlMs, logger)
  }

  async ready(): Promise<void> {
    await this.hosted?.ready
  }

  close(): void {
    this.hosted?.close()
  }

  /** Calls `refresh` whenever a node needs fresh credentials, until the function that it returns is called. */
  watch(refresh: () => void): () => void {
    const { turn, hosted } = this
    const timer =
      turn && 'secret' in turn ? setInterval(refresh, (turn.ttlMs ?? DEFAULT_TTL_MS) / 2) : undefined
    hosted?.listeners.add(refresh)
    return () => {
      clearInterval(timer)
      hosted?.listeners.delete(refresh)
    }
  }

  serversFor(id: NodeId, nowMs: number): IceServer[] {
    const servers: IceServer[] = this.stun.length > 0 ? [{ urls: this.stun }] : []
    if (this.turn) servers.push({ urls: this.turn.urls, ...accountFor(this.turn, id, nowMs) })
    return [...servers, ...(this.hosted?.serversAt(nowMs) ?? [])]
  }
}

/** With a secret, this is the scheme that coturn checks under `use-auth-secret`. */
function accountFor(turn: TurnOptions, id: NodeId, nowMs: number): { username: string; credential: string } {
  if (!('secret' in turn)) return { username: turn.username, credential: turn.credential }
  const expiryS = Math.ceil((nowMs + (turn.ttlMs ?? DEFAULT_TTL_MS)) / 1000)
  const username = `${expiryS}:${id}`
  return { username, credential: createHmac('sha1', turn.secret).update(username).digest('base64') }
}

/** One bad URL makes a browser refuse the whole list, and every link with it. */
function checkUrls(scheme: 'stun' | 'turn', urls: string[]): void {
  if (!Array.isArray(urls)) throw new TypeError(`${scheme} URLs must be an array, got ${typeof urls}`)
  for (const url of urls) {
    if (isIceUrl(url) && url.startsWith(scheme)) continue
    throw new TypeError(
      `a ${scheme.toUpperCase()} URL must look like ${scheme}:example.com:3478, got "${url}"${/^stuns:/.test(url) ? ', which Node cannot use' : ''}`,
    )
  }
}

function checkTurn(turn: TurnOptions): void {
  checkUrls('turn', turn.urls)
  if (turn.urls.length === 0) throw new TypeError('TURN needs a URL, such as turn:example.com:3478')
  const parts = 'secret' in turn ? [turn.secret] : [turn.username, turn.credential]
  if (!parts.every((part) => typeof part === 'string' && part !== '' && part.length <= MAX_ACCOUNT_LENGTH)) {
    throw new TypeError(
      `TURN needs coturn's shared secret, or a username and a credential, of 1 to ${MAX_ACCOUNT_LENGTH} characters`,
    )
  }
  if ('secret' in turn) checkTtl(turn.ttlMs)
}

function checkTtl(ttlMs: number | undefined): void {
  if (ttlMs !== undefined && !(ttlMs >= MIN_TTL_MS && ttlMs <= MAX_TTL_MS)) {
    throw new RangeError(`TURN credentials must last from 2 s to a week, got ${ttlMs} ms`)
  }
}

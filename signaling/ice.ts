import { createHmac } from 'node:crypto'
import type { IceServer, NodeId } from '../protocol/signaling.js'
import type { TurnOptions } from './options.js'

const DEFAULT_TTL_MS = 60 * 60 * 1000
const MIN_TTL_MS = 2000
const MAX_TTL_MS = 7 * 24 * DEFAULT_TTL_MS
const MAX_ACCOUNT_LENGTH = 256
const HOST_AND_PORT = String.raw`([\w.-]{1,253}|\[[\da-fA-F:.]{2,45}\])(:\d{1,5})?`
const URL_PATTERNS = {
  stun: new RegExp(`^stuns?:${HOST_AND_PORT}$`),
  turn: new RegExp(String.raw`^turns?:${HOST_AND_PORT}(\?transport=(udp|tcp))?$`),
}

/** The STUN and TURN servers that nodes are told of. */
export class IceDirectory {
  /** How often a node needs fresh credentials, if they expire. */
  readonly refreshMs: number | undefined

  constructor(
    private readonly stun: string[] = [],
    private readonly turn?: TurnOptions,
  ) {
    checkUrls('stun', stun)
    if (turn) checkTurn(turn)
    this.refreshMs = turn && 'secret' in turn ? (turn.ttlMs ?? DEFAULT_TTL_MS) / 2 : undefined
  }

  serversFor(id: NodeId, nowMs: number): IceServer[] {
    const servers: IceServer[] = this.stun.length > 0 ? [{ urls: this.stun }] : []
    if (this.turn) servers.push({ urls: this.turn.urls, ...accountFor(this.turn, id, nowMs) })
    return servers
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
    if (URL_PATTERNS[scheme].test(url)) continue
    throw new TypeError(
      `a ${scheme.toUpperCase()} URL must look like ${scheme}:example.com:3478, got "${url}"`,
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
  const ttlMs = 'secret' in turn ? turn.ttlMs : undefined
  if (ttlMs !== undefined && !(ttlMs >= MIN_TTL_MS && ttlMs <= MAX_TTL_MS)) {
    throw new RangeError(`TURN credentials must last from 2 s to a week, got ${ttlMs} ms`)
  }
}

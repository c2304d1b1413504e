import type { IncomingHttpHeaders } from 'node:http'
import type { Json } from '../protocol/json.js'
import type { PlayerId, Role } from '../protocol/players.js'
import type { NodeId } from '../protocol/signaling.js'
import type { Limits } from './limits.js'

/** What the `authorize` hook decides on. */
export interface JoinRequest {
  /** For a quick match that has no room yet, it is what the room's name will begin with. */
  room: string
  /** What the node passed as `match`, or null. */
  match?: Json
  /** The `token` that the node passed to `joinRoom`. */
  token: string | undefined
  nodeId: NodeId
  /** The client's IP address, as told by trusted proxies if there are any. */
  address: string
  /** Of the WebSocket request, cookies included. */
  headers: IncomingHttpHeaders
  /** The name and the role that the node asks for. */
  name?: string
  role?: Role
  /** The id that follows from its `playerKey`, or else its node's id. */
  playerId?: PlayerId
}

/** Admits a node, and says who it is. Peers can rely on these. It must give at least one, and nothing else. */
export interface Admission {
  /** Such as the id of a user's account. Up to 128 characters. */
  playerId?: PlayerId
  role?: Role
  /** With false, it is not the host even as the oldest player. */
  isHost?: boolean
}

/** A TURN server, with either coturn's shared secret or one fixed account. */
export type TurnOptions =
  | {
      urls: string[]
      /** coturn's `static-auth-secret`. It stays on the server: nodes get credentials that expire. */
      secret: string
      /** How long a credential lasts. Nodes get a fresh one at half time. Default one hour. */
      ttlMs?: number
    }
  | { urls: string[]; username: string; credential: string }

/** STUN and TURN servers, as `RTCPeerConnection` takes them. */
type IssuedServers = { urls: string | string[]; username?: string; credential?: string }[]

/** A hosted TURN service, which issues credentials that expire. */
export interface HostedTurnOptions {
  /**
   * Asks the service for servers whose credentials last `ttlMs`. It is called at the start and after each third of that
   * time, and has 10 s to answer. All nodes share the result. If the service chose another life, give it as `ttlMs`.
   */
  issue(request: {
    ttlMs: number
    signal: AbortSignal
  }): Promise<IssuedServers | { iceServers: IssuedServers; ttlMs?: number }>
  /** Default one day. */
  ttlMs?: number
}

/** The part of a pino logger that the server uses. No password, token or secret reaches it. */
export interface Logger {
  info(fields: object, message: string): void
  warn(fields: object, message: string): void
  error(fields: object, message: string): void
}

/** Settings of a signaling server, standalone or attached. */
export interface SignalingOptions {
  /** `stun:` URLs for nodes to use. Default none, so that no third party is contacted. */
  stun?: string[]
  /** A TURN server of your own, such as coturn. */
  turn?: TurnOptions
  /** A TURN service that issues expiring credentials. */
  hostedTurn?: HostedTurnOptions
  /** Carry packets between nodes that have no WebRTC link. Default true. */
  relay?: boolean
  /** Origins whose pages may connect, besides the server's own and localhost. `'*'` allows any. */
  origins?: string[]
  /** Addresses or CIDR ranges of the proxies whose `X-Forwarded-For` is believed, or `'unix'` for one on a Unix socket. Default none. */
  trustedProxies?: string[]
  /** Asked at every join and rejoin. Only `true` or an `Admission`, within 5 s, admits the node. */
  authorize?: (request: Required<JoinRequest>) => boolean | Admission | Promise<boolean | Admission>
  /** Any that should differ from their defaults. */
  limits?: Partial<Limits>
  /** A `redis://` or `rediss://` URL. Servers that share it share their rooms. Default: rooms in memory. */
  redis?: string
  /** Default: no logs. */
  logger?: Logger
}

export const SILENT_LOGGER: Logger = { info() {}, warn() {}, error() {} }
export const DEFAULT_PORT = 8080
export const DEFAULT_HOST = '127.0.0.1'

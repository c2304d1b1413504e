import { readFileSync } from 'node:fs'
import { Option } from 'commander'
import { MAX_MEMBERS } from '../protocol/signaling.js'
import type { ServerOptions, TurnOptions } from '../signaling/index.js'
import { DEFAULT_LIMITS } from '../signaling/limits.js'
import { DEFAULT_HOST, DEFAULT_PORT } from '../signaling/options.js'
import { DEFAULT_MAX_SPECTATORS } from '../signaling/rooms/state.js'
import {
  integerParser,
  type Parser,
  parseList,
  parseNonNegativeInteger,
  parsePort,
  parsePositiveInteger,
} from './arguments.js'
import { turnApi } from './turn-api.js'

export interface ServeFlags {
  port: number
  host: string
  static?: string
  bots: number
  logLevel: string
  stun?: string[]
  turn?: string[]
  turnSecret?: string
  turnTtl?: number
  turnUsername?: string
  turnCredential?: string
  turnApi?: string
  turnApiToken?: string
  turnApiUser?: string
  relay: boolean
  origin?: string[]
  trustProxy?: string[]
  tlsCert?: string
  tlsKey?: string
  redis?: string
  metricsPort?: number
  metricsHost: string
  maxRoomSize?: number
  maxSpectators?: number
  maxMatchRate: number
  maxGoodbyeBytes: number
  maxListRate: number
  maxRooms: number
  maxConnections: number
  maxConnectRate: number
  maxMessageRate: number
  maxRelayRate: number
  maxRoomRelayRate: number
}

/** Each flag can also be set in the environment: `--turn-secret` is `RECKON_TURN_SECRET`. */
function flag<T>(flags: string, description: string, parser?: Parser<T>, fallback?: T): Option {
  const option = new Option(flags, description).default(fallback)
  if (parser) option.argParser(parser)
  return option.env(`RECKON_${option.name().toUpperCase().replaceAll('-', '_')}`)
}

function limit(flags: string, description: string, fallback: number): Option {
  return flag(flags, description, parsePositiveInteger, fallback)
}

export function serveFlags(): Record<string, Option[]> {
  const limits = DEFAULT_LIMITS
  return {
    'Options:': [
      flag('--port <n>', 'port to listen on; 0 takes a free one', parsePort, DEFAULT_PORT),
      flag('--host <address>', 'address to listen on; 0.0.0.0 lets other machines in', String, DEFAULT_HOST),
      flag('--static <folder>', 'serve this folder instead of the demo'),
      flag('--bots <n>', 'put this many moving nodes in the demo room', parseNonNegativeInteger, 0),
      flag('--log-level <level>', 'JSON logs go to stderr', String, 'info').choices([
        'info',
        'warn',
        'error',
        'silent',
      ]),
    ],
    'Connecting nodes:': [
      flag('--stun <urls>', 'STUN servers, such as stun:example.com:3478', parseList),
      flag('--turn <urls>', 'TURN servers, such as turn:example.com:3478', parseList),
      flag('--turn-secret <secret>', "coturn's static-auth-secret, for short-lived credentials"),
      flag(
        '--turn-ttl <seconds>',
        'how long a short-lived credential lasts; an hour by default, or a day with --turn-api',
        parsePositiveInteger,
      ),
      flag('--turn-username <name>', 'a fixed TURN account, instead of a secret'),
      flag('--turn-credential <password>', "that account's password"),
      flag(
        '--turn-api <url>',
        "a hosted TURN service's endpoint for credentials, such as Cloudflare's or Twilio's",
      ),
      flag('--turn-api-token <token>', "that service's secret"),
      flag('--turn-api-user <name>', "that service's account, if it has one, as Twilio does"),
      flag('--no-relay', 'do not carry packets for nodes that have no WebRTC link'),
    ],
    'Deployment:': [
      flag('--origin <origins>', "pages that may connect, besides the server's own and localhost", parseList),
      flag('--trust-proxy <addresses>', 'proxies whose X-Forwarded-For is believed; CIDR works', parseList),
      flag('--tls-cert <file>', 'PEM certificate chain, for HTTPS'),
      flag('--tls-key <file>', 'PEM private key'),
      flag('--redis <url>', 'share rooms with other servers through Redis'),
      flag('--metrics-port <n>', 'serve /metrics for Prometheus on this port', parsePort),
      flag('--metrics-host <address>', 'address to serve them on', String, DEFAULT_HOST),
    ],
    'Limits:': [
      flag(
        '--max-room-size <n>',
        `players in a room (default: ${limits.roomSize}, besides any --bots)`,
        integerParser(1, MAX_MEMBERS),
      ),
      flag(
        '--max-spectators <n>',
        'spectators in a room; none by default, but for the demo',
        integerParser(0, MAX_MEMBERS),
      ),
      limit('--max-rooms <n>', 'rooms', limits.rooms),
      limit('--max-connections <n>', 'open sockets from one address', limits.connectionsPerAddress),
      limit('--max-list-rate <n>', 'pages of the lobby a second for one address', limits.listsPerAddressPerS),
      limit('--max-match-rate <n>', 'quick matches a second for one address', limits.matchesPerAddressPerS),
      limit(
        '--max-goodbye-bytes <n>',
        'bytes of goodbyes held for one address',
        limits.goodbyeBytesPerAddress,
      ),
      limit('--max-connect-rate <n>', 'new sockets a second from one address', limits.connectsPerAddressPerS),
      limit('--max-message-rate <n>', 'messages a second from one node', limits.messagesPerS),
      limit('--max-relay-rate <n>', 'bytes a second relayed for one node', limits.relayBytesPerS),
      limit('--max-room-relay-rate <n>', 'the same for one room', limits.relayBytesPerRoomPerS),
    ],
  }
}

export function serverOptionsFrom(flags: ServeFlags): ServerOptions {
  const roomSize = flags.maxRoomSize ?? Math.min(MAX_MEMBERS, DEFAULT_LIMITS.roomSize + flags.bots)
  if (flags.bots > roomSize) {
    throw new Error(
      `a room holds ${roomSize} nodes, got --bots ${flags.bots}: raise --max-room-size, up to ${MAX_MEMBERS}`,
    )
  }
  if (flags.bots > 0 && flags.tlsCert) {
    throw new Error(
      '--bots cannot check a certificate at a local address: run reckon bots --url https://YOUR-HOST',
    )
  }
  return {
    port: flags.port,
    host: flags.host,
    staticDir: flags.static,
    stun: flags.stun,
    turn: turnFrom(flags),
    hostedTurn: hostedTurnFrom(flags),
    relay: flags.relay,
    origins: flags.origin,
    trustedProxies: flags.trustProxy,
    tls: tlsFrom(flags),
    redis: flags.redis || undefined,
    metricsPort: flags.metricsPort,
    metricsHost: flags.metricsHost,
    limits: {
      roomSize,
      spectators: flags.maxSpectators ?? (isOnlyTheDemo(flags) ? DEFAULT_MAX_SPECTATORS : undefined),
      goodbyeBytesPerAddress: flags.maxGoodbyeBytes,
      matchesPerAddressPerS: flags.maxMatchRate,
      listsPerAddressPerS: flags.maxListRate,
      rooms: flags.maxRooms,
      connectionsPerAddress: flags.maxConnections,
      connectsPerAddressPerS: flags.maxConnectRate,
      messagesPerS: flags.maxMessageRate,
      relayBytesPerS: flags.maxRelayRate,
      relayBytesPerRoomPerS: flags.maxRoomRelayRate,
    },
  }
}

/** Any of these flags means that somebody's game is served, and it may not expect an audience. */
function isOnlyTheDemo(flags: ServeFlags): boolean {
  return !(flags.static || flags.origin || flags.trustProxy || flags.tlsCert || flags.redis)
}

function turnFrom(flags: ServeFlags): TurnOptions | undefined {
  const { turn: urls = [], turnSecret: secret, turnUsername: username, turnCredential: credential } = flags
  const hasAccount = Boolean(username || credential)
  if (urls.length === 0) {
    if (secret || hasAccount)
      throw new Error('TURN credentials need a server: add --turn turn:example.com:3478')
    return undefined
  }
  if (secret && !hasAccount) return { urls, secret, ttlMs: flags.turnTtl && flags.turnTtl * 1000 }
  if (username && credential && !secret) return { urls, username, credential }
  throw new Error('--turn needs either --turn-secret, or both --turn-username and --turn-credential')
}

function hostedTurnFrom(flags: ServeFlags): ServerOptions['hostedTurn'] {
  const { turnApi: url, turnApiToken: token = '', turnApiUser: user, turnTtl } = flags
  if (url) return { issue: turnApi(url, token, user), ttlMs: turnTtl && turnTtl * 1000 }
  if (token || user) throw new Error("a TURN service's token needs its endpoint: add --turn-api URL")
  return undefined
}

function tlsFrom({ tlsCert, tlsKey }: ServeFlags): ServerOptions['tls'] {
  if (!tlsCert && !tlsKey) return undefined
  if (!tlsCert || !tlsKey) throw new Error('HTTPS needs both --tls-cert and --tls-key')
  return { cert: read('--tls-cert', tlsCert), key: read('--tls-key', tlsKey) }
}

function read(flagName: string, file: string): Buffer {
  try {
    return readFileSync(file)
  } catch (error) {
    // Someone who passes the key itself must not find it in a log.
    const name = file.includes('-----BEGIN') ? 'PEM text' : `"${file}"`
    throw new Error(
      `${flagName} needs a readable file, got ${name} (${(error as NodeJS.ErrnoException).code})`,
    )
  }
}

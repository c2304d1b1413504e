import { createServer, type Server as HttpServer, type IncomingMessage } from 'node:http'
import type { Http2SecureServer } from 'node:http2'
import type { Server as HttpsServer } from 'node:https'
import type { Server as NetServer } from 'node:net'
import type { Duplex } from 'node:stream'
import { Server } from 'socket.io'
import { MAX_KICK_REASON_LENGTH, type PlayerId, playerIdSchema } from '../protocol/players.js'
import { type ServerMessage, SIGNALING_EVENT } from '../protocol/signaling.js'
import { SOCKET_PARSER } from '../protocol/socket-parser.js'
import { IceDirectory } from './ice.js'
import { digest } from './identity.js'
import { resolveLimits } from './limits.js'
import { Metrics } from './metrics.js'
import { SILENT_LOGGER, type SignalingOptions } from './options.js'
import { type RoomSummary, summarize } from './rooms/summaries.js'
import { TrustedProxies } from './sockets/addresses.js'
import { Buckets } from './sockets/bucket.js'
import { JOIN_TIMEOUT_MS } from './sockets/client-connection.js'
import { Entrance } from './sockets/entrance.js'
import { Gateway } from './sockets/gateway.js'
import { GoodbyeQuota } from './sockets/goodbye-quota.js'
import { Lobby } from './sockets/lobby.js'
import { OriginPolicy } from './sockets/origins.js'
import { Switchboard } from './sockets/switchboard.js'
import { MAX_WEBSOCKET_BYTES } from './sockets/wire.js'
import { MemoryStore } from './stores/memory.js'
import { RedisStore } from './stores/redis.js'

/** Settings for `attachSignaling`. */
export interface AttachOptions extends SignalingOptions {
  /** Where sockets connect. Nodes that join with `url: 'https://host/game/'` need `'/game/socket.io'`. */
  path?: string
}

/** A running signaling service. */
export interface Signaling {
  /** False once closed, and while Redis is out of reach. */
  readonly healthy: boolean
  /** Resolves once nodes can join. Rejects if Redis or a hosted TURN service does not answer the first attempt, though more follow. */
  ready(): Promise<void>
  /** In Prometheus's text format. */
  metrics(): Promise<string>
  /** Every room that has a node in it, on all servers that share a Redis. */
  rooms(): Promise<RoomSummary[]>
  /** Turns a player out, and keeps it out while the room lasts. The reason is cut to 256 characters. */
  kick(room: string, playerId: PlayerId, reason?: string): void
  /** Closes every socket and changes no view, so that meshes play on until a server is back. */
  close(): Promise<void>
}

/**
 * Serves signaling on your own HTTP or HTTPS server, or on an HTTP/2 one with `allowHTTP1`.
 * It takes WebSocket upgrades at one path, and leaves
 * every other request alone. Closing it leaves your server running.
 */
export function attachSignaling(
  server: HttpServer | HttpsServer | Http2SecureServer,
  options: AttachOptions = {},
): Signaling {
  checkServer(server)
  const { relay = true, redis, logger = SILENT_LOGGER } = options
  const path = resolvePath(options.path)
  const limits = resolveLimits(options.limits)
  const ice = new IceDirectory(options.stun, options.turn, options.hostedTurn)
  const origins = new OriginPolicy(options.origins)
  const proxies = new TrustedProxies(options.trustedProxies, () => isOnUnixSocket(server))
  const metrics = new Metrics()

  const postElsewhere = (mailbox: string, message: ServerMessage): void => {
    io.to(mailbox).emit(SIGNALING_EVENT, message)
  }
  const switchboard = new Switchboard(redis === undefined ? undefined : postElsewhere)
  const store =
    redis === undefined
      ? new MemoryStore(switchboard, limits.rooms)
      : new RedisStore(redis, switchboard, limits.rooms, logger)

  // socket.io takes over the request listeners of a server that it is given, so it gets one of its own.
  const standIn = createServer()
  const io = new Server(standIn, {
    path,
    transports: ['websocket'],
    parser: SOCKET_PARSER,
    serveClient: false,
    maxHttpBufferSize: MAX_WEBSOCKET_BYTES,
    connectTimeout: JOIN_TIMEOUT_MS,
    pingInterval: 10_000,
    pingTimeout: 15_000,
    allowRequest: (request, answer) => answer('too many connections', gateway.entertains(request)),
    adapter: store instanceof RedisStore ? store.link.adapter() : undefined,
  })
  const context = {
    store,
    switchboard,
    goodbyes: new GoodbyeQuota(limits.goodbyeBytesPerAddress),
    roomRelays: new Buckets(limits.relayBytesPerRoomPerS, 2),
    lobby: new Lobby(store, limits),
    ice,
    limits,
    relay,
    entrance: new Entrance({ ...options, logger }, store, ice),
    metrics,
    logger,
  }
  const gateway: Gateway = new Gateway(io, context, origins, proxies)

  const upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    if (request.url?.startsWith(`${path}/`)) standIn.emit('upgrade', request, socket, head)
    else if (server.listenerCount('upgrade') === 1) socket.destroy()
  }
  server.on('upgrade', upgrade)
  ice.start(logger)

  let closing: Promise<unknown> | undefined
  return {
    get healthy() {
      return store.available
    },
    async ready() {
      await Promise.all([store.ready(), ice.ready()])
    },
    metrics: () => metrics.render(store.roomCount),
    rooms: async () => (await store.all()).filter(({ seats }) => seats.length > 0).map(summarize),
    kick(room, playerId, reason = '') {
      if (typeof room !== 'string' || !playerIdSchema.safeParse(playerId).success)
        throw new TypeError("kick needs a room's name and a player's id")
      if (!store.available) throw new Error('cannot kick: the server is closed, or cannot reach its Redis')
      store.submit(digest('room', room), {
        type: 'eject',
        playerId,
        reason: String(reason).slice(0, MAX_KICK_REASON_LENGTH),
      })
    },
    async close() {
      server.off('upgrade', upgrade)
      ice.close()
      closing ??= Promise.all([store.close(), gateway.close()])
      await closing
    },
  }
}

function checkServer(server: NetServer): void {
  // Not by its class, since Bun's HTTP server is no `net.Server`.
  if (typeof server?.address !== 'function' || typeof server.listen !== 'function') {
    throw new TypeError(
      'attachSignaling needs a Node HTTP server; with Express, pass what app.listen() returns',
    )
  }
  const isHttp1 = 'closeAllConnections' in server
  if (!isHttp1 && !('ALPNProtocols' in server && String(server.ALPNProtocols).includes('http/1.1'))) {
    throw new TypeError('WebSockets need HTTP/1.1: for HTTP/2, use createSecureServer with allowHTTP1: true')
  }
}

/** Its address is then a path, or unknown if the socket was inherited. */
function isOnUnixSocket(server: NetServer): boolean {
  const address = server.address()
  return server.listening && (address === null || typeof address === 'string')
}

function resolvePath(path = '/socket.io'): string {
  if (!path.startsWith('/')) throw new TypeError(`path must start with a slash, got "${path}"`)
  return path.replace(/\/$/, '')
}

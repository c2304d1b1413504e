import { once } from 'node:events'
import { statSync } from 'node:fs'
import { createServer as createHttpServer, type Server } from 'node:http'
import { createServer as createHttpsServer } from 'node:https'
import { type AddressInfo, isIPv6 } from 'node:net'
import { attachSignaling, type Signaling } from './attach.js'
import { DEFAULT_HOST, DEFAULT_PORT, type SignalingOptions } from './options.js'
import { createMetricsRoute, createRoutes } from './routes.js'

/** Settings for `startServer`. */
export interface ServerOptions extends SignalingOptions {
  /** Default 8080; 0 takes any free port. */
  port?: number
  /** Default `'127.0.0.1'`, which only this machine can reach. `'0.0.0.0'` is every IPv4 interface. */
  host?: string
  /** Serves `/metrics` for Prometheus on this port, over plain HTTP. Default: nowhere. */
  metricsPort?: number
  /** Default `'127.0.0.1'`, whatever `host` is. */
  metricsHost?: string
  /** A folder to serve as the site. Default none. */
  staticDir?: string
  /** PEM contents, not file names. With them the server speaks HTTPS only. */
  tls?: { cert: string | Buffer; key: string | Buffer }
}

/** A standalone server that is listening. */
export interface RunningServer extends Pick<Signaling, 'rooms' | 'kick'> {
  /** Where this machine reaches it, for a browser or for `joinRoom`. */
  readonly url: string
  readonly port: number
  /** Undefined without a `metricsPort`. */
  readonly metricsUrl: string | undefined
  /** Frees the port and changes no view, so that meshes play on until a server is back. */
  close(): Promise<void>
}

/** Starts a server with signaling at `/socket.io`, `/health`, and your files if you have any. */
export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const {
    port = DEFAULT_PORT,
    host = DEFAULT_HOST,
    staticDir,
    tls,
    metricsPort,
    metricsHost = DEFAULT_HOST,
  } = options
  // Node would take an empty host for every interface.
  if (host === '' || metricsHost === '')
    throw new TypeError('host is empty: use 127.0.0.1, or 0.0.0.0 for every interface')
  if (staticDir !== undefined && !statSync(staticDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`there is no folder to serve at "${staticDir}"`)
  }
  const server = tls ? createTlsServer(tls) : createHttpServer()
  const signaling = attachSignaling(server, options)
  server.on('request', createRoutes(signaling, staticDir))
  const metricsServer =
    metricsPort === undefined ? undefined : createHttpServer(createMetricsRoute(signaling))
  const servers = metricsServer ? [server, metricsServer] : [server]
  async function close(): Promise<void> {
    for (const each of servers) each.close()
    await signaling.close()
    for (const each of servers) each.closeAllConnections()
  }
  try {
    await signaling.ready()
    await listen(server, port, host)
    if (metricsServer) await listen(metricsServer, metricsPort ?? 0, metricsHost)
  } catch (error) {
    await close()
    throw error
  }
  for (const each of servers)
    each.on('error', (error) =>
      options.logger?.error({ reason: error.message }, 'could not accept a connection'),
    )

  const bound = portOf(server)
  return {
    url: `${tls ? 'https' : 'http'}://${urlHost(host)}:${bound}`,
    port: bound,
    metricsUrl: metricsServer && `http://${urlHost(metricsHost)}:${portOf(metricsServer)}/metrics`,
    rooms: signaling.rooms,
    kick: signaling.kick,
    close,
  }
}

function portOf(server: Server): number {
  return (server.address() as AddressInfo).port
}

function createTlsServer(tls: NonNullable<ServerOptions['tls']>): Server {
  try {
    if (!tls.cert?.length || !tls.key?.length) throw new Error('one of them is empty')
    return createHttpsServer(tls)
  } catch (cause) {
    const reason = (cause as Error).message
    throw new Error(`TLS needs a PEM certificate and the key that belongs to it (${reason})`, { cause })
  }
}

async function listen(server: Server, port: number, host: string): Promise<void> {
  const notLocal = `${host} is not an address of this machine: use 127.0.0.1, or 0.0.0.0 for every interface`
  const explanations: Record<string, string> = {
    EADDRINUSE: `port ${port} is already in use on ${host}: stop what is using it, or choose another port`,
    EACCES: `not permitted to listen on port ${port}: choose a port above 1023`,
    EADDRNOTAVAIL: notLocal,
    ENOTFOUND: notLocal,
    EAI_AGAIN: notLocal,
  }
  try {
    await once(server.listen(port, host), 'listening')
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException
    throw new Error(explanations[code] ?? `cannot listen on ${host}:${port}: ${message}`, { cause })
  }
}

function urlHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return DEFAULT_HOST
  return isIPv6(host) ? `[${host}]` : host
}

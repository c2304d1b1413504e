import type { RequestListener, ServerResponse } from 'node:http'
import { Registry } from 'prom-client'
import sirv from 'sirv'
import type { Signaling } from './attach.js'

const HIDDEN_FILE = /(\/|\\|%2f|%5c)(\.|%2e)(?!well-known\/)/i

/** What the standalone server answers over plain HTTP. */
export function createRoutes(signaling: Signaling, staticDir: string | undefined): RequestListener {
  // In `dev` mode sirv looks at the disk each time; otherwise a rebuild under a running server would crash it.
  const serveFile = staticDir === undefined ? undefined : sirv(staticDir, { dev: true, etag: true })

  return (request, response) => {
    const [path = '/'] = (request.url ?? '/').split('?')
    const notFound = (): void => reply(response, 404, 'Not found. This is a reckon-mesh signaling server.\n')
    response.setHeader('X-Content-Type-Options', 'nosniff')
    // sirv throws on a backward range, and nothing here is large enough to need one.
    request.headers.range = undefined
    try {
      if (request.method !== 'GET' && request.method !== 'HEAD') {
        response.setHeader('Allow', 'GET, HEAD')
        reply(response, 405, 'Method not allowed.\n')
      } else if (path === '/health') {
        const status = signaling.healthy ? 'ok' : 'unavailable'
        reply(response, signaling.healthy ? 200 : 503, JSON.stringify({ status }), 'application/json')
      } else if (serveFile && !HIDDEN_FILE.test(path)) {
        serveFile(request, response, notFound)
      } else {
        notFound()
      }
    } catch {
      response.destroy()
    }
  }
}

/** For the listener that only the operator can reach. */
export function createMetricsRoute(signaling: Signaling): RequestListener {
  return async (request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') reply(response, 404, 'Not found. Try /metrics.\n')
    else reply(response, 200, await signaling.metrics(), Registry.PROMETHEUS_CONTENT_TYPE)
  }
}

function reply(response: ServerResponse, status: number, body: string, type = 'text/plain'): void {
  response.writeHead(status, { 'Content-Type': type, 'Cache-Control': 'no-store' }).end(body)
}

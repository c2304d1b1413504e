import type { IncomingHttpHeaders } from 'node:http'

const LOCALHOST = /^(localhost|.+\.localhost|127\.\d+\.\d+\.\d+|\[::1\])$/

/** Decides which pages may connect. CORS does not cover WebSocket, so the server has to. */
export class OriginPolicy {
  private readonly listed: Set<string>

  constructor(origins: string[] = []) {
    this.listed = new Set(origins.map(normalise))
  }

  allows({ origin, host, 'x-forwarded-host': forwardedHost }: IncomingHttpHeaders): boolean {
    // Browsers always send an origin. Any other client could send whichever it liked.
    if (origin === undefined || this.listed.has('*') || this.listed.has(origin)) return true
    if (!URL.canParse(origin)) return false
    const page = new URL(origin)
    // A page cannot set headers on a WebSocket, so the forwarded host needs no trusted proxy.
    return LOCALHOST.test(page.hostname) || page.host === host || page.host === forwardedHost
  }
}

function normalise(origin: string): string {
  if (origin === '*') return origin
  const url = URL.canParse(origin) ? new URL(origin) : undefined
  if (!url?.host || url.host.includes('*')) {
    throw new TypeError(`an origin must look like https://example.com, or be *, got "${origin}"`)
  }
  return `${url.protocol}//${url.host}`
}

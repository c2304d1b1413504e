import { ReckonError } from '../api/error.js'

const EXAMPLE = "such as 'http://localhost:8080'"

/**
 * Where to look for the server's socket.io endpoint, likeliest first. `url` names the server, with the path
 * that a proxy puts it under, and may be relative to `pageUrl`. Without it, the server is in the page's own
 * directory or, for a page in a subfolder or on a client-side route, at the root of its site.
 */
export function signalingUrls(url: string | URL | undefined, pageUrl: string | undefined): URL[] {
  const endpoint = parse(url ?? '.', pageUrl)
  if (!endpoint || !/^(http|ws)s?:$/.test(endpoint.protocol)) {
    const problem =
      url === undefined
        ? `url is needed outside a page served over HTTP: give the server's address, ${EXAMPLE}`
        : `url must be an http or https address, ${EXAMPLE}, got '${url}'`
    throw new ReckonError('invalid-argument', problem)
  }
  const directory = endpoint.pathname.replace(/\/+$/, '')
  const directories = url === undefined && directory !== '' ? [directory, ''] : [directory]
  return directories.map((path) => new URL(`${endpoint.origin}${path}/socket.io/`))
}

function parse(url: string | URL, base: string | undefined): URL | undefined {
  if (typeof url !== 'string' && !(url instanceof URL)) return undefined
  try {
    return new URL(url, base)
  } catch {
    return undefined
  }
}

const ICE_URL = /^(stun:[^?]*$|turns?:)/
const ADDRESS = /^\w+:([\w.-]{1,253}|\[[\da-f:.]{2,45}\])(?::(\d+))?(\?transport=(udp|tcp))?$/i

/**
 * Whether every kind of node can take this STUN or TURN URL. One that it cannot take fails the whole connection: Node
 * has no `stuns:`, and browsers allow neither a transport on `stun:` nor an impossible port.
 */
export function isIceUrl(url: unknown): url is string {
  const [address, , port = 1] = (typeof url === 'string' && ICE_URL.test(url) && ADDRESS.exec(url)) || []
  return address !== undefined && Number(port) > 0 && Number(port) < 65_536
}

/** Takes apart a URL that `isIceUrl` accepts. */
export function parseIceUrl(url: string): { host: string; port: number; transport: 'udp' | 'tcp' | 'tls' } {
  const [, host = '', port, , transport] = ADDRESS.exec(url) ?? []
  const isTls = url.startsWith('turns:')
  return {
    host: host.replace(/[[\]]/g, ''),
    port: Number(port ?? (isTls ? 5349 : 3478)),
    transport: isTls ? 'tls' : transport === 'tcp' ? 'tcp' : 'udp',
  }
}

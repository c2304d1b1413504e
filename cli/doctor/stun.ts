import { randomBytes } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { connect, isIP, isIPv6 } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { parseIceUrl } from '../../protocol/ice-url.js'

const TIMEOUT_MS = 3000
const RESEND_MS = 500
/** A Binding request of RFC 8489 with no attributes, up to its transaction id: type, length and magic cookie. */
const BINDING_REQUEST = Buffer.from('000100002112a442', 'hex')

/** Why a STUN or TURN server does not answer at this URL, if it does not. Every TURN server answers STUN too. */
export async function whyUnreachable(url: string): Promise<string | undefined> {
  const { host, port, transport } = parseIceUrl(url)
  const request = Buffer.concat([BINDING_REQUEST, randomBytes(12)])
  try {
    const [answer] = await (transport === 'udp' ? askOverUdp : askOverTcp)(
      host,
      port,
      request,
      transport === 'tls',
    )
    return answer?.subarray(4, 20).equals(request.subarray(4)) ? undefined : 'something else answers there'
  } catch (error) {
    const { name, code, message } = error as NodeJS.ErrnoException
    return name === 'AbortError' ? `no answer in ${TIMEOUT_MS / 1000} s` : (code ?? message)
  }
}

async function askOverUdp(host: string, port: number, request: Buffer): Promise<Buffer[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4')
  let resending: NodeJS.Timeout | undefined
  try {
    socket.connect(port, host)
    await once(socket, 'connect', { signal })
    socket.send(request)
    resending = setInterval(() => socket.send(request), RESEND_MS)
    return await once(socket, 'message', { signal })
  } finally {
    clearInterval(resending)
    socket.close()
  }
}

async function askOverTcp(host: string, port: number, request: Buffer, isTls: boolean): Promise<Buffer[]> {
  const socket = isTls
    ? connectTls({ host, port, servername: isIP(host) ? undefined : host })
    : connect(port, host)
  // An open socket keeps the process alive until the timeout, whose own timer does not.
  socket.once('end', () => socket.destroy(new Error('it closed the connection')))
  socket.write(request)
  return once(socket, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) }).finally(() => socket.destroy())
}

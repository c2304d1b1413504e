import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { relayTo } from './frames.js'

export const TEXT = 1
export const BINARY = 2
export const PONG = 10

/** A client's WebSocket frame. Its mask is zero, which leaves the payload as it is. */
export function frame(data: string | Uint8Array, opcode = typeof data === 'string' ? TEXT : BINARY): Buffer {
  const payload = Buffer.from(data)
  const extraBytes = payload.length < 126 ? 0 : payload.length < 65_536 ? 2 : 8
  const header = Buffer.alloc(2 + extraBytes + 4)
  header[0] = 0x80 | opcode
  header[1] = 0x80 | { 0: payload.length, 2: 126, 8: 127 }[extraBytes]
  if (extraBytes === 2) header.writeUInt16BE(payload.length, 2)
  if (extraBytes === 8) header.writeBigUInt64BE(BigInt(payload.length), 2)
  return Buffer.concat([header, payload])
}

export function eventFrame(message: unknown): Buffer {
  return frame(`42${JSON.stringify(['m', message])}`)
}

export function relayFrames(to: string, payload: Uint8Array): Buffer {
  return frame(relayTo(to, payload).payload)
}

/** A connection that has done socket.io's handshake by hand, for sending what no real client would. */
export class RawClient {
  readonly tcp: Socket
  readonly closed: Promise<void>
  /** The end of what has arrived, frame headers and all. */
  text = ''

  private constructor(port: number) {
    this.tcp = connect(port, '127.0.0.1').setNoDelay()
    this.closed = new Promise((resolve) => this.tcp.on('error', () => {}).on('close', () => resolve()))
    this.tcp.on('data', (bytes) => {
      this.text = this.text.slice(-65_536) + bytes.toString('latin1')
    })
  }

  static async open(port: number): Promise<RawClient> {
    const client = new RawClient(port)
    const request = [
      'GET /socket.io/?EIO=4&transport=websocket HTTP/1.1',
      `Host: 127.0.0.1:${port}`,
      'Connection: Upgrade',
      'Upgrade: websocket',
      'Sec-WebSocket-Version: 13',
      `Sec-WebSocket-Key: ${Buffer.alloc(16).toString('base64')}`,
    ]
    client.tcp.write(`${request.join('\r\n')}\r\n\r\n`)
    await client.saw(/pingInterval/)
    client.tcp.write(frame('40'))
    await client.saw(/40\{"sid"/)
    return client
  }

  /** Returns the node's id. */
  async join(message: object): Promise<string> {
    this.tcp.write(eventFrame(message))
    return (await this.saw(/"welcome","id":"(\w+)"/))[1] as string
  }

  async saw(pattern: RegExp): Promise<RegExpMatchArray> {
    for (;;) {
      const match = this.text.match(pattern)
      if (match) return match
      if (this.tcp.destroyed) throw new Error(`the socket closed before ${pattern}`)
      await Promise.race([once(this.tcp, 'data'), this.closed])
    }
  }
}

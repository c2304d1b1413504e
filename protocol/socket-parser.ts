// socket.io sends bytes as two WebSocket messages, the first of which says where they belong. For a frame of the relay
// that one is always the same, and with its own TCP segment and acknowledgement it costs more than most frames do.
// So it is left out, and bytes that nothing has announced are a frame.
import { Decoder, Encoder, type Packet } from 'socket.io-parser'
import { SIGNALING_EVENT } from './signaling.js'

const FRAME_HEADER = `51-["${SIGNALING_EVENT}",{"type":"relay","payload":{"_placeholder":true,"num":0}}]`

class FrameEncoder extends Encoder {
  override encode(packet: Packet): unknown[] {
    const parts = super.encode(packet)
    return parts[0] === FRAME_HEADER ? parts.slice(1) : parts
  }
}

class FrameDecoder extends Decoder {
  private announced = 0

  override add(part: unknown): void {
    if (typeof part === 'string') this.announced = Number(/^[56](\d+)-/.exec(part)?.[1] ?? 0)
    else if (this.announced > 0) this.announced -= 1
    else super.add(FRAME_HEADER)
    super.add(part)
  }
}

/** The `parser` option of socket.io's server and client. */
export const SOCKET_PARSER: { Encoder: typeof Encoder; Decoder: typeof Decoder } = {
  Encoder: FrameEncoder,
  Decoder: FrameDecoder,
}

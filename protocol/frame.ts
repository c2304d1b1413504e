// A message to or from the server costs about 110 bytes, and a packet is often 35. So relayed packets share frames.
import { BitReader, BitWriter } from './bits.js'
import { MAX_PACKET_BYTES } from './limits.js'
import { MalformedError } from './malformed.js'
import { MAX_FRAME_BYTES, type NodeId } from './signaling.js'

const ID_DIGITS = '0123456789abcdefghijklmnopqrstuvwxyz'
const DIGIT_BITS = 6
const ID_LENGTH_BITS = 5
/** What an entry adds to its packet at most. */
const MAX_ENTRY_HEADER_BYTES = 28
export const MAX_FRAME_PACKETS = 512

export interface FrameEntry {
  /** On the way to the server, whom it is for. On the way from it, who sent it. */
  node: NodeId
  /** The server may hold it for a moment, so that it shares a frame with more. */
  canWait: boolean
  packet: Uint8Array
}

/** As few frames as hold them. */
export function encodeFrames(entries: readonly FrameEntry[]): Uint8Array[] {
  const frames: Uint8Array[] = []
  let writer = new BitWriter()
  let count = 0
  for (const { node, canWait, packet } of entries) {
    const length = (writer.bitCount >> 3) + MAX_ENTRY_HEADER_BYTES + packet.length
    if (count === MAX_FRAME_PACKETS || length > MAX_FRAME_BYTES) {
      frames.push(writer.finish())
      writer = new BitWriter()
      count = 0
    }
    writer.flag(canWait)
    writer.bits(node.length - 1, ID_LENGTH_BITS)
    for (const digit of node) writer.bits(ID_DIGITS.indexOf(digit), DIGIT_BITS)
    writer.block(packet)
    count += 1
  }
  if (count > 0) frames.push(writer.finish())
  return frames
}

export function decodeFrame(frame: Uint8Array): FrameEntry[] {
  const reader = new BitReader(frame)
  const entries: FrameEntry[] = []
  while (reader.bitsLeft > 0) {
    if (entries.length === MAX_FRAME_PACKETS)
      throw new MalformedError(`a frame may hold ${MAX_FRAME_PACKETS} packets`)
    const canWait = reader.flag()
    const codes: number[] = []
    for (let left = reader.bits(ID_LENGTH_BITS) + 1; left > 0; left--) codes.push(reader.bits(DIGIT_BITS))
    if (codes.some((code) => code >= ID_DIGITS.length)) throw new MalformedError("a node's id is malformed")
    const node = String.fromCharCode(...codes.map((code) => ID_DIGITS.charCodeAt(code)))
    const packet = reader.block()
    if (packet.length > MAX_PACKET_BYTES)
      throw new MalformedError(`a packet may have ${MAX_PACKET_BYTES} bytes, got ${packet.length}`)
    entries.push({ node, canWait, packet })
  }
  return entries
}

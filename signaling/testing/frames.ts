import { encodeFrames } from '../../protocol/frame.js'
import type { ClientMessage, NodeId } from '../../protocol/signaling.js'

/** A frame with one packet for each of these nodes. */
export function relayTo(
  to: NodeId | NodeId[],
  packet: Uint8Array,
  canWait = false,
): ClientMessage & { type: 'relay' } {
  const [payload = new Uint8Array()] = encodeFrames([to].flat().map((node) => ({ node, packet, canWait })))
  return { type: 'relay', payload }
}

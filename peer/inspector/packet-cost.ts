import { estimateWireBytes, FRAME_OVERHEAD_BYTES, framedBytes } from '../mesh/transport/meter.js'

/** The mean wire bytes of a packet that goes to every peer at once. Those that are relayed share one frame. */
export function wireBytesPerPeer(payloadBytes: number, peers: number, relayedShare: number): number {
  const frameShare = relayedShare > 0 ? FRAME_OVERHEAD_BYTES / Math.max(peers, 1) : 0
  return (
    (1 - relayedShare) * estimateWireBytes(payloadBytes) +
    relayedShare * framedBytes(payloadBytes) +
    frameShare
  )
}

import { decodeFrame, encodeFrames, type FrameEntry } from '../../../protocol/frame.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { Membership } from '../membership/membership.js'
import { FRAME_OVERHEAD_BYTES, framedBytes } from './meter.js'

/** How often far peers' motion, acknowledgements and pings leave. */
const FRAME_INTERVAL_MS = 100
/** Half of what a server takes from a node by default. Beyond a short burst of it, motion and bulk wait. */
const BYTES_PER_MS = 2000
const BURST_MS = 100
/** In a large room, frames never pause this long while the server can be reached. */
const SILENT_AFTER_MS = 5000

type Count = (peerId: NodeId, payloadBytes: number, wireBytes: number) => void

/** This node's end of the relay. All the packets of one poll leave in one frame. */
export class Relay {
  /** What can wait is put off until then. */
  nextFrameMs = -Infinity
  private entries: FrameEntry[] = []
  private freeAtMs = -Infinity
  private heard = { sinceMs: -Infinity, atMs: -Infinity }

  constructor(
    private readonly membership: Membership,
    private readonly countSent: Count,
  ) {}

  bufferedBytes(localMs: number): number {
    return Math.max(0, (this.freeAtMs - localMs - BURST_MS) * BYTES_PER_MS)
  }

  /** Since when frames have been arriving, or `Infinity` if they are not. */
  workingSinceMs(localMs: number): number {
    return localMs - this.heard.atMs < SILENT_AFTER_MS ? this.heard.sinceMs : Infinity
  }

  add(entry: FrameEntry, localMs: number): void {
    this.entries.push(entry)
    this.freeAtMs = Math.max(this.freeAtMs, localMs) + framedBytes(entry.packet.length) / BYTES_PER_MS
  }

  flush(localMs: number): void {
    const { entries } = this
    if (entries.length === 0) return
    this.entries = []
    if (localMs >= this.nextFrameMs) this.nextFrameMs = localMs + FRAME_INTERVAL_MS
    const frames = encodeFrames(entries)
    for (const payload of frames) this.membership.send({ type: 'relay', payload })
    shareOut(entries, frames, this.countSent)
  }

  receive(frame: Uint8Array, localMs: number, count: Count): FrameEntry[] {
    const entries = decodeFrame(frame)
    this.heard = { sinceMs: Math.min(this.workingSinceMs(localMs), localMs), atMs: localMs }
    shareOut(entries, [frame], count)
    return entries
  }
}

/** Each packet bears an equal part of what its frame adds. */
function shareOut(entries: readonly FrameEntry[], frames: readonly Uint8Array[], count: Count): void {
  let overheadBytes = 0
  for (const frame of frames) overheadBytes += FRAME_OVERHEAD_BYTES + frame.length
  for (const { packet } of entries) overheadBytes -= packet.length
  for (const [index, { node, packet }] of entries.entries()) {
    const partBytes = Math.round(overheadBytes / (entries.length - index))
    overheadBytes -= partBytes
    count(node, packet.length, packet.length + partBytes)
  }
}

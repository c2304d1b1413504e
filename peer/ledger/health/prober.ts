import type { NodeId } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'

/** Close enough that a run of lost packets does not pass for a silence. */
const PING_INTERVAL_MS = 40
/** Pings go unanswered for this long, and a round trip, before the peer counts as silent. */
const SILENT_AFTER_MS = 1100
const SILENT_PING_INTERVAL_MS = 500
/** A link that is busy with reliable messages needs no pings of its own, and so would never measure its round trip. */
const STALE_RTT_MS = 3000
const UNKNOWN_RTT_MS = 250

/**
 * Tells a peer that has stopped from one whose answer is held up behind a lost packet. While an answer is overdue
 * it pings the peer on the state lane, which a running peer answers at once. It counts pings and not time, so that
 * a pause of this node's own is not held against the peer.
 */
export class Prober {
  private quietSinceMs = Infinity
  private nextPingMs = Infinity
  private unanswered = 0

  constructor(
    private readonly mesh: MeshPort,
    private readonly peerId: NodeId,
  ) {}

  get isSilent(): boolean {
    return this.unanswered * PING_INTERVAL_MS > SILENT_AFTER_MS + this.rttMs
  }

  /** It has missed enough pings that it may turn out to be silent. */
  get isDoubtful(): boolean {
    return this.unanswered * PING_INTERVAL_MS > SILENT_AFTER_MS / 4 + this.rttMs
  }

  private get rttMs(): number {
    return this.mesh.rttMs(this.peerId) ?? UNKNOWN_RTT_MS
  }

  /** The peer has shown in some other way that it is running. */
  reset(): void {
    this.quietSinceMs = Infinity
    this.unanswered = 0
  }

  /** Returns the local time of the next ping. */
  poll(localMs: number, isAwaited: boolean): number {
    if (!isAwaited || this.mesh.answeredAtMs(this.peerId) > this.quietSinceMs) this.reset()
    if (!isAwaited) return Infinity
    if (this.quietSinceMs === Infinity) {
      this.quietSinceMs = localMs
      if (localMs - this.mesh.answeredAtMs(this.peerId) > STALE_RTT_MS) this.mesh.ping(this.peerId)
      this.nextPingMs = localMs + 1.5 * this.rttMs + PING_INTERVAL_MS
    }
    if (localMs < this.nextPingMs) return this.nextPingMs
    this.mesh.ping(this.peerId)
    this.unanswered += 1
    this.nextPingMs = localMs + (this.isSilent ? SILENT_PING_INTERVAL_MS : PING_INTERVAL_MS)
    return this.nextPingMs
  }
}

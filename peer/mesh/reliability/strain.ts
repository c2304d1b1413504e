/** Motion that waits about this long for the link makes good use of it: its packets are few and well filled. */
const TARGET_WAIT_MS = 80
/** With no wait at all the looseness falls by e in this time. With a long one it rises twice as fast. */
const TIME_CONSTANT_MS = 2000
const MAX_LOOSENESS = 1000
/** A link that has only just begun to hold motion back is more likely finding its pace, or mending a loss. */
const PATIENCE_MS = 500

/**
 * How much looser the thresholds must be for one peer, so that its motion fits the link. Like a budget it
 * integrates the excess, which here is how long PDUs wait.
 */
export class Strain {
  /** The logarithm of the looseness. It starts below zero, so that a short wait changes nothing. */
  private level = -PATIENCE_MS / TIME_CONSTANT_MS
  private heldSinceMs: number | undefined
  private steeredAtMs = 0

  get looseness(): number {
    return this.level > 0 ? Math.exp(this.level) : 1
  }

  /** PDUs are due, and the link cannot take them. */
  held(localMs: number): void {
    if (this.heldSinceMs === undefined) this.steer(0, localMs)
    this.heldSinceMs ??= localMs
  }

  /** A packet has left, and with it all the PDUs that were due unless `isBehind`. */
  sent(isBehind: boolean, localMs: number): void {
    this.steer(localMs - (this.heldSinceMs ?? localMs), localMs)
    if (!isBehind) this.heldSinceMs = undefined
  }

  private steer(waitedMs: number, localMs: number): void {
    const excess = Math.min(2, waitedMs / TARGET_WAIT_MS - 1)
    // An outage is one long wait, and says little about what the link carries.
    const elapsedMs = Math.min(localMs - this.steeredAtMs, excess > 0 ? PATIENCE_MS : Infinity)
    const level = this.level + (excess * elapsedMs) / TIME_CONSTANT_MS
    this.level = Math.min(Math.log(MAX_LOOSENESS), Math.max(-PATIENCE_MS / TIME_CONSTANT_MS, level))
    this.steeredAtMs = localMs
  }
}

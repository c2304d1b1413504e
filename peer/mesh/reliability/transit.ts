import type { Transit } from '../service.js'

const DELAY_MEMORY = 32
const LOSS_MEMORY = 200
/** Loss is counted as if this many packets had already arrived, so that one early loss is no alarm. */
const TRUSTED_PACKETS = 50
/** Mean deviations above the mean. With evenly spread jitter that is just past the slowest packet. */
const DEVIATIONS = 2.2
/** One packet that sat out an outage must not set the delay for long. */
const MAX_SURPRISE_MS = 500
const BURST_MS = 3
const MAX_GAP = 16

/** How long a peer's packets take to arrive, and how many do not: the jitter estimate of RTP, with loss. */
export class TransitEstimator {
  private count = 0
  private meanMs = 0
  private deviationMs = 0
  private loss = 0
  private lastArrivalMs = -Infinity
  private newest: number | undefined

  get transit(): Transit | undefined {
    return this.count < 2
      ? undefined
      : { slowestMs: Math.max(0, this.meanMs + DEVIATIONS * this.deviationMs), loss: this.loss }
  }

  /** A packet that is not timed, since the two clocks disagree, still counts as not lost. */
  add(sequence: number, sentAtMs: number, arrivedAtMs: number, isTimed: boolean): void {
    const tookMs = arrivedAtMs - sentAtMs
    // Packets that come all at once were queued, most likely while this node was not running.
    const wasQueued =
      arrivedAtMs - this.lastArrivalMs < BURST_MS && tookMs > (this.transit?.slowestMs ?? Infinity)
    this.lastArrivalMs = arrivedAtMs
    if (wasQueued || !isTimed) {
      this.newest = Math.max(sequence, this.newest ?? sequence)
      return
    }
    this.count += 1
    const surpriseMs = this.count === 1 ? tookMs : Math.min(tookMs - this.meanMs, MAX_SURPRISE_MS)
    this.meanMs += surpriseMs / Math.min(this.count, DELAY_MEMORY)
    if (this.count > 1)
      this.deviationMs += (Math.abs(surpriseMs) - this.deviationMs) / Math.min(this.count - 1, DELAY_MEMORY)
    // A packet that was overtaken had been counted as lost.
    const skipped = Math.min(Math.max(sequence - (this.newest ?? sequence - 1) - 1, -1), MAX_GAP)
    this.newest = Math.max(sequence, this.newest ?? sequence)
    this.loss = Math.max(
      0,
      this.loss + (skipped - this.loss) / Math.min(this.count + TRUSTED_PACKETS, LOSS_MEMORY),
    )
  }
}

const MIN_DELAY_MS = 50
const MAX_DELAY_MS = 3000
/** An entry goes out, its acknowledgement comes back, and the word that it is final goes out. */
const ROUND_TRIPS_TO_FINAL = 1.5
const HEADROOM = 1.05
/** The delay falls only after a period in which every entry had margin, and then by a share of it. */
const PERIOD_MS = 10_000
const MARGIN_KEPT = 0.7
/** A quiet spell says nothing about the network, so it counts for this many periods at most. */
const MAX_PERIODS_AT_ONCE = 4

/** How long after it is ordered a transaction runs: long enough for it to be final on every voter first. */
export class DistributionDelay {
  private peakLagMs = 0
  private periodStartMs = 0

  constructor(private delayMs: number) {}

  /** Takes the time that an entry needed to become final on some voter. */
  observe(lagMs: number): void {
    this.peakLagMs = Math.max(this.peakLagMs, lagMs)
    this.delayMs = Math.max(this.delayMs, Math.min(lagMs * HEADROOM, MAX_DELAY_MS))
  }

  current(localMs: number, slowestRoundTripMs: number): number {
    const periods = Math.floor((localMs - this.periodStartMs) / PERIOD_MS)
    if (periods > 0) {
      const marginMs = Math.max(0, this.delayMs - this.peakLagMs * HEADROOM)
      this.delayMs -= marginMs * (1 - MARGIN_KEPT ** Math.min(periods, MAX_PERIODS_AT_ONCE))
      this.peakLagMs = 0
      this.periodStartMs = localMs
    }
    const floorMs = slowestRoundTripMs * ROUND_TRIPS_TO_FINAL + MIN_DELAY_MS
    return Math.min(Math.max(this.delayMs, floorMs), MAX_DELAY_MS)
  }
}

const MIN_DELAY_MS = 50
const MAX_DELAY_MS = 3000
/** An entry goes out, its acknowledgement comes back, and the word that it is final goes out. */
const ROUND_TRIPS_TO_FINAL = 1.5
const HEADROOM = 1.05
/** A lag counts for this long, and the latest this many do. */
const WINDOW_MS = 10_000
const MAX_LAGS = 128
/** A lost packet makes one entry late. Waiting for its like would make every entry late. */
const COVERED = 0.9

/** How long after it is ordered a transaction runs: long enough for most to be final on every voter first. */
export class DistributionDelay {
  private lags: { atMs: number; lagMs: number }[] = []

  /** Takes the time that an entry needed to become final on some voter. */
  observe(atMs: number, lagMs: number): void {
    if (this.lags.push({ atMs, lagMs }) > MAX_LAGS) this.lags.shift()
  }

  current(localMs: number, slowestRoundTripMs: number): number {
    this.lags = this.lags.filter(({ atMs }) => localMs - atMs < WINDOW_MS)
    const sorted = this.lags.map(({ lagMs }) => lagMs).sort((a, b) => a - b)
    const usualMs = (sorted[Math.floor((sorted.length - 1) * COVERED)] ?? 0) * HEADROOM
    const floorMs = slowestRoundTripMs * ROUND_TRIPS_TO_FINAL + MIN_DELAY_MS
    return Math.min(Math.max(usualMs, floorMs), MAX_DELAY_MS)
  }
}

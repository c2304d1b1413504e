/** A body is getting closer when its gap falls to this share of the least so far. */
const PROGRESS_SHARE = 0.95

/** Times how long a gap has failed to close. */
export class Stall {
  durationMs = 0
  private leastGapM = Number.POSITIVE_INFINITY

  observe(gapM: number, dtS: number): void {
    if (gapM < PROGRESS_SHARE * this.leastGapM) {
      this.leastGapM = gapM
      this.durationMs = 0
    } else {
      this.durationMs += dtS * 1000
    }
  }

  reset(): void {
    this.leastGapM = Number.POSITIVE_INFINITY
    this.durationMs = 0
  }
}

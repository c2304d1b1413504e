/** What one round trip proves about the offset from local time to a peer's room time. */
export interface OffsetBounds {
  localMs: number
  /** The answer cannot have arrived before it was sent. */
  lowerMs: number
  /** Nor can the question have. */
  upperMs: number
}

const BUCKET_MS = 1000
const WINDOW_MS = 64_000
/** Drift rates that are tried, and the spread expected of two crystals. */
const DRIFTS = [-6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6].map((step) => step * 50e-6)
const USUAL_DRIFT = 120e-6
const MAX_DRIFT = 300e-6
/** Timestamps are whole milliseconds. */
const ROUNDING_MS = 2
const CONTRADICTIONS_TO_RESTART = 3

/**
 * Estimates a clock offset from many round trips. Queues only ever add delay, so the tightest bound in each
 * direction is the best one, on a busy link too. The estimate is the middle of the gap between those bounds,
 * averaged over the drift rates by how wide each leaves that gap.
 */
export class OffsetEstimator {
  sampleCount = 0
  /** The tightest bounds of each second, oldest first. */
  private buckets: OffsetBounds[] = []
  private contradictions = 0

  add(sample: OffsetBounds): void {
    this.buckets = this.buckets.filter((bucket) => sample.localMs - bucket.localMs < WINDOW_MS)
    if (!this.allows(sample.lowerMs, sample.upperMs, sample.localMs)) {
      // One contradiction is a bad packet; several are a clock that changed.
      this.contradictions += 1
      if (this.contradictions < CONTRADICTIONS_TO_RESTART) return
      this.buckets = []
      this.sampleCount = 0
    }
    this.contradictions = 0
    this.sampleCount += 1

    const last = this.buckets.at(-1)
    if (last && sample.localMs - last.localMs < BUCKET_MS) {
      last.lowerMs = Math.max(last.lowerMs, sample.lowerMs)
      last.upperMs = Math.min(last.upperMs, sample.upperMs)
    } else {
      this.buckets.push({ ...sample })
    }
  }

  /** Whether some offset in this range fits every sample. */
  allows(lowerMs: number, upperMs: number, localMs: number): boolean {
    return this.buckets.every((bucket) => {
      const slackMs = ROUNDING_MS + MAX_DRIFT * (localMs - bucket.localMs)
      return lowerMs <= bucket.upperMs + slackMs && upperMs >= bucket.lowerMs - slackMs
    })
  }

  /** Needs at least one sample. */
  estimate(localMs: number): number {
    const fits = DRIFTS.map((drift) => this.fit(drift, localMs))
    const widestMs = Math.max(...fits.map((fit) => fit.gapMs))
    const count = this.buckets.length
    const meanGapMs = this.buckets.reduce((sum, bucket) => sum + bucket.upperMs - bucket.lowerMs, 0) / count
    // With delays that tail off exponentially, a gap narrower by this much is e times less likely.
    const scaleMs = Math.max(ROUNDING_MS, meanGapMs - widestMs) / (2 * count)

    let weightSum = 0
    let offsetSumMs = 0
    for (const { drift, gapMs, middleMs } of fits) {
      const weight = Math.exp((gapMs - widestMs) / scaleMs - (drift / USUAL_DRIFT) ** 2 / 2)
      weightSum += weight
      offsetSumMs += weight * middleMs
    }
    return offsetSumMs / weightSum
  }

  private fit(drift: number, localMs: number): { drift: number; gapMs: number; middleMs: number } {
    let lowerMs = -Infinity
    let upperMs = Infinity
    for (const bucket of this.buckets) {
      const driftedMs = drift * (localMs - bucket.localMs)
      lowerMs = Math.max(lowerMs, bucket.lowerMs + driftedMs)
      upperMs = Math.min(upperMs, bucket.upperMs + driftedMs)
    }
    return { drift, gapMs: upperMs - lowerMs, middleMs: (lowerMs + upperMs) / 2 }
  }
}

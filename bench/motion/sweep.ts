import { type Accuracy, measureAccuracy } from '../../sim/tuning/accuracy.js'
import type { Outcome } from '../../sim/tuning/play.js'

export const THRESHOLDS = [0.8, 0.4, 0.2, 0.1, 0.05, 0.025, 0.0125, 0.007, 0.004, 0.002]

export interface Point extends Accuracy {
  wireBytesPerS: number
}

export function pointOf({ traffic, paths }: Outcome): Point {
  return { wireBytesPerS: traffic.wireBytesPerS, ...measureAccuracy(paths) }
}

/** One scheme's results over the thresholds, each played when it is first needed. */
export class Sweep {
  private readonly played = new Map<number, Point>()

  constructor(
    private readonly play: (threshold: number) => Outcome,
    private readonly judge: (outcome: Outcome) => Point = pointOf,
  ) {}

  at(threshold: number): Point {
    const point = this.played.get(threshold) ?? this.judge(this.play(threshold))
    this.played.set(threshold, point)
    return point
  }

  all(): Point[] {
    return THRESHOLDS.map((threshold) => this.at(threshold))
  }

  /** Where the sweep crosses a mean error, interpolated on logarithmic axes. */
  reach(errorM: number): { wireBytesPerS: number; threshold: number } | undefined {
    // The error is usually near the threshold, so starting there spares most of the plays.
    let start = Math.max(
      0,
      THRESHOLDS.findLastIndex((threshold) => threshold >= errorM),
    )
    while (start > 0 && this.at(THRESHOLDS[start] ?? 0).meanErrorM <= errorM) start -= 1
    for (const [index, threshold] of THRESHOLDS.entries()) {
      if (index < start) continue
      const tight = this.at(threshold)
      if (!(tight.meanErrorM <= errorM)) continue
      const looser = THRESHOLDS[index - 1]
      if (looser === undefined) return { wireBytesPerS: tight.wireBytesPerS, threshold }
      const loose = this.at(looser)
      const share = Math.log(errorM / loose.meanErrorM) / Math.log(tight.meanErrorM / loose.meanErrorM)
      return {
        wireBytesPerS: loose.wireBytesPerS * (tight.wireBytesPerS / loose.wireBytesPerS) ** share,
        threshold: looser * (threshold / looser) ** share,
      }
    }
    return undefined
  }

  /** How many times fewer bytes than another scheme, at its mean error. Zero if that error is never reached. */
  ratioTo(other: Pick<Point, 'wireBytesPerS' | 'meanErrorM'>): number {
    const reached = this.reach(other.meanErrorM)
    return reached ? other.wireBytesPerS / reached.wireBytesPerS : 0
  }
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)
}

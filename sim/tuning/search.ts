export const TIGHTEST_THRESHOLD = 0.0001
export const LOOSEST_THRESHOLD = 100
/** A figure this close below its target ends the search. */
const CLOSE_ENOUGH = 0.95
/** Figures that differ by less than this are noise, not a gain. */
export const NO_GAIN = 1.02
const MAX_STEPS = 12
const MAX_STRIDE = 100

/** What the search needs to know of one replay. */
export interface Trial {
  threshold: number
  wireBytesPerS: number
  chromiumBytesPerS: number
  meanErrorM: number
}

type Figure = 'wireBytesPerS' | 'chromiumBytesPerS' | 'meanErrorM'

/** How each figure usually grows with the threshold, as a power. It only guides the first guesses. */
const USUAL_POWER: Record<Figure, number> = { wireBytesPerS: -0.4, chromiumBytesPerS: -0.4, meanErrorM: 0.7 }

/**
 * `met`: the target holds, and is nearly used up. `slack`: it holds, and using the rest would gain nothing.
 * `impossible`: no threshold reaches it, and the one chosen comes nearest.
 */
export type Verdict = 'met' | 'slack' | 'impossible'

/** Finds the threshold that keeps one figure within a limit and makes the other as small as it can be. */
export class ThresholdSearch<T extends Trial> {
  private readonly trials = new Map<number, T>()

  constructor(private readonly measure: (threshold: number) => T) {}

  /** One trial, from which every later search profits. */
  at(threshold: number): T {
    const trial = this.trials.get(threshold) ?? this.measure(threshold)
    this.trials.set(threshold, trial)
    return trial
  }

  run(limited: Figure, limit: number, firstGuess: number): { trial: T; verdict: Verdict } {
    const other: Figure = limited === 'meanErrorM' ? 'wireBytesPerS' : 'meanErrorM'
    this.attempt(firstGuess)
    const edge = this.approach(limited, limit, 1.01, CLOSE_ENOUGH)
    if (!edge) {
      return { trial: this.knee(limited), verdict: 'impossible' }
    }
    const isAtAnEnd = edge.threshold === TIGHTEST_THRESHOLD || edge.threshold === LOOSEST_THRESHOLD
    const candidate = isAtAnEnd ? this.knee(other) : edge
    const trial = candidate[limited] <= limit ? candidate : edge
    return { trial, verdict: isAtAnEnd && trial[limited] < limit * CLOSE_ENOUGH ? 'slack' : 'met' }
  }

  /** Where a figure levels off: going further would lower it by next to nothing, and cost in the other. */
  private knee(figure: Figure): T {
    const least = [...this.trials.values()].reduce((a, b) => (b[figure] < a[figure] ? b : a))
    return this.approach(figure, least[figure] * NO_GAIN, 2, Infinity) ?? least
  }

  /**
   * Moves the way in which `figure` grows, as far as `limit` allows. Ends when it is within `enough` of the
   * limit, or when the thresholds on both sides of it differ by less than `resolution`.
   */
  private approach(figure: Figure, limit: number, resolution: number, enough: number): T | undefined {
    const power = USUAL_POWER[figure]
    const aim = (limit * (1 + Math.min(enough, 1))) / 2
    const isKnee = enough === Infinity
    for (let step = 0; ; step++) {
      const rising = [...this.trials.values()].sort((a, b) => power * (a.threshold - b.threshold))
      const index = rising.findLastIndex((trial) => trial[figure] <= limit)
      const within = rising[index]
      const beyond = rising[index + 1]
      if (step >= MAX_STEPS || (within && within[figure] >= limit * enough)) return within

      let next: number
      if (within && beyond) {
        const span = beyond.threshold / within.threshold
        if (Math.max(span, 1 / span) < resolution) return within
        const share = Math.log(aim / within[figure]) / Math.log(beyond[figure] / within[figure])
        next = within.threshold * span ** (isKnee || Number.isNaN(share) ? 0.5 : clamp(share, 0.15, 0.85))
      } else {
        const from = within ?? beyond
        // A figure that is level wherever it was tried has no knee to look for.
        if (!from || isKnee) return within
        // Each miss strides further, so that a figure that has levelled off soon reaches the end of the range.
        const stride = (aim / from[figure]) ** (2 ** step / power)
        const least = 1.02 ** (2 ** step)
        const size = clamp(
          Math.max(stride, 1 / stride) || MAX_STRIDE,
          Math.min(least, MAX_STRIDE),
          MAX_STRIDE,
        )
        next = from.threshold * size ** (Math.sign(power) * (within ? 1 : -1))
      }
      if (!this.attempt(next)) return within
    }
  }

  /** Rounds first, so that the threshold that is printed is the one that was played. False if tried before. */
  private attempt(guess: number): boolean {
    const threshold = Number(clamp(guess, TIGHTEST_THRESHOLD, LOOSEST_THRESHOLD).toPrecision(3))
    if (this.trials.has(threshold)) return false
    this.at(threshold)
    return true
  }
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value))
}

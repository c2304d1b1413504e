import type { Vec3 } from '../../../protocol/geometry.js'
import { createVector, dot, sum, ZERO } from '../vector.js'

/** How much of the evidence is kept from one fix to the next. */
const EVIDENCE_KEPT = 0.95
/** With white noise alone, successive second differences have this correlation. */
const NOISE_CORRELATION = -2 / 3
/** The share of a surprise that is believed when the fixes are all noise. */
const LEAST_GAIN = 0.5

/**
 * Smooths sparse fixes, as far as they are noisy: an α-β filter whose gain is 1, which changes nothing, until their
 * second differences begin to alternate. A real turn or a change of speed makes those agree.
 */
export class FixFilter {
  position: Vec3
  velocity: Vec3 = ZERO
  private slope: Vec3 | undefined
  private bend: Vec3 = ZERO
  private agreement = 0
  private power = 0

  constructor(
    public timeMs: number,
    private fix: Vec3,
  ) {
    this.position = fix
  }

  /** Takes a later fix, and returns whether `position` and `velocity` now improve on it. */
  add(timeMs: number, fix: Vec3): boolean {
    const T = (timeMs - this.timeMs) / 1000
    const slope = sum(1 / T, fix, -1 / T, this.fix)
    const bend = this.slope ? sum(1, slope, -1, this.slope) : ZERO
    this.agreement = this.agreement * EVIDENCE_KEPT + dot(bend, this.bend)
    this.power = this.power * EVIDENCE_KEPT + (dot(bend, bend) + dot(this.bend, this.bend)) / 2
    const noisiness = Math.min(Math.max(this.agreement / (this.power || 1) / NOISE_CORRELATION, 0), 1)
    const alpha = 1 - (1 - LEAST_GAIN) * noisiness
    // The ratio of Benedict and Bordner, which follows a manoeuvre best for the noise that it lets through.
    const beta = (alpha * alpha) / (2 - alpha)
    const expected = sum(1, this.position, T, this.velocity)
    const surprise = sum(1, fix, -1, expected)
    this.position = alpha === 1 ? createVector(fix) : sum(1, expected, alpha, surprise)
    this.velocity = sum(1, this.velocity, beta / T, surprise)
    Object.assign(this, { timeMs, fix, slope, bend })
    return alpha < 1
  }
}

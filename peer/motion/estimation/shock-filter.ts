import type { Vec3 } from '../../../protocol/geometry.js'
import { addScaled, copy, createVector, length, subtract } from '../vector.js'

/** From one sample to the next, acceleration may change by this much, in m/s², plus so many usual changes. */
const FREE_CHANGE = 8
const USUAL_CHANGES = 3
const LEARNING_RATE = 0.1

const change = createVector()

/**
 * Keeps shocks out of an acceleration. A bounce or a key press changes velocity within one frame; read as an
 * acceleration, it would be extrapolated for seconds. A change that lasts gets through in a few samples.
 */
export class ShockFilter {
  readonly value = createVector()
  /** How much of the last change was held back. */
  excess = 0
  private usualChange = 0

  reset(value: Readonly<Vec3>): void {
    copy(this.value, value)
    this.excess = 0
  }

  add(raw: Readonly<Vec3>): void {
    const size = length(subtract(change, raw, this.value))
    const allowed = Math.min(size, FREE_CHANGE + USUAL_CHANGES * this.usualChange)
    if (size > 0) addScaled(this.value, this.value, change, allowed / size)
    this.excess = size - allowed
    this.usualChange += (allowed - this.usualChange) * LEARNING_RATE
  }
}

import type { Vec3 } from '../../../protocol/geometry.js'
import { add, copy, createVector, distance, length, scale, subtract, ZERO } from '../vector.js'

/** From one sample to the next, acceleration may change by this much, in m/s², plus so many usual changes. */
const FREE_CHANGE = 8
const USUAL_CHANGES = 3
/** A change this many times too large is ignored outright, the first time. */
const SHOCK_FACTOR = 4
const LEARNING_RATE = 0.1

const change = createVector()

/**
 * Keeps shocks out of an acceleration. A bounce or a key press changes velocity within one frame; read as an
 * acceleration, it would be extrapolated for seconds. A change that lasts gets through in a few samples.
 */
export class ShockFilter {
  readonly value = createVector()
  /** The last change, if it carried on the one before it. Otherwise zero. */
  readonly trend = createVector()
  private readonly lastChange = createVector()
  private usualChange = 0
  private wasShock = false

  reset(value: Readonly<Vec3>): void {
    copy(this.value, value)
    copy(this.trend, copy(this.lastChange, ZERO))
  }

  /** How much of the change to `raw` would be held back. */
  excessOf(raw: Readonly<Vec3>): number {
    return distance(raw, this.value) - FREE_CHANGE - USUAL_CHANGES * this.usualChange
  }

  add(raw: Readonly<Vec3>): void {
    const size = length(subtract(change, raw, this.value))
    const allowed = Math.min(size, FREE_CHANGE + USUAL_CHANGES * this.usualChange)
    const isShock = size > SHOCK_FACTOR * allowed
    if (size > allowed) scale(change, change, isShock && !this.wasShock ? 0 : allowed / size)
    add(this.value, this.value, change)
    copy(this.trend, distance(change, this.lastChange) < allowed / 2 ? change : ZERO)
    copy(this.lastChange, change)
    this.usualChange += (allowed - this.usualChange) * LEARNING_RATE
    this.wasShock = isShock
  }
}

// Keeps shocks out of an acceleration. A bounce or a key press changes velocity within one frame; read as an
// acceleration, it would be extrapolated for seconds. A change that lasts gets through in a few samples.
// A filter is a stretch of a typed array that starts with its value.
import type { Vec3 } from '../../../protocol/geometry.js'
import { at, store } from '../packed.js'
import { ZERO } from '../vector.js'

/** From one sample to the next, acceleration may change by this much, in m/s², plus so many usual changes. */
const FREE_CHANGE = 8
const USUAL_CHANGES = 3
/** A change this many times too large is ignored outright, the first time. */
const SHOCK_FACTOR = 4
const LEARNING_RATE = 0.1

export const LAST_CHANGE = 3
const USUAL_CHANGE = 6
const WAS_SHOCK = 7
const FREE = 8
export const FILTER_SIZE = 9

export function startFilter(numbers: Float64Array, filter: number, metre: number): void {
  numbers[filter + FREE] = FREE_CHANGE * metre
}

/** Whether the last change was ignored as a shock. */
export function wasShock(numbers: Float64Array, filter: number): boolean {
  return at(numbers, filter + WAS_SHOCK) === 1
}

export function resetFilter(numbers: Float64Array, filter: number, value: Readonly<Vec3>): void {
  store(numbers, filter, value)
  store(numbers, filter + LAST_CHANGE, ZERO)
}

/** How much of the change to `raw` would be held back. */
export function excessOf(numbers: Float64Array, filter: number, raw: Readonly<Vec3>): number {
  const x = raw.x - at(numbers, filter)
  const y = raw.y - at(numbers, filter + 1)
  const z = raw.z - at(numbers, filter + 2)
  return (
    Math.sqrt(x * x + y * y + z * z) -
    at(numbers, filter + FREE) -
    USUAL_CHANGES * at(numbers, filter + USUAL_CHANGE)
  )
}

/** Moves the value toward `raw`, and returns whether that change carries on the one before it. */
export function addToFilter(numbers: Float64Array, filter: number, raw: Readonly<Vec3>): boolean {
  let x = raw.x - at(numbers, filter)
  let y = raw.y - at(numbers, filter + 1)
  let z = raw.z - at(numbers, filter + 2)
  const size = Math.sqrt(x * x + y * y + z * z)
  const usual = at(numbers, filter + USUAL_CHANGE)
  const allowed = Math.min(size, at(numbers, filter + FREE) + USUAL_CHANGES * usual)
  const isShock = size > SHOCK_FACTOR * allowed
  if (size > allowed) {
    const share = isShock && at(numbers, filter + WAS_SHOCK) === 0 ? 0 : allowed / size
    x *= share
    y *= share
    z *= share
  }
  const last = filter + LAST_CHANGE
  const swerve =
    (x - at(numbers, last)) ** 2 + (y - at(numbers, last + 1)) ** 2 + (z - at(numbers, last + 2)) ** 2
  numbers[filter] = at(numbers, filter) + x
  numbers[filter + 1] = at(numbers, filter + 1) + y
  numbers[filter + 2] = at(numbers, filter + 2) + z
  numbers[last] = x
  numbers[last + 1] = y
  numbers[last + 2] = z
  numbers[filter + USUAL_CHANGE] = usual + (allowed - usual) * LEARNING_RATE
  numbers[filter + WAS_SHOCK] = isShock ? 1 : 0
  return 4 * swerve < allowed * allowed
}

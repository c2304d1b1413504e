// Draws a blend from its packed numbers, wherever they lie. Nothing here allocates.
import type { Pose } from '../api/motion.js'
import * as packed from './packed.js'
import type { Elapsed } from './predictors.js'
import { turn } from './quaternion.js'
import { predictOrientation, predictPath } from './shadow.js'
import { createVector } from './vector.js'

const { at, STATE_SIZE, TIME } = packed

/** A room time, in an object so that passing it allocates nothing. */
export interface Moment {
  roomMs: number
}

// What follows the packed state. The curve is origin + bt + ct² + dt³. The twist is how far the drawn
// orientation is from the predicted one at its start.
export const LAG = STATE_SIZE
export const END = LAG + 1
export const START = END + 1
export const ORIGIN = START + 1
export const B = ORIGIN + 3
export const C = B + 3
export const D = C + 3
export const TWIST = D + 3
export const TWIST_RATE = TWIST + 3
export const BEHIND = TWIST_RATE + 3
export const TWISTED = BEHIND + 1
export const BLEND_SIZE = TWISTED + 1

const offset = createVector()
const elapsed: Elapsed = { seconds: 0.5 }

/** Whether the orientation is still being corrected. */
export function isTwisting(n: Float64Array, base: number, moment: Readonly<Moment>): boolean {
  return moment.roomMs < at(n, base + END) && at(n, base + TWISTED) === 1
}

/** Writes the position and velocity. */
export function place(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  if (moment.roomMs >= at(n, base + END)) {
    elapsed.seconds = (moment.roomMs - at(n, base + LAG) - at(n, base + TIME)) / 1000
    predictPath(n, base, elapsed, out)
  } else {
    followCurve(n, base, moment, out)
  }
}

/** Apart from `place`, because V8 does not inline into a rare branch, and boxes what the calls there return. */
function followCurve(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  const { position, velocity } = out
  const since = (moment.roomMs - at(n, base + START)) / 1000
  // Before its start, the curve is continued as a straight line.
  const t = Math.max(since, 0)
  position.x =
    at(n, base + ORIGIN) + at(n, base + B) * since + (at(n, base + C) + at(n, base + D) * t) * t * t
  position.y =
    at(n, base + ORIGIN + 1) +
    at(n, base + B + 1) * since +
    (at(n, base + C + 1) + at(n, base + D + 1) * t) * t * t
  position.z =
    at(n, base + ORIGIN + 2) +
    at(n, base + B + 2) * since +
    (at(n, base + C + 2) + at(n, base + D + 2) * t) * t * t
  velocity.x = at(n, base + B) + (2 * at(n, base + C) + 3 * at(n, base + D) * t) * t
  velocity.y = at(n, base + B + 1) + (2 * at(n, base + C + 1) + 3 * at(n, base + D + 1) * t) * t
  velocity.z = at(n, base + B + 2) + (2 * at(n, base + C + 2) + 3 * at(n, base + D + 2) * t) * t
}

/** Writes the orientation and angular velocity. */
export function aim(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  elapsed.seconds = (moment.roomMs - at(n, base + LAG) - at(n, base + TIME)) / 1000
  predictOrientation(n, base, elapsed, out)
  if (isTwisting(n, base, moment)) untwist(n, base, moment, out)
}

/** The twist fades on a Hermite curve of its own. */
function untwist(
  n: Float64Array,
  base: number,
  moment: Readonly<Moment>,
  { orientation, angularVelocity }: Pose,
): void {
  const seconds = (at(n, base + END) - at(n, base + START)) / 1000
  const since = (moment.roomMs - at(n, base + START)) / 1000
  const done = since > 0 ? since / seconds : 0
  const left = 1 - done
  const kept = left * left * (1 + 2 * done)
  const carried = left * left * since
  offset.x = at(n, base + TWIST) * kept + at(n, base + TWIST_RATE) * carried
  offset.y = at(n, base + TWIST + 1) * kept + at(n, base + TWIST_RATE + 1) * carried
  offset.z = at(n, base + TWIST + 2) * kept + at(n, base + TWIST_RATE + 2) * carried
  turn(orientation, orientation, offset, 1)
  const keptRate = (-6 * done * left) / seconds
  const carriedRate = left * (1 - 3 * done)
  angularVelocity.x += at(n, base + TWIST) * keptRate + at(n, base + TWIST_RATE) * carriedRate
  angularVelocity.y += at(n, base + TWIST + 1) * keptRate + at(n, base + TWIST_RATE + 1) * carriedRate
  angularVelocity.z += at(n, base + TWIST + 2) * keptRate + at(n, base + TWIST_RATE + 2) * carriedRate
}

// What was known of a motion at one instant, packed into a stretch of a typed array.
import type { Vec3 } from '../../../protocol/geometry.js'
import { ACCELERATION, at, load, POSITION, store, VELOCITY } from '../packed.js'
import { createVector, cross, dot, scale, set } from '../vector.js'
import { HISTORY, HISTORY_LENGTH, type Kinematics } from './kinematics.js'

// A snapshot starts as a packed state does, with its time in seconds.
const HEADING_X = ACCELERATION + 3
const HEADING_Z = HEADING_X + 1
/** The vectors that a forecast is made from: the smoothed accelerations, and then any cues. */
export const FEATURES = HEADING_Z + 1
export const CUES = FEATURES + 3 * HISTORY_LENGTH

/** The stage of the history that the rate of turn is read from. */
const TURN_STAGE = 2
/** Keeps the rate of turn bounded as the speed falls to zero, in s². */
const TURN_SOFTENING = 0.1

const velocity = createVector()
const feature = createVector()
const turning = createVector()

/**
 * Features are kept in path axes: x along the heading, y up, z across. Speeding up, steering and bobbing each
 * have habits of their own, and those do not depend on the compass. With no heading, the axes stay as they are.
 */
export function takeSnapshot(
  numbers: Float64Array,
  offset: number,
  motion: Kinematics,
  heading: Readonly<Vec3>,
): void {
  const known = motion.numbers
  const level = Math.sqrt(heading.x * heading.x + heading.z * heading.z)
  for (let index = POSITION; index < HEADING_X; index++) numbers[offset + index] = at(known, index)
  numbers[offset + HEADING_X] = level > 0 ? heading.x / level : 1
  numbers[offset + HEADING_Z] = level > 0 ? heading.z / level : 0
  for (let index = 0; index < 3 * HISTORY_LENGTH; index += 3) {
    store(
      numbers,
      offset + FEATURES + index,
      toPathAxes(load(feature, known, HISTORY + index), numbers, offset),
    )
  }
}

/** A snapshot of a path, whose first cue is how the acceleration itself turns with it. */
export function takePathSnapshot(numbers: Float64Array, offset: number, motion: Kinematics): void {
  takeSnapshot(numbers, offset, motion, load(velocity, motion.numbers, VELOCITY))
  load(feature, motion.numbers, HISTORY + 3 * TURN_STAGE)
  cross(turning, rateOfTurn(turning, velocity, feature), feature)
  store(numbers, offset + CUES, toPathAxes(turning, numbers, offset))
}

/** The angular velocity of a path's direction: v × a / |v|². */
export function rateOfTurn(out: Vec3, v: Readonly<Vec3>, a: Readonly<Vec3>): Vec3 {
  return scale(out, cross(out, v, a), 1 / (dot(v, v) + TURN_SOFTENING * dot(a, a) + Number.EPSILON))
}

/** The largest component of any of the accelerations, in m/s². */
export function strongestFeature(numbers: Float64Array, offset: number): number {
  let strongest = 0
  for (let index = offset + FEATURES; index < offset + CUES; index++) {
    const size = Math.abs(at(numbers, index))
    if (size > strongest) strongest = size
  }
  return strongest
}

/** Turns a vector, in place, from world axes to a snapshot's path axes. */
export function toPathAxes(v: Vec3, numbers: Float64Array, offset: number): Vec3 {
  const x = at(numbers, offset + HEADING_X)
  const z = at(numbers, offset + HEADING_Z)
  return set(v, x * v.x + z * v.z, v.y, x * v.z - z * v.x)
}

export function toWorldAxes(v: Vec3, numbers: Float64Array, offset: number): Vec3 {
  const x = at(numbers, offset + HEADING_X)
  const z = at(numbers, offset + HEADING_Z)
  return set(v, x * v.x - z * v.z, v.y, x * v.z + z * v.x)
}

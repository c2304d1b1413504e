// What was known of a motion at one instant, packed into a stretch of a typed array.
import type { Vec3 } from '../../../protocol/geometry.js'
import { ACCELERATION, at, load, POSITION, store, VELOCITY } from '../packed.js'
import { createVector, cross, dot, scale, set } from '../vector.js'
import { HISTORY, HISTORY_LENGTH, type Kinematics } from './kinematics.js'

/** The smoothed accelerations, and how the acceleration itself turns with the path. */
export const FEATURE_COUNT = HISTORY_LENGTH + 1

// A snapshot starts as a packed state does, with its time in seconds.
const HEADING_X = ACCELERATION + 3
const HEADING_Z = HEADING_X + 1
export const FEATURES = HEADING_Z + 1
export const SNAPSHOT_SIZE = FEATURES + 3 * FEATURE_COUNT

/** The stage of the history that the rate of turn is read from. */
const TURN_STAGE = 2
/** Keeps the rate of turn bounded as the speed falls to zero, in s². */
const TURN_SOFTENING = 0.1

const velocity = createVector()
const feature = createVector()
const turning = createVector()

/**
 * Features are kept in path axes: x along the heading, y up, z across. Speeding up, steering and bobbing each
 * have habits of their own, and those do not depend on the compass.
 */
export function takeSnapshot(numbers: Float64Array, offset: number, motion: Kinematics): void {
  const known = motion.numbers
  load(velocity, known, VELOCITY)
  const level = Math.sqrt(velocity.x * velocity.x + velocity.z * velocity.z)
  for (let index = POSITION; index < HEADING_X; index++) numbers[offset + index] = at(known, index)
  numbers[offset + HEADING_X] = level > 0 ? velocity.x / level : 1
  numbers[offset + HEADING_Z] = level > 0 ? velocity.z / level : 0
  for (let index = 0; index < 3 * HISTORY_LENGTH; index += 3) {
    store(
      numbers,
      offset + FEATURES + index,
      toPathAxes(load(feature, known, HISTORY + index), numbers, offset),
    )
  }
  load(feature, known, HISTORY + 3 * TURN_STAGE)
  const inertia = dot(velocity, velocity) + TURN_SOFTENING * dot(feature, feature) + Number.EPSILON
  scale(turning, cross(turning, cross(turning, velocity, feature), feature), 1 / inertia)
  store(numbers, offset + FEATURES + 3 * HISTORY_LENGTH, toPathAxes(turning, numbers, offset))
}

/** The largest component of any feature, in m/s². */
export function strongestFeature(numbers: Float64Array, offset: number): number {
  let strongest = 0
  for (let index = offset + FEATURES; index < offset + FEATURES + 3 * HISTORY_LENGTH; index++) {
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

// What was known of a motion at one instant, packed into a stretch of a typed array.
import type { Vec3 } from '../../../protocol/geometry.js'
import { at, load, store } from '../packed.js'
import { createVector, cross, dot, scale, set } from '../vector.js'
import { HISTORY_LENGTH, type Kinematics } from './kinematics.js'

/** The smoothed accelerations, and how the acceleration itself turns with the path. */
export const FEATURE_COUNT = HISTORY_LENGTH + 1

export const TIME_S = 0
export const POSITION = 1
export const VELOCITY = 4
export const ACCELERATION = 7
const HEADING_X = 10
const HEADING_Z = 11
export const FEATURES = 12
export const SNAPSHOT_SIZE = FEATURES + 3 * FEATURE_COUNT

/** The stage of the history that the rate of turn is read from. */
const TURN_STAGE = 2
/** Keeps the rate of turn bounded as the speed falls to zero, in s². */
const TURN_SOFTENING = 0.1

const feature = createVector()
const turning = createVector()

/**
 * Features are kept in path axes: x along the heading, y up, z across. Speeding up, steering and bobbing each
 * have habits of their own, and those do not depend on the compass.
 */
export function takeSnapshot(numbers: Float64Array, offset: number, motion: Kinematics): void {
  const { velocity, history } = motion
  const level = Math.sqrt(velocity.x * velocity.x + velocity.z * velocity.z)
  store(numbers, offset + POSITION, motion.position)
  store(numbers, offset + VELOCITY, velocity)
  store(numbers, offset + ACCELERATION, motion.acceleration)
  numbers[offset + HEADING_X] = level > 0 ? velocity.x / level : 1
  numbers[offset + HEADING_Z] = level > 0 ? velocity.z / level : 0
  for (let index = 0; index < 3 * HISTORY_LENGTH; index += 3) {
    store(numbers, offset + FEATURES + index, toPathAxes(load(feature, history, index), numbers, offset))
  }
  load(feature, history, 3 * TURN_STAGE)
  const inertia = dot(velocity, velocity) + TURN_SOFTENING * dot(feature, feature) + Number.EPSILON
  scale(turning, cross(turning, cross(turning, velocity, feature), feature), 1 / inertia)
  store(numbers, offset + FEATURES + 3 * HISTORY_LENGTH, toPathAxes(turning, numbers, offset))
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

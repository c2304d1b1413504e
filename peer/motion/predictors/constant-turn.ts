import { ACCELERATION, load, VELOCITY } from '../packed.js'
import { createVector, cross } from '../vector.js'
import { followArc } from './arc.js'
import type { PathPredictor } from './predictor.js'
import { secondOrder } from './second-order.js'

/** Slower than a millimetre a second, there is no heading to turn. */
const LEAST_SPEED_SQUARED = 1e-6

const v = createVector()
const a = createVector()
const omega = createVector()
const push = createVector()

/** Acceleration across the path turns the heading at ω = V × A / V²; acceleration along it changes the speed. */
export const constantTurn: PathPredictor = (state, elapsed, out) => {
  load(v, state, VELOCITY)
  load(a, state, ACCELERATION)
  const speedSquared = v.x * v.x + v.y * v.y + v.z * v.z
  if (speedSquared < LEAST_SPEED_SQUARED) return secondOrder(state, elapsed, out)
  const along = (v.x * a.x + v.y * a.y + v.z * a.z) / speedSquared
  cross(omega, v, a)
  omega.x /= speedSquared
  omega.y /= speedSquared
  omega.z /= speedSquared
  push.x = v.x * along
  push.y = v.y * along
  push.z = v.z * along
  followArc(state, omega, push, elapsed, out)
}

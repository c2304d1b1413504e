import { createVector, cross, dot, scale } from '../vector.js'
import { followArc } from './arc.js'
import type { PathPredictor } from './predictor.js'
import { secondOrder } from './second-order.js'

/** Slower than a millimetre a second, there is no heading to turn. */
const LEAST_SPEED_SQUARED = 1e-6

const omega = createVector()
const push = createVector()

/** Acceleration across the path turns the heading at a steady rate; acceleration along it changes the speed. */
export const constantTurn: PathPredictor = (state, roomMs, out) => {
  const { velocity, acceleration } = state
  const speedSquared = dot(velocity, velocity)
  if (speedSquared < LEAST_SPEED_SQUARED) return secondOrder(state, roomMs, out)
  scale(omega, cross(omega, velocity, acceleration), 1 / speedSquared)
  scale(push, velocity, dot(velocity, acceleration) / speedSquared)
  followArc(state, omega, push, roomMs, out)
}

import { ACCELERATION, load, SPIN, VELOCITY } from '../packed.js'
import { createVector, cross, subtract, ZERO } from '../vector.js'
import { followArc } from './arc.js'
import type { PathPredictor } from './predictor.js'

const omega = createVector()
const turning = createVector()
const push = createVector()

/** The velocity is fixed to the turning body: IEEE 1278.1 algorithm 7. */
export const bodyFirstOrder: PathPredictor = (state, elapsed, out) => {
  followArc(state, load(omega, state, SPIN), ZERO, elapsed, out)
}

/** The velocity in body axes changes steadily, by what is left of A after the turn's own ω × V: algorithm 8. */
export const bodySecondOrder: PathPredictor = (state, elapsed, out) => {
  cross(turning, load(omega, state, SPIN), load(turning, state, VELOCITY))
  followArc(state, omega, subtract(push, load(push, state, ACCELERATION), turning), elapsed, out)
}

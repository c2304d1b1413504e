import { createVector, cross, subtract, ZERO } from '../vector.js'
import { followArc } from './arc.js'
import type { PathPredictor } from './predictor.js'

const push = createVector()

/** The velocity is fixed to the turning body: IEEE 1278.1 algorithm 7. */
export const bodyFirstOrder: PathPredictor = (state, roomMs, out) => {
  followArc(state, state.angularVelocity, ZERO, roomMs, out)
}

/** The velocity in body axes changes steadily, by what is left of A after the turn's own ω × V: algorithm 8. */
export const bodySecondOrder: PathPredictor = (state, roomMs, out) => {
  subtract(push, state.acceleration, cross(push, state.angularVelocity, state.velocity))
  followArc(state, state.angularVelocity, push, roomMs, out)
}

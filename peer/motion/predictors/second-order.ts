import { addScaled } from '../vector.js'
import type { PathPredictor } from './predictor.js'

/** P₀ + Vt + ½At² */
export const secondOrder: PathPredictor = (state, roomMs, out) => {
  const t = (roomMs - state.timeMs) / 1000
  addScaled(out.position, state.position, state.velocity, t)
  addScaled(out.position, out.position, state.acceleration, (t * t) / 2)
  addScaled(out.velocity, state.velocity, state.acceleration, t)
}

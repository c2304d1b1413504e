import { addScaled, copy } from '../vector.js'
import type { PathPredictor } from './predictor.js'

/** P₀ + Vt */
export const firstOrder: PathPredictor = (state, roomMs, out) => {
  addScaled(out.position, state.position, state.velocity, (roomMs - state.timeMs) / 1000)
  copy(out.velocity, state.velocity)
}

import { copy, ZERO } from '../vector.js'
import type { PathPredictor } from './predictor.js'

/** P₀ */
export const hold: PathPredictor = (state, _roomMs, out) => {
  copy(out.position, state.position)
  copy(out.velocity, ZERO)
}

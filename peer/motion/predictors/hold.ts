import { load, POSITION } from '../packed.js'
import { copy, ZERO } from '../vector.js'
import type { PathPredictor } from './predictor.js'

/** P₀ */
export const hold: PathPredictor = (state, base, _elapsed, out) => {
  load(out.position, state, base + POSITION)
  copy(out.velocity, ZERO)
}

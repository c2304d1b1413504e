import { addScaled } from '../vector.js'
import type { PathPredictor } from './predictor.js'

/** The k below. Real motion is predicted about as well with anything from half to twice this. */
export const DECAY_PER_S = 1

/**
 * P₀ + Vt + ½At² / (1 + kt): second order at first, a straight line in the end. A ratio fades like an
 * exponential, costs less, and gives the same digits in every engine.
 */
export const decayingAcceleration: PathPredictor = (state, roomMs, out) => {
  const t = (roomMs - state.timeMs) / 1000
  const fade = 1 / (1 + DECAY_PER_S * Math.abs(t))
  addScaled(out.position, state.position, state.velocity, t)
  addScaled(out.position, out.position, state.acceleration, (t * t * fade) / 2)
  addScaled(out.velocity, state.velocity, state.acceleration, (t * fade * (1 + fade)) / 2)
}

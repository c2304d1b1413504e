import type { PathPredictor } from './predictor.js'
import { accelerate } from './second-order.js'

/** The k below. Real motion is predicted about as well with anything from half to twice this. */
export const DECAY_PER_S = 1

/**
 * P₀ + Vt + ½At² / (1 + kt): second order at first, a straight line in the end. A ratio fades like an
 * exponential, costs less, and gives the same digits in every engine.
 */
export const decayingAcceleration: PathPredictor = (state, base, elapsed, out) =>
  accelerate(state, base, elapsed, DECAY_PER_S, out)

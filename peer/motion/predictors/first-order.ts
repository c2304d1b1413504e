import { at, load, POSITION, VELOCITY } from '../packed.js'
import type { PathPredictor } from './predictor.js'

/** P₀ + Vt */
export const firstOrder: PathPredictor = (state, { seconds: t }, { position, velocity }) => {
  load(velocity, state, VELOCITY)
  position.x = at(state, POSITION) + velocity.x * t
  position.y = at(state, POSITION + 1) + velocity.y * t
  position.z = at(state, POSITION + 2) + velocity.z * t
}

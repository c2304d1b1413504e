import * as packed from '../packed.js'
import type { PathPredictor } from './predictor.js'

const { at, load, POSITION, VELOCITY } = packed

/** P₀ + Vt */
export const firstOrder: PathPredictor = (state, base, { seconds: t }, { position, velocity }) => {
  load(velocity, state, base + VELOCITY)
  position.x = at(state, base + POSITION) + velocity.x * t
  position.y = at(state, base + POSITION + 1) + velocity.y * t
  position.z = at(state, base + POSITION + 2) + velocity.z * t
}

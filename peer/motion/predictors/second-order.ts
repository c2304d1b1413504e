import type { Pose } from '../../api/motion.js'
import { ACCELERATION, at, POSITION, VELOCITY } from '../packed.js'
import type { Elapsed, PathPredictor } from './predictor.js'

/** P₀ + Vt + ½At² */
export const secondOrder: PathPredictor = (state, elapsed, out) => accelerate(state, elapsed, 0, out)

/** P₀ + Vt + ½At² / (1 + kt), where k is `decayPerS`. */
export function accelerate(
  state: Float64Array,
  elapsed: Readonly<Elapsed>,
  decayPerS: number,
  out: Pose,
): void {
  const { position, velocity } = out
  const t = elapsed.seconds
  const fade = 1 / (1 + decayPerS * Math.abs(t))
  const bend = (t * t * fade) / 2
  const gain = (t * fade * (1 + fade)) / 2
  position.x = at(state, POSITION) + at(state, VELOCITY) * t + at(state, ACCELERATION) * bend
  position.y = at(state, POSITION + 1) + at(state, VELOCITY + 1) * t + at(state, ACCELERATION + 1) * bend
  position.z = at(state, POSITION + 2) + at(state, VELOCITY + 2) * t + at(state, ACCELERATION + 2) * bend
  velocity.x = at(state, VELOCITY) + at(state, ACCELERATION) * gain
  velocity.y = at(state, VELOCITY + 1) + at(state, ACCELERATION + 1) * gain
  velocity.z = at(state, VELOCITY + 2) + at(state, ACCELERATION + 2) * gain
}

import type { Pose } from '../../api/motion.js'
import * as packed from '../packed.js'
import type { Elapsed, PathPredictor } from './predictor.js'

const { ACCELERATION, at, POSITION, VELOCITY } = packed

/** P₀ + Vt + ½At² */
export const secondOrder: PathPredictor = (state, base, elapsed, out) =>
  accelerate(state, base, elapsed, 0, out)

/** P₀ + Vt + ½At² / (1 + kt), where k is `decayPerS`. */
export function accelerate(
  state: Float64Array,
  base: number,
  elapsed: Readonly<Elapsed>,
  decayPerS: number,
  out: Pose,
): void {
  const { position, velocity } = out
  const t = elapsed.seconds
  const fade = 1 / (1 + decayPerS * Math.abs(t))
  const bend = (t * t * fade) / 2
  const gain = (t * fade * (1 + fade)) / 2
  position.x =
    at(state, base + POSITION) + at(state, base + VELOCITY) * t + at(state, base + ACCELERATION) * bend
  position.y =
    at(state, base + POSITION + 1) +
    at(state, base + VELOCITY + 1) * t +
    at(state, base + ACCELERATION + 1) * bend
  position.z =
    at(state, base + POSITION + 2) +
    at(state, base + VELOCITY + 2) * t +
    at(state, base + ACCELERATION + 2) * bend
  velocity.x = at(state, base + VELOCITY) + at(state, base + ACCELERATION) * gain
  velocity.y = at(state, base + VELOCITY + 1) + at(state, base + ACCELERATION + 1) * gain
  velocity.z = at(state, base + VELOCITY + 2) + at(state, base + ACCELERATION + 2) * gain
}

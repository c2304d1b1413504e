import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pose } from '../../api/motion.js'
import { ACCELERATION, at, load, POSITION, SPIN, VELOCITY } from '../packed.js'
import { createVector, cross, subtract, ZERO } from '../vector.js'
import { arc, integrateArc } from './arc.js'
import type { Elapsed, PathPredictor } from './predictor.js'

const omega = createVector()
const push = createVector()
/** ΩU, Ω²U, ΩB and Ω²B. */
const u1 = createVector()
const u2 = createVector()
const b1 = createVector()
const b2 = createVector()

/** The velocity is fixed to the turning body: IEEE 1278.1 algorithm 7. */
export const bodyFirstOrder: PathPredictor = (state, base, elapsed, out) =>
  followBody(state, base, ZERO, elapsed, out)

/** The velocity in body axes changes steadily, by what is left of A after the turn's own ω × V: algorithm 8. */
export const bodySecondOrder: PathPredictor = (state, base, elapsed, out) => {
  cross(u1, load(omega, state, base + SPIN), load(u1, state, base + VELOCITY))
  followBody(state, base, subtract(push, load(push, state, base + ACCELERATION), u1), elapsed, out)
}

/**
 * Follows a velocity U = V + Bt that is fixed to axes turning at ω. With Ω = skew(ω), these are the R1 and R2 of
 * IEEE 1278.1, rewritten with ωωᵀ = Ω² + |ω|²I and applied in world axes:
 *
 *     velocity = U + c₁ΩU + c₂Ω²U
 *     position = P₀ + Ut − ½Bt² + c₂ΩU + c₃(Ω²U − ΩB) − c₄Ω²B
 */
function followBody(
  state: Float64Array,
  base: number,
  b: Readonly<Vec3>,
  elapsed: Readonly<Elapsed>,
  out: Pose,
): void {
  const { position, velocity } = out
  const t = elapsed.seconds
  load(omega, state, base + SPIN)
  arc.rateSquared = omega.x * omega.x + omega.y * omega.y + omega.z * omega.z
  integrateArc(elapsed)
  const { c1, c2, c3, c4 } = arc

  velocity.x = at(state, base + VELOCITY) + b.x * t
  velocity.y = at(state, base + VELOCITY + 1) + b.y * t
  velocity.z = at(state, base + VELOCITY + 2) + b.z * t
  cross(u2, omega, cross(u1, omega, velocity))
  cross(b2, omega, cross(b1, omega, b))
  load(position, state, base + POSITION)
  position.x += (velocity.x - (b.x * t) / 2) * t + c2 * u1.x + c3 * (u2.x - b1.x) - c4 * b2.x
  position.y += (velocity.y - (b.y * t) / 2) * t + c2 * u1.y + c3 * (u2.y - b1.y) - c4 * b2.y
  position.z += (velocity.z - (b.z * t) / 2) * t + c2 * u1.z + c3 * (u2.z - b1.z) - c4 * b2.z
  velocity.x += c1 * u1.x + c2 * u2.x
  velocity.y += c1 * u1.y + c2 * u2.y
  velocity.z += c1 * u1.z + c2 * u2.z
}

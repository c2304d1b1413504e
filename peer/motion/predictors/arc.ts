import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pose } from '../../api/motion.js'
import { at, POSITION, VELOCITY } from '../packed.js'
import { createVector, cross } from '../vector.js'
import type { Elapsed } from './predictor.js'

/** Up to this angle, series give the integrals to 1e-9, and faster and with more digits than the closed forms. */
const SERIES_ANGLE = 0.5

/** ΩU, Ω²U, ΩB and Ω²B. */
const u1 = createVector()
const u2 = createVector()
const b1 = createVector()
const b2 = createVector()

/**
 * Follows a velocity V + Bt that is fixed to axes turning at ω. With Ω = skew(ω), these are the R1 and R2 of
 * IEEE 1278.1, rewritten with ωωᵀ = Ω² + |ω|²I and applied in world axes:
 *
 *     P = P₀ + Ut − ½Bt² + c₂ΩU + c₃(Ω²U − ΩB) − c₄Ω²B        with U = V + Bt
 *
 * where c₁ = sinθ / |ω|, and each further c is the integral over time of the one before.
 */
export function followArc(
  state: Float64Array,
  omega: Readonly<Vec3>,
  push: Readonly<Vec3>,
  elapsed: Readonly<Elapsed>,
  { position, velocity }: Pose,
): void {
  const t = elapsed.seconds
  const rate2 = omega.x * omega.x + omega.y * omega.y + omega.z * omega.z
  const angle2 = rate2 * t * t
  let c3 = ((t * t * t) / 6) * (1 - (angle2 / 20) * (1 - (angle2 / 42) * (1 - angle2 / 72)))
  let c4 = ((t * t * t * t) / 24) * (1 - (angle2 / 30) * (1 - (angle2 / 56) * (1 - angle2 / 90)))
  if (angle2 > SERIES_ANGLE * SERIES_ANGLE) {
    const rate = Math.sqrt(rate2)
    c3 = (t - Math.sin(rate * t) / rate) / rate2
    c4 = ((t * t) / 2 - (1 - Math.cos(rate * t)) / rate2) / rate2
  }
  const c1 = t - rate2 * c3
  const c2 = (t * t) / 2 - rate2 * c4

  velocity.x = at(state, VELOCITY) + push.x * t
  velocity.y = at(state, VELOCITY + 1) + push.y * t
  velocity.z = at(state, VELOCITY + 2) + push.z * t
  cross(u2, omega, cross(u1, omega, velocity))
  cross(b2, omega, cross(b1, omega, push))
  position.x = at(state, POSITION) + (velocity.x - (push.x * t) / 2) * t
  position.y = at(state, POSITION + 1) + (velocity.y - (push.y * t) / 2) * t
  position.z = at(state, POSITION + 2) + (velocity.z - (push.z * t) / 2) * t
  position.x += c2 * u1.x + c3 * (u2.x - b1.x) - c4 * b2.x
  position.y += c2 * u1.y + c3 * (u2.y - b1.y) - c4 * b2.y
  position.z += c2 * u1.z + c3 * (u2.z - b1.z) - c4 * b2.z
  velocity.x += u1.x * c1 + u2.x * c2
  velocity.y += u1.y * c1 + u2.y * c2
  velocity.z += u1.z * c1 + u2.z * c2
}

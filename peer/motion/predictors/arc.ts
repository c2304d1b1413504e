import type { Vec3 } from '../../../protocol/geometry.js'
import type { MotionState } from '../../../protocol/pdu.js'
import type { Pose } from '../../api/motion.js'
import { addScaled, copy, createVector, cross, dot, ZERO } from '../vector.js'

/** Below this angle the closed forms lose their digits, and series take over. */
const SMALL_ANGLE = 0.02

const once = createVector()
const twice = createVector()

/**
 * Follows a velocity V + Bt that is fixed to axes turning at ω. With Ω = skew(ω), these are the R1 and R2 of
 * IEEE 1278.1, rewritten with ωωᵀ = Ω² + |ω|²I and applied in world axes:
 *
 *     P = P₀ + (t + c₂Ω + c₃Ω²)·V + (t²/2 + (tc₂ − c₃)Ω + (tc₃ − c₄)Ω²)·B
 *
 * where c₁ = sinθ / |ω|, and each further c is the integral over time of the one before.
 */
export function followArc(
  state: Readonly<MotionState>,
  omega: Readonly<Vec3>,
  push: Readonly<Vec3>,
  roomMs: number,
  out: Pose,
): void {
  const t = (roomMs - state.timeMs) / 1000
  const rate2 = dot(omega, omega)
  const angle2 = rate2 * t * t
  let c3 = ((t * t * t) / 6) * (1 - angle2 / 20)
  let c4 = ((t * t * t * t) / 24) * (1 - angle2 / 30)
  if (angle2 > SMALL_ANGLE * SMALL_ANGLE) {
    const rate = Math.sqrt(rate2)
    c3 = (t - Math.sin(rate * t) / rate) / rate2
    c4 = ((t * t) / 2 - (1 - Math.cos(rate * t)) / rate2) / rate2
  }
  const c1 = t - rate2 * c3
  const c2 = (t * t) / 2 - rate2 * c4
  const { position, velocity } = out

  cross(twice, omega, cross(once, omega, state.velocity))
  addScaled(position, state.position, state.velocity, t)
  addScaled(position, addScaled(position, position, once, c2), twice, c3)
  addScaled(velocity, addScaled(velocity, copy(velocity, state.velocity), once, c1), twice, c2)
  if (push === ZERO) return

  cross(twice, omega, cross(once, omega, push))
  addScaled(position, position, push, (t * t) / 2)
  addScaled(position, addScaled(position, position, once, t * c2 - c3), twice, t * c3 - c4)
  addScaled(velocity, velocity, push, t)
  addScaled(velocity, addScaled(velocity, velocity, once, t * c1), twice, t * c2)
}

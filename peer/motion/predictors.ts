// The dead-reckoning formulas: where a state leads after some time.

import type { Vec3 } from '../../protocol/geometry.js'
import type { PduPredictor } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import * as packed from './packed.js'
import { copy, createVector, cross, subtract, ZERO } from './vector.js'

const { ACCELERATION, at, load, POSITION, SPIN, VELOCITY } = packed

/** A time, in an object so that passing it allocates nothing. */
export interface Elapsed {
  seconds: number
}

/** Writes the position and velocity that the packed state at `base` leads to. Allocates nothing. */
export type PathPredictor = (state: Float64Array, base: number, elapsed: Readonly<Elapsed>, out: Pose) => void

/** P₀ */
const hold: PathPredictor = (state, base, _elapsed, out) => {
  load(out.position, state, base + POSITION)
  copy(out.velocity, ZERO)
}

/** P₀ + Vt */
const firstOrder: PathPredictor = (state, base, { seconds: t }, { position, velocity }) => {
  load(velocity, state, base + VELOCITY)
  position.x = at(state, base + POSITION) + velocity.x * t
  position.y = at(state, base + POSITION + 1) + velocity.y * t
  position.z = at(state, base + POSITION + 2) + velocity.z * t
}

/** P₀ + Vt + ½At² */
const secondOrder: PathPredictor = (state, base, elapsed, out) => accelerate(state, base, elapsed, 0, out)

/** P₀ + Vt + ½At² / (1 + kt), where k is `decayPerS`. */
function accelerate(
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

/** The k below. Real motion is predicted about as well with anything from half to twice this. */
export const DECAY_PER_S = 1

/**
 * P₀ + Vt + ½At² / (1 + kt): second order at first, a straight line in the end. A ratio fades like an
 * exponential, costs less, and gives the same digits in every engine.
 */
const decayingAcceleration: PathPredictor = (state, base, elapsed, out) =>
  accelerate(state, base, elapsed, DECAY_PER_S, out)

/** Up to this angle, series give the integrals to 1e-9, and faster and with more digits than the closed forms. */
const SERIES_ANGLE = 1.25

/** For a turn at the rate ω: c₁ = sin(ωt) / ω, and each further c is the integral over time of the one before. */
const arc = { rateSquared: 0.5, c1: 0.5, c2: 0.5, c3: 0.5, c4: 0.5 }

/** Fills in `arc` from its `rateSquared`. The results are finite for any rate, zero included. */
function integrateArc({ seconds: t }: Readonly<Elapsed>): void {
  const { rateSquared } = arc
  const x = rateSquared * t * t
  if (x > SERIES_ANGLE * SERIES_ANGLE) {
    const rate = Math.sqrt(rateSquared)
    arc.c3 = (t - Math.sin(rate * t) / rate) / rateSquared
    arc.c4 = ((t * t) / 2 - (1 - Math.cos(rate * t)) / rateSquared) / rateSquared
  } else {
    const oddTail = 1 / 362_880 - x * (1 / 39_916_800 - x * (1 / 6_227_020_800))
    const evenTail = 1 / 3_628_800 - x * (1 / 479_001_600 - x * (1 / 87_178_291_200))
    arc.c3 = t * t * t * (1 / 6 - x * (1 / 120 - x * (1 / 5040 - x * oddTail)))
    arc.c4 = t * t * t * t * (1 / 24 - x * (1 / 720 - x * (1 / 40_320 - x * evenTail)))
  }
  arc.c1 = t - rateSquared * arc.c3
  arc.c2 = (t * t) / 2 - rateSquared * arc.c4
}

/** Slower than this, in any units, there is no heading to turn. */
const LEAST_SPEED_SQUARED = 1e-6

/**
 * With A = gV + N and N across the path, the speed grows as 1 + gt and the heading turns at ω = |N| / |V|:
 *
 *     velocity = (1 + gt)(cos(ωt)·V + c₁N)
 *     position = P₀ + (c₁ + g(tc₁ − c₂))·V + (c₂ + g(tc₂ − c₃))·N
 */
const constantTurn: PathPredictor = (state, base, elapsed, out) => {
  const vx = at(state, base + VELOCITY)
  const vy = at(state, base + VELOCITY + 1)
  const vz = at(state, base + VELOCITY + 2)
  const speedSquared = vx * vx + vy * vy + vz * vz
  if (speedSquared < LEAST_SPEED_SQUARED) return secondOrder(state, base, elapsed, out)
  let nx = at(state, base + ACCELERATION)
  let ny = at(state, base + ACCELERATION + 1)
  let nz = at(state, base + ACCELERATION + 2)
  const g = (vx * nx + vy * ny + vz * nz) / speedSquared
  nx -= g * vx
  ny -= g * vy
  nz -= g * vz
  arc.rateSquared = (nx * nx + ny * ny + nz * nz) / speedSquared
  integrateArc(elapsed)

  const { rateSquared, c1, c2, c3 } = arc
  const { position, velocity } = out
  const t = elapsed.seconds
  const along = c1 + g * (t * c1 - c2)
  const across = c2 + g * (t * c2 - c3)
  position.x = at(state, base + POSITION) + along * vx + across * nx
  position.y = at(state, base + POSITION + 1) + along * vy + across * ny
  position.z = at(state, base + POSITION + 2) + along * vz + across * nz
  const growth = 1 + g * t
  const cosine = 1 - rateSquared * c2
  velocity.x = growth * (cosine * vx + c1 * nx)
  velocity.y = growth * (cosine * vy + c1 * ny)
  velocity.z = growth * (cosine * vz + c1 * nz)
}

const omega = createVector()
const push = createVector()
/** ΩU, Ω²U, ΩB and Ω²B. */
const u1 = createVector()
const u2 = createVector()
const b1 = createVector()
const b2 = createVector()

/** The velocity is fixed to the turning body: IEEE 1278.1 algorithm 7. */
const bodyFirstOrder: PathPredictor = (state, base, elapsed, out) =>
  followBody(state, base, ZERO, elapsed, out)

/** The velocity in body axes changes steadily, by what is left of A after the turn's own ω × V: algorithm 8. */
const bodySecondOrder: PathPredictor = (state, base, elapsed, out) => {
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

/** What a predictor does, and so which rates its PDUs need. */
export interface PredictorTraits {
  readonly path: PathPredictor
  /** How many derivatives of position it reads. */
  readonly order: 0 | 1 | 2
  readonly rotates: boolean
}

// As in open-dis-java, 6 and 9 ignore angular velocity. In world axes that makes them 2 and 5.
export const PREDICTORS: Readonly<Record<PduPredictor, PredictorTraits>> = {
  hold: { path: hold, order: 0, rotates: false },
  'first-order': { path: firstOrder, order: 1, rotates: true },
  'second-order': { path: secondOrder, order: 2, rotates: true },
  'constant-turn': { path: constantTurn, order: 2, rotates: true },
  'decaying-acceleration': { path: decayingAcceleration, order: 2, rotates: true },
  1: { path: hold, order: 0, rotates: false },
  2: { path: firstOrder, order: 1, rotates: false },
  3: { path: firstOrder, order: 1, rotates: true },
  4: { path: secondOrder, order: 2, rotates: true },
  5: { path: secondOrder, order: 2, rotates: false },
  6: { path: firstOrder, order: 1, rotates: false },
  7: { path: bodyFirstOrder, order: 1, rotates: true },
  8: { path: bodySecondOrder, order: 2, rotates: true },
  9: { path: secondOrder, order: 2, rotates: false },
}

// Pushes a body toward a reference: F = −m·(Kp·V·e + Kv·ė), with e the position error and V the body's speed.
import type { Vec3 } from '../../protocol/geometry.js'
import { ReckonError } from '../api/error.js'
import { addScaled, scale } from './vector.js'

/** The gains of the force law F = −m·(Kp·V·e + Kv·ė), where V is the body's speed. */
export interface ForceGains {
  /** Kp, at most 50. Default: Kv² / (4·speedCap), the stiffest that does not oscillate, which is 22.5. */
  positionGain: number
  /** Kv, at most 30, which is the default. */
  velocityGain: number
  /** The most that V counts for, in m/s. Default 10, or less where the gains would oscillate at 10. */
  speedCap: number
}

const MAX_POSITION_GAIN = 50
const MAX_VELOCITY_GAIN = 30
const DEFAULT_SPEED_CAP = 10

/** The least that V counts for. At V = 0 a resting body would never be corrected. */
const SPEED_FLOOR = 3

/** Fills in the defaults, and refuses gains that are beyond the limits or would oscillate. */
export function resolveGains(given: Partial<ForceGains> = {}): ForceGains {
  const velocityGain = given.velocityGain ?? MAX_VELOCITY_GAIN
  requireGain('velocityGain', velocityGain, MAX_VELOCITY_GAIN)
  if (given.speedCap !== undefined) requireGain('speedCap', given.speedCap, Number.POSITIVE_INFINITY)

  const criticalStiffness = velocityGain ** 2 / 4
  const positionGain =
    given.positionGain ??
    Math.min(MAX_POSITION_GAIN, criticalStiffness / (given.speedCap ?? DEFAULT_SPEED_CAP))
  requireGain('positionGain', positionGain, MAX_POSITION_GAIN)

  const largestCap = criticalStiffness / positionGain
  if (given.speedCap !== undefined && given.positionGain !== undefined) {
    requireGain('speedCap', given.speedCap, largestCap, ' with these gains, or the body would oscillate')
  }
  return { positionGain, velocityGain, speedCap: given.speedCap ?? Math.min(DEFAULT_SPEED_CAP, largestCap) }
}

/** Refuses gains beyond the bounds for a step length T: Kv < 2√2/T and Kp < 2/(V·T²). */
export function requireStable(gains: Readonly<ForceGains>, dtS: number): void {
  const largestVelocityGain = (2 * Math.SQRT2) / dtS
  const largestPositionGain = 2 / (gains.speedCap * dtS ** 2)
  if (gains.velocityGain <= largestVelocityGain && gains.positionGain <= largestPositionGain) return
  const condition = ` at steps of ${roundDown(dtS)} s; lower it or take shorter steps`
  requireGain('velocityGain', gains.velocityGain, largestVelocityGain, condition)
  requireGain('positionGain', gains.positionGain, largestPositionGain, condition)
}

/** Kp·V, for a body at this speed. */
export function stiffnessAt(gains: Readonly<ForceGains>, speed: number): number {
  return gains.positionGain * Math.min(gains.speedCap, Math.max(SPEED_FLOOR, speed))
}

/**
 * The force per unit of mass to hold for one step. It is the law's value at the step's end (implicit Euler),
 * which never rings; the value at the start does once Kv·T passes 1, as it does at 25 steps a second.
 * It serves for rotation too, with a rotation vector as the error.
 */
export function correctingAcceleration(
  out: Vec3,
  error: Readonly<Vec3>,
  errorRate: Readonly<Vec3>,
  stiffness: number,
  velocityGain: number,
  dtS: number,
): Vec3 {
  const damping = velocityGain + stiffness * dtS
  addScaled(out, errorRate, error, stiffness / damping)
  return scale(out, out, -damping / (1 + damping * dtS))
}

function requireGain(name: string, value: number, largest: number, condition = ''): void {
  if (!(Number.isFinite(value) && value > 0)) {
    throw new ReckonError('invalid-argument', `${name} must be a positive number, got ${value}`)
  }
  if (value > largest) {
    const message = `${name} is ${value}, but the largest allowed is ${roundDown(largest)}${condition}`
    throw new ReckonError('invalid-argument', message)
  }
}

/** Down, so that the value named in a message is itself allowed. */
function roundDown(value: number): number {
  const unit = 10 ** (3 - Math.floor(Math.log10(value)))
  return Math.floor(value * unit) / unit
}

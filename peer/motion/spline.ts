// A cubic spline through known poses. Its slopes are limited as Fritsch and Carlson describe, on each axis, so
// between two knots it never leaves the range that they span: it cannot overshoot a stop, a wall or a floor.
import type { Vec3 } from '../../protocol/geometry.js'
import type { PathPoint } from '../../protocol/pdu-path.js'
import type { Pose } from '../api/motion.js'
import { createQuaternion, rotationBetween, turn } from './quaternion.js'
import { addScaled, createVector, lerp, scale, sum, ZERO } from './vector.js'

/** A pose that the spline passes through, with the rates that it has there. */
export interface Knot extends Pose {
  readonly timeMs: number
}

const AXES = ['x', 'y', 'z'] as const

const late = createQuaternion()
const gap = createVector()

export function createKnot({ timeMs, position, orientation }: PathPoint): Knot {
  return { timeMs, position, orientation, velocity: ZERO, angularVelocity: ZERO }
}

/** Gives a knot the rates that its neighbours call for. Without a later one, it keeps its own as far as is safe. */
export function fitRates(before: Knot | undefined, knot: Knot, after: Knot | undefined): void {
  const arriving = before && ratesBetween(before, knot)
  const leaving = after && ratesBetween(knot, after)
  const [early, later] = [arriving ?? leaving, leaving ?? knot]
  if (!early) return
  // The slope of the parabola through all three: the nearer neighbour counts for more.
  const share = before && after ? (knot.timeMs - before.timeMs) / (after.timeMs - before.timeMs) : 1
  knot.velocity = limitedMean(early.velocity, later.velocity, share)
  knot.angularVelocity = limitedMean(early.angularVelocity, later.angularVelocity, share)
}

export function ratesBetween(a: PathPoint, b: PathPoint): Pick<Pose, 'velocity' | 'angularVelocity'> {
  const perS = 1000 / (b.timeMs - a.timeMs)
  const turned = rotationBetween(createVector(), a.orientation, b.orientation)
  return { velocity: sum(perS, b.position, -perS, a.position), angularVelocity: scale(turned, turned, perS) }
}

/** Zero where the two disagree in sign, and otherwise at most three times the smaller. */
function limitedMean(a: Readonly<Vec3>, b: Readonly<Vec3>, share: number): Vec3 {
  const mean = lerp(createVector(), a, b, share)
  for (const axis of AXES) {
    const limit = a[axis] * b[axis] > 0 ? 3 * Math.min(Math.abs(a[axis]), Math.abs(b[axis])) : 0
    mean[axis] = Math.min(Math.max(mean[axis], -limit), limit) || 0
  }
  return mean
}

/** The Hermite curve from one knot to the next, at a time between them. Allocates nothing. */
export function interpolate(a: Knot, b: Knot, timeMs: number, out: Pose): Pose {
  const T = (b.timeMs - a.timeMs) / 1000
  const u = (timeMs - a.timeMs) / 1000 / T
  const weight = u * u * (3 - 2 * u)
  const weightRate = (6 * u * (1 - u)) / T
  const { position, velocity, orientation, angularVelocity } = out
  lerp(position, a.position, b.position, weight)
  addScaled(position, position, a.velocity, T * u * (1 - u) ** 2)
  addScaled(position, position, b.velocity, -T * u * u * (1 - u))
  scale(velocity, addScaled(velocity, b.position, a.position, -1), weightRate)
  addScaled(velocity, velocity, a.velocity, (1 - u) * (1 - 3 * u))
  addScaled(velocity, velocity, b.velocity, u * (3 * u - 2))

  // Each knot's orientation is carried to this time at its own rate, and the one fades into the other. Unlike a
  // slerp, that also follows a spin of more than half a turn between them.
  turn(orientation, a.orientation, a.angularVelocity, u * T)
  rotationBetween(gap, orientation, turn(late, b.orientation, b.angularVelocity, (u - 1) * T))
  turn(orientation, orientation, gap, weight)
  addScaled(
    angularVelocity,
    lerp(angularVelocity, a.angularVelocity, b.angularVelocity, weight),
    gap,
    weightRate,
  )
  return out
}

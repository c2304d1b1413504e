// The curves that take a replica from where it is drawn onto a new prediction.
import type { Vec3 } from '../../protocol/geometry.js'
import type { DrawSettings, Pose, Smoother } from '../api/motion.js'
import { addScaled, copy, createVector, distance, length, scale, subtract } from './vector.js'

/** What a smoother has to bridge. */
export interface Gap {
  /** What is drawn as the blend starts. */
  readonly from: Readonly<Pose>
  /** The new prediction, this many seconds after the start. The result is good until the next call. */
  targetAt(seconds: number): Readonly<Pose>
}

/** The path from.position + bt + ct² + dt³, followed for `seconds`. After that the replica is on its shadow. */
export interface Curve {
  seconds: number
  readonly b: Vec3
  readonly c: Vec3
  readonly d: Vec3
}

/** Lays a curve across a gap in about `seconds`, which is above zero. The curve is handed over as all zeros. */
export type CurvePlanner = (curve: Curve, gap: Gap, seconds: number, settings: Readonly<DrawSettings>) => void

/** Jumps to the new prediction. */
const snap: CurvePlanner = (curve) => {
  curve.seconds = 0
}

/** A straight line, with a corner at both ends. */
const linear: CurvePlanner = (curve, gap, seconds) => {
  curve.seconds = seconds
  scale(curve.b, subtract(curve.b, gap.targetAt(seconds).position, gap.from.position), 1 / seconds)
}

/** Leaves with the velocity drawn, and meets the prediction at a corner: c = (x₁ − x₀ − v₀T) / T². */
const quadratic: CurvePlanner = (curve, gap, seconds) => {
  const { b, c } = curve
  curve.seconds = seconds
  copy(b, gap.from.velocity)
  subtract(c, gap.targetAt(seconds).position, gap.from.position)
  scale(c, addScaled(c, c, b, -seconds), 1 / seconds ** 2)
}

const miss = createVector()
const gain = createVector()

/**
 * A Hermite curve, with no corner at either end. With m = x₁ − x₀ − v₀T and g = v₁ − v₀:
 * c = (3m − gT) / T², d = (gT − 2m) / T³.
 */
const cubic: CurvePlanner = (curve, gap, seconds) => {
  const { b, c, d } = curve
  const target = gap.targetAt(seconds)
  curve.seconds = seconds
  copy(b, gap.from.velocity)
  addScaled(miss, subtract(miss, target.position, gap.from.position), b, -seconds)
  subtract(gain, target.velocity, b)
  addScaled(c, scale(c, miss, 3 / seconds ** 2), gain, -1 / seconds)
  addScaled(d, scale(d, miss, -2 / seconds ** 3), gain, 1 / seconds ** 2)
}

/** A chaser must be faster than what it chases. */
const CHASE_FACTOR = 1.5
const LEAST_FULL_SPEED = 1
const SHORTEST_CHASE_S = 0.01
/** A shadow that cannot be caught within the bounds by then is caught regardless. */
const LONGEST_CHASE_S = 3
const SEARCH_FACTOR = 1.2

const scratch = createVector()

/** A cubic's acceleration is linear in time, so it peaks at one end. */
function peakAcceleration({ c, d, seconds }: Curve): number {
  return 2 * Math.max(length(c), length(addScaled(scratch, c, d, 3 * seconds)))
}

/** Heads for the first point at which the shadow can be met within a bound on speed, and on acceleration. */
const shadow: CurvePlanner = (curve, gap, _seconds, settings) => {
  const fullSpeed = Math.max(length(gap.targetAt(0).velocity), length(gap.from.velocity), LEAST_FULL_SPEED)
  const plan = settings.inertiaMs > 0 ? cubic : linear
  const maxAcceleration = fullSpeed / (settings.inertiaMs / 1000)
  for (let seconds = SHORTEST_CHASE_S; seconds < LONGEST_CHASE_S; seconds *= SEARCH_FACTOR) {
    plan(curve, gap, seconds, settings)
    const speed = distance(gap.targetAt(seconds).position, gap.from.position) / seconds
    if (speed <= CHASE_FACTOR * fullSpeed && peakAcceleration(curve) <= maxAcceleration) return
  }
}

export const SMOOTHERS: Readonly<Record<Smoother, CurvePlanner>> = { snap, linear, quadratic, cubic, shadow }

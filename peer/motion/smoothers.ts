// The curves that take a replica from where it is drawn onto a new prediction.
import type { Vec3 } from '../../protocol/geometry.js'
import type { DrawSettings, Pose, Smoother } from '../api/motion.js'
import { distance, length, sum, ZERO } from './vector.js'

/** What a smoother has to bridge. */
export interface Gap {
  /** What is drawn as the blend starts. */
  readonly from: Readonly<Pose>
  /** The new prediction, this many seconds after the start. The result is good until the next call. */
  targetAt(seconds: number): Readonly<Pose>
}

/** The path from.position + bt + ct² + dt³, followed for `seconds`. After that the replica is on its shadow. */
export interface Curve {
  readonly seconds: number
  readonly b: Readonly<Vec3>
  readonly c: Readonly<Vec3>
  readonly d: Readonly<Vec3>
}

/** `metre` is one metre in the room's units. */
export type SmootherSettings = Readonly<DrawSettings & { metre: number }>

/** Lays a curve across a gap in about `seconds`, which is above zero. */
export type CurvePlanner = (gap: Gap, seconds: number, settings: SmootherSettings) => Curve

/** Jumps to the new prediction. */
const snap: CurvePlanner = () => ({ seconds: 0, b: ZERO, c: ZERO, d: ZERO })

/** A straight line, with a corner at both ends. */
const linear: CurvePlanner = ({ from, targetAt }, T) => {
  const b = sum(1 / T, targetAt(T).position, -1 / T, from.position)
  return { seconds: T, b, c: ZERO, d: ZERO }
}

/** Leaves with the velocity drawn, and meets the prediction at a corner: c = (x₁ − x₀ − v₀T) / T². */
const quadratic: CurvePlanner = ({ from, targetAt }, T) => {
  const travel = sum(1, targetAt(T).position, -1, from.position)
  return { seconds: T, b: from.velocity, c: sum(1 / T ** 2, travel, -1 / T, from.velocity), d: ZERO }
}

/**
 * A Hermite curve, with no corner at either end. With m = x₁ − x₀ − v₀T and g = v₁ − v₀:
 * c = (3m − gT) / T², d = (gT − 2m) / T³.
 */
const cubic: CurvePlanner = ({ from, targetAt }, T) => {
  const to = targetAt(T)
  const m = sum(1, sum(1, to.position, -1, from.position), -T, from.velocity)
  const g = sum(1, to.velocity, -1, from.velocity)
  return {
    seconds: T,
    b: from.velocity,
    c: sum(3 / T ** 2, m, -1 / T, g),
    d: sum(-2 / T ** 3, m, 1 / T ** 2, g),
  }
}

const LONGEST_BLEND_MS = 300

/**
 * How long a correction needs if it is to pull no harder than `acceleration`. A Hermite curve that closes an offset
 * e and a difference of velocity v in the time T pulls at up to 6e/T² + 4v/T, and this solves that for T.
 */
export function boundedBlendMs(
  offset: Pick<Pose, 'position' | 'velocity'>,
  acceleration: number,
  leastMs: number,
): number {
  const [e, v] = [length(offset.position), length(offset.velocity)]
  const seconds = (2 * v + Math.sqrt(4 * v * v + 6 * e * acceleration)) / acceleration
  return Math.min(Math.max(1000 * seconds, leastMs), LONGEST_BLEND_MS)
}

/** A chaser must be faster than what it chases. */
const CHASE_FACTOR = 1.5
const LEAST_FULL_SPEED = 1
const SHORTEST_CHASE_S = 0.01
/** A shadow that cannot be caught within the bounds by then is caught regardless. */
const LONGEST_CHASE_S = 3
const SEARCH_FACTOR = 1.2

/** A cubic's acceleration is linear in time, so it peaks at one end. */
function peakAcceleration({ c, d, seconds }: Curve): number {
  return 2 * Math.max(length(c), length(sum(1, c, 3 * seconds, d)))
}

/** Heads for the first point at which the shadow can be met within a bound on speed, and on acceleration. */
const shadow: CurvePlanner = (gap, _seconds, settings) => {
  const fullSpeed = Math.max(
    length(gap.targetAt(0).velocity),
    length(gap.from.velocity),
    LEAST_FULL_SPEED * settings.metre,
  )
  const plan = settings.inertiaMs > 0 ? cubic : linear
  const maxAcceleration = fullSpeed / (settings.inertiaMs / 1000)
  for (let seconds = SHORTEST_CHASE_S; ; seconds *= SEARCH_FACTOR) {
    const curve = plan(gap, seconds, settings)
    const speed = distance(gap.targetAt(seconds).position, gap.from.position) / seconds
    const isWithinBounds = speed <= CHASE_FACTOR * fullSpeed && peakAcceleration(curve) <= maxAcceleration
    if (isWithinBounds || seconds * SEARCH_FACTOR >= LONGEST_CHASE_S) return curve
  }
}

export const SMOOTHERS: Readonly<Record<Smoother, CurvePlanner>> = { snap, linear, quadratic, cubic, shadow }

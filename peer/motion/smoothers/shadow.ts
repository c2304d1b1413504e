import { addScaled, createVector, distance, length } from '../vector.js'
import { cubic } from './cubic.js'
import { linear } from './linear.js'
import type { Curve, CurvePlanner } from './smoother.js'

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
export const shadow: CurvePlanner = (curve, gap, _seconds, settings) => {
  const fullSpeed = Math.max(length(gap.targetAt(0).velocity), length(gap.from.velocity), LEAST_FULL_SPEED)
  const plan = settings.inertiaMs > 0 ? cubic : linear
  const maxAcceleration = fullSpeed / (settings.inertiaMs / 1000)
  for (let seconds = SHORTEST_CHASE_S; seconds < LONGEST_CHASE_S; seconds *= SEARCH_FACTOR) {
    plan(curve, gap, seconds, settings)
    const speed = distance(gap.targetAt(seconds).position, gap.from.position) / seconds
    if (speed <= CHASE_FACTOR * fullSpeed && peakAcceleration(curve) <= maxAcceleration) return
  }
}

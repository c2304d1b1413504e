import { scale, subtract } from '../vector.js'
import type { CurvePlanner } from './smoother.js'

/** A straight line, with a corner at both ends. */
export const linear: CurvePlanner = (curve, gap, seconds) => {
  curve.seconds = seconds
  scale(curve.b, subtract(curve.b, gap.targetAt(seconds).position, gap.from.position), 1 / seconds)
}

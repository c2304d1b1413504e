import { addScaled, copy, scale, subtract } from '../vector.js'
import type { CurvePlanner } from './smoother.js'

/** Leaves with the velocity drawn, and meets the prediction at a corner: c = (x₁ − x₀ − v₀T) / T². */
export const quadratic: CurvePlanner = (curve, gap, seconds) => {
  const { b, c } = curve
  curve.seconds = seconds
  copy(b, gap.from.velocity)
  subtract(c, gap.targetAt(seconds).position, gap.from.position)
  scale(c, addScaled(c, c, b, -seconds), 1 / seconds ** 2)
}

import { addScaled, copy, createVector, scale, subtract } from '../vector.js'
import type { CurvePlanner } from './smoother.js'

const miss = createVector()
const gain = createVector()

/**
 * A Hermite curve, with no corner at either end. With m = x₁ − x₀ − v₀T and g = v₁ − v₀:
 * c = (3m − gT) / T², d = (gT − 2m) / T³.
 */
export const cubic: CurvePlanner = (curve, gap, seconds) => {
  const { b, c, d } = curve
  const target = gap.targetAt(seconds)
  curve.seconds = seconds
  copy(b, gap.from.velocity)
  addScaled(miss, subtract(miss, target.position, gap.from.position), b, -seconds)
  subtract(gain, target.velocity, b)
  addScaled(c, scale(c, miss, 3 / seconds ** 2), gain, -1 / seconds)
  addScaled(d, scale(d, miss, -2 / seconds ** 3), gain, 1 / seconds ** 2)
}

import type { CurvePlanner } from './smoother.js'

/** Jumps to the new prediction. */
export const snap: CurvePlanner = (curve) => {
  curve.seconds = 0
}

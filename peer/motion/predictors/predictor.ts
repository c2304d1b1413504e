import type { Pose } from '../../api/motion.js'

/** A time, in an object so that passing it allocates nothing. */
export interface Elapsed {
  seconds: number
}

/** Writes the position and velocity that the packed state at `base` leads to. Allocates nothing. */
export type PathPredictor = (state: Float64Array, base: number, elapsed: Readonly<Elapsed>, out: Pose) => void

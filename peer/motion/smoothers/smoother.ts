import type { Vec3 } from '../../../protocol/geometry.js'
import type { DrawSettings, Pose } from '../../api/motion.js'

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

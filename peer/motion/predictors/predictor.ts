import type { MotionState } from '../../../protocol/pdu.js'
import type { Pose } from '../../api/motion.js'

/** Writes the position and velocity that `state` leads to at a room time. Allocates nothing. */
export type PathPredictor = (state: Readonly<MotionState>, roomMs: number, out: Pose) => void

import type { MotionState } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import { Shadow } from './shadow.js'

const shadow = new Shadow()

/** The pose that a PDU leads to at a room time. To read one PDU often, keep a `Shadow`. */
export function predict(state: Readonly<MotionState>, roomMs: number, out: Pose): Pose {
  shadow.follow(state)
  return shadow.predict(roomMs, out)
}

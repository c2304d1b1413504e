import type { MotionState, PduPredictor } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import { bodyFirstOrder, bodySecondOrder } from './predictors/body-axes.js'
import { constantTurn } from './predictors/constant-turn.js'
import { decayingAcceleration } from './predictors/decaying-acceleration.js'
import { firstOrder } from './predictors/first-order.js'
import { hold } from './predictors/hold.js'
import type { PathPredictor } from './predictors/predictor.js'
import { secondOrder } from './predictors/second-order.js'
import { copyQuaternion, turn } from './quaternion.js'
import { copy, isZero, ZERO } from './vector.js'

/** What a predictor does, and so which rates its PDUs need. */
export interface PredictorTraits {
  readonly path: PathPredictor
  /** How many derivatives of position it reads. */
  readonly order: 0 | 1 | 2
  readonly rotates: boolean
}

// As in open-dis-java, 6 and 9 ignore angular velocity. In world axes that makes them 2 and 5.
export const PREDICTORS: Readonly<Record<PduPredictor, PredictorTraits>> = {
  hold: { path: hold, order: 0, rotates: false },
  'first-order': { path: firstOrder, order: 1, rotates: true },
  'second-order': { path: secondOrder, order: 2, rotates: true },
  'constant-turn': { path: constantTurn, order: 2, rotates: true },
  'decaying-acceleration': { path: decayingAcceleration, order: 2, rotates: true },
  1: { path: hold, order: 0, rotates: false },
  2: { path: firstOrder, order: 1, rotates: false },
  3: { path: firstOrder, order: 1, rotates: true },
  4: { path: secondOrder, order: 2, rotates: true },
  5: { path: secondOrder, order: 2, rotates: false },
  6: { path: firstOrder, order: 1, rotates: false },
  7: { path: bodyFirstOrder, order: 1, rotates: true },
  8: { path: bodySecondOrder, order: 2, rotates: true },
  9: { path: secondOrder, order: 2, rotates: false },
}

/** The shadow: the pose that a PDU leads to at a room time. */
export function predict(state: Readonly<MotionState>, roomMs: number, out: Pose): Pose {
  const { path, rotates } = PREDICTORS[state.predictor]
  path(state, roomMs, out)
  if (rotates && !isZero(state.angularVelocity)) {
    turn(out.orientation, state.orientation, state.angularVelocity, (roomMs - state.timeMs) / 1000)
    copy(out.angularVelocity, state.angularVelocity)
  } else {
    copyQuaternion(out.orientation, state.orientation)
    copy(out.angularVelocity, ZERO)
  }
  return out
}

import type { PduPredictor } from '../../../protocol/pdu.js'
import { bodyFirstOrder, bodySecondOrder } from './body-axes.js'
import { constantTurn } from './constant-turn.js'
import { decayingAcceleration } from './decaying-acceleration.js'
import { firstOrder } from './first-order.js'
import { hold } from './hold.js'
import type { PathPredictor } from './predictor.js'
import { secondOrder } from './second-order.js'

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

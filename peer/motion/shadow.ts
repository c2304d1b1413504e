import type { MotionState } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import * as packed from './packed.js'
import type { Elapsed, PathPredictor } from './predictors.js'
import { PREDICTORS } from './predictors.js'
import { turn } from './quaternion.js'
import { createVector, isZero, scale, ZERO } from './vector.js'

const {
  ACCELERATION,
  at,
  createPool,
  GOOD_FOR,
  load,
  loadQuaternion,
  ORIENTATION,
  PATH,
  POSITION,
  SPIN,
  STATE_SIZE,
  store,
  storeQuaternion,
  TIME,
  VELOCITY,
} = packed

const PATHS = [...new Set(Object.values(PREDICTORS).map(({ path }) => path))]

/** How long a prediction that has run out takes to stop. It goes half as far in that time as it would have. */
export const EASE_S = 0.08

const eased: Elapsed = { seconds: 0.5 }
const allocate = createPool(STATE_SIZE)
const rotation = createVector()
const elapsed: Elapsed = { seconds: 0.5 }

export function packState(out: Float64Array, state: Readonly<MotionState>): void {
  const { path, rotates } = PREDICTORS[state.predictor]
  out[TIME] = state.timeMs
  store(out, POSITION, state.position)
  store(out, VELOCITY, state.velocity)
  store(out, ACCELERATION, state.acceleration)
  store(out, SPIN, rotates ? state.angularVelocity : ZERO)
  storeQuaternion(out, ORIENTATION, state.orientation)
  out[PATH] = PATHS.indexOf(path)
  out[GOOD_FOR] = (state.goodForMs ?? Infinity) / 1000
}

export const predictPath: PathPredictor = (state, base, time, out) => {
  if (time.seconds > at(state, base + GOOD_FOR)) easeToStop(state, base, time, out)
  else PATHS[at(state, base + PATH) | 0]?.(state, base, time, out)
}

/** Stays on the predicted path, and slows evenly to a halt along it. */
const easeToStop: PathPredictor = (state, base, time, out) => {
  const goodForS = at(state, base + GOOD_FOR)
  const pace = Math.max(1 - (time.seconds - goodForS) / EASE_S, 0)
  eased.seconds = goodForS + (EASE_S * (1 - pace * pace)) / 2
  PATHS[at(state, base + PATH) | 0]?.(state, base, eased, out)
  scale(out.velocity, out.velocity, pace)
}

/** Turns about a fixed axis by ωt. */
export function predictOrientation(
  state: Float64Array,
  base: number,
  time: Readonly<Elapsed>,
  out: Pose,
): void {
  const { orientation, angularVelocity } = out
  loadQuaternion(orientation, state, base + ORIENTATION)
  if (isZero(load(angularVelocity, state, base + SPIN))) return
  rotation.x = angularVelocity.x * time.seconds
  rotation.y = angularVelocity.y * time.seconds
  rotation.z = angularVelocity.z * time.seconds
  turn(orientation, orientation, rotation, 1)
}

/** The prediction from one state, laid out to be read in every frame. */
export class Shadow {
  constructor(readonly numbers = allocate()) {}

  follow(state: Readonly<MotionState>): void {
    packState(this.numbers, state)
  }

  /** Writes the position and velocity, and if asked the rest. */
  predict(roomMs: number, out: Pose, oriented = true): Pose {
    elapsed.seconds = (roomMs - at(this.numbers, TIME)) / 1000
    predictPath(this.numbers, 0, elapsed, out)
    if (oriented) predictOrientation(this.numbers, 0, elapsed, out)
    return out
  }
}

const shadow = new Shadow()

/** The pose that a PDU leads to at a room time. To read one PDU often, keep a `Shadow`. */
export function predict(state: Readonly<MotionState>, roomMs: number, out: Pose): Pose {
  shadow.follow(state)
  return shadow.predict(roomMs, out)
}

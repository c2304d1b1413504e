// The state that goes into a PDU, before rounding. One draft is shared, and is good until the next is made.
import type { MotionState, PduPrecision } from '../../../protocol/pdu.js'
import { copyPose, createMotionState, createPose } from '../../motion/pose.js'
import { PREDICTORS } from '../../motion/predictors.js'
import { copyQuaternion } from '../../motion/quaternion.js'
import { EASE_S, predict } from '../../motion/shadow.js'
import { copy, length, scale, subtract, ZERO } from '../../motion/vector.js'
import { PRESETS, type SettingsInForce } from '../settings.js'
import type { SampleTracker } from './sample-tracker.js'

/** How close to the samples a still entity's shadow is kept. */
export const SETTLED_M = 0.006
export const SETTLED_RAD = 0.01

/** Rounding steps are at most this share of the error allowed. */
const STEP_SHARE = 1 / 4
const EXACT_SHARE = 1 / 8
const DERIVATIVE_STEP_MS = 1
/** In m/s²: half of gravity. */
const VIOLENT_ACCELERATION = 5
const VIOLENT_MS = 700
const VIOLENT_THRESHOLDS = 24
const SHOCK_MEMORY_S = 5

const draft = createMotionState()
const before = createPose()
const after = createPose()

/** The state that is expected to predict the coming motion best. */
export function forecastOf(
  samples: SampleTracker,
  { predictor, preset }: Readonly<SettingsInForce>,
  coast: boolean,
  roomMs: number,
): MotionState {
  draft.timeMs = roomMs
  draft.goodForMs = undefined
  copy(draft.position, samples.pose.position)
  copyQuaternion(draft.orientation, samples.pose.orientation)
  // What coasts has no future but its prediction, so there is nothing to learn about it.
  samples.estimator.forecast(
    draft,
    coast && (predictor === 'auto' || predictor === PRESETS[preset].defaults.predictor)
      ? 'second-order'
      : predictor,
  )
  // Braking ends when the entity has stopped; carried on, it would fling the shadow back the way it came.
  if (samples.isStopping && predictor === 'auto' && !coast) {
    copy(draft.velocity, samples.pose.velocity)
    copy(draft.acceleration, ZERO)
  }
  const { order, rotates } = PREDICTORS[draft.predictor]
  if (order < 1) copy(draft.velocity, ZERO)
  if (order < 2) copy(draft.acceleration, ZERO)
  if (!rotates) copy(draft.angularVelocity, ZERO)
  return draft
}

/** The same path, told from a later time. */
export function continuationOf(state: Readonly<MotionState>, roomMs: number): MotionState {
  predict(state, roomMs - DERIVATIVE_STEP_MS / 2, before)
  predict(state, roomMs + DERIVATIVE_STEP_MS / 2, after)
  subtract(draft.acceleration, after.velocity, before.velocity)
  scale(
    draft.acceleration,
    draft.acceleration,
    PREDICTORS[state.predictor].order < 2 ? 0 : 1000 / DERIVATIVE_STEP_MS,
  )
  draft.predictor = state.predictor
  draft.timeMs = roomMs
  draft.goodForMs = undefined
  copyPose(draft, predict(state, roomMs, after))
  return draft
}

/** Moves a draft along its own prediction to a nearby time, such as the whole millisecond that a PDU can hold. */
export function carry(state: MotionState, roomMs: number): MotionState {
  copyPose(state, predict(state, roomMs, after))
  state.timeMs = roomMs
  return state
}

/**
 * Silence means "as predicted" only while that is plausible. This says for how long a state is good, if its motion
 * could end at any moment: a character's always can, and so can the fall of something that has lately hit things.
 */
export function goodForMs(
  state: Readonly<MotionState>,
  settings: Readonly<SettingsInForce>,
  sinceShockS: number,
): number | undefined {
  const { reachM } = PRESETS[settings.preset]
  const [v, a] = [length(state.velocity) / settings.metre, length(state.acceleration) / settings.metre]
  if (reachM === undefined) {
    if (sinceShockS > SHOCK_MEMORY_S || a < VIOLENT_ACCELERATION) return undefined
    // Whoever allows a larger error has no use for the packets that would keep a fall this short.
    return Math.max(
      VIOLENT_MS,
      1000 * Math.sqrt((2 * VIOLENT_THRESHOLDS * settings.threshold) / settings.metre / a),
    )
  }
  // The time in which vt + ½at² comes to the reach.
  const ms = 1000 * ((2 * reachM) / (v + Math.sqrt(v * v + 2 * a * reachM)) - EASE_S / 2)
  return ms < settings.heartbeatMs ? Math.max(ms, 1) : undefined
}

/** `exact` is for states that may be looked at for long: a spawn, a landing, a rest. */
export function precisionFor(
  settings: Readonly<SettingsInForce>,
  exact: boolean,
  lifetimeS: number,
): PduPrecision {
  const stepM = settings.threshold * STEP_SHARE
  const stepRad = settings.angleThreshold * STEP_SHARE
  const exactM = Math.min(stepM * EXACT_SHARE, (SETTLED_M * settings.metre) / 4)
  return {
    positionExponent: Math.log2(exact ? exactM : stepM),
    angleExponent: Math.log2(exact ? Math.min(stepRad, SETTLED_RAD / 2, exactM / settings.lever) : stepRad),
    horizonExponent: Math.round(Math.log2(Math.min(lifetimeS, settings.heartbeatMs / 1000))),
  }
}

// A blend is kept as packed numbers, so that a batch can copy it and draw thousands a frame without allocating.

import type { MotionState } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import * as packed from './packed.js'
import { createPose } from './pose.js'
import type { Elapsed } from './predictors.js'
import { rotationBetween, turn } from './quaternion.js'
import { predictOrientation, predictPath, Shadow } from './shadow.js'
import type { CurvePlanner, Gap, SmootherSettings } from './smoothers.js'
import { createVector, isZero, subtract } from './vector.js'

const { at, STATE_SIZE, store, TIME } = packed

/** A room time, in an object so that passing it allocates nothing. */
export interface Moment {
  roomMs: number
}

// What follows the packed state. The curve is origin + bt + ct² + dt³. The twist is how far the drawn
// orientation is from the predicted one at its start.
const LAG = STATE_SIZE
const END = LAG + 1
const START = END + 1
const ORIGIN = START + 1
const B = ORIGIN + 3
const C = B + 3
const D = C + 3
const TWIST = D + 3
const TWIST_RATE = TWIST + 3
const BEHIND = TWIST_RATE + 3
const TWISTED = BEHIND + 1
export const BLEND_SIZE = TWISTED + 1

const offset = createVector()
const elapsed: Elapsed = { seconds: 0.5 }

/** Whether the orientation is still being corrected. */
export function isTwisting(n: Float64Array, base: number, moment: Readonly<Moment>): boolean {
  return moment.roomMs < at(n, base + END) && at(n, base + TWISTED) === 1
}

/** Writes the position and velocity. */
export function place(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  if (moment.roomMs >= at(n, base + END)) {
    elapsed.seconds = (moment.roomMs - at(n, base + LAG) - at(n, base + TIME)) / 1000
    predictPath(n, base, elapsed, out)
  } else {
    followCurve(n, base, moment, out)
  }
}

/** Apart from `place`, because V8 does not inline into a rare branch, and boxes what the calls there return. */
function followCurve(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  const { position, velocity } = out
  const since = (moment.roomMs - at(n, base + START)) / 1000
  // Before its start, the curve is continued as a straight line.
  const t = Math.max(since, 0)
  position.x =
    at(n, base + ORIGIN) + at(n, base + B) * since + (at(n, base + C) + at(n, base + D) * t) * t * t
  position.y =
    at(n, base + ORIGIN + 1) +
    at(n, base + B + 1) * since +
    (at(n, base + C + 1) + at(n, base + D + 1) * t) * t * t
  position.z =
    at(n, base + ORIGIN + 2) +
    at(n, base + B + 2) * since +
    (at(n, base + C + 2) + at(n, base + D + 2) * t) * t * t
  velocity.x = at(n, base + B) + (2 * at(n, base + C) + 3 * at(n, base + D) * t) * t
  velocity.y = at(n, base + B + 1) + (2 * at(n, base + C + 1) + 3 * at(n, base + D + 1) * t) * t
  velocity.z = at(n, base + B + 2) + (2 * at(n, base + C + 2) + 3 * at(n, base + D + 2) * t) * t
}

/** Writes the orientation and angular velocity. */
export function aim(n: Float64Array, base: number, moment: Readonly<Moment>, out: Pose): void {
  elapsed.seconds = (moment.roomMs - at(n, base + LAG) - at(n, base + TIME)) / 1000
  predictOrientation(n, base, elapsed, out)
  if (isTwisting(n, base, moment)) untwist(n, base, moment, out)
}

/** The twist fades on a Hermite curve of its own. */
function untwist(
  n: Float64Array,
  base: number,
  moment: Readonly<Moment>,
  { orientation, angularVelocity }: Pose,
): void {
  const seconds = (at(n, base + END) - at(n, base + START)) / 1000
  const since = (moment.roomMs - at(n, base + START)) / 1000
  const done = since > 0 ? since / seconds : 0
  const left = 1 - done
  const kept = left * left * (1 + 2 * done)
  const carried = left * left * since
  offset.x = at(n, base + TWIST) * kept + at(n, base + TWIST_RATE) * carried
  offset.y = at(n, base + TWIST + 1) * kept + at(n, base + TWIST_RATE + 1) * carried
  offset.z = at(n, base + TWIST + 2) * kept + at(n, base + TWIST_RATE + 2) * carried
  turn(orientation, orientation, offset, 1)
  const keptRate = (-6 * done * left) / seconds
  const carriedRate = left * (1 - 3 * done)
  angularVelocity.x += at(n, base + TWIST) * keptRate + at(n, base + TWIST_RATE) * carriedRate
  angularVelocity.y += at(n, base + TWIST + 1) * keptRate + at(n, base + TWIST_RATE + 1) * carriedRate
  angularVelocity.z += at(n, base + TWIST + 2) * keptRate + at(n, base + TWIST_RATE + 2) * carriedRate
}

const target = createPose()
const asked: Moment = { roomMs: 0.5 }

/** A stretch of drawn motion: a curve from some pose onto a PDU's prediction, and then that prediction. */
export class Blend<State extends Readonly<MotionState> = Readonly<MotionState>> extends Shadow {
  constructor(
    public pdu: State,
    lagMs: number,
  ) {
    super(new Float64Array(BLEND_SIZE))
    this.jump(pdu, lagMs, -Infinity)
  }

  /** At room time t, the prediction is read at t − lagMs. */
  get lagMs(): number {
    return at(this.numbers, LAG)
  }

  get endMs(): number {
    return at(this.numbers, END)
  }

  /** Goes onto a prediction with no curve. A curve laid next makes up for being `behindMs` late. */
  jump(pdu: State, lagMs: number, atMs: number, behindMs = 0): void {
    const { numbers } = this
    this.follow(pdu)
    this.pdu = pdu
    numbers[TWISTED] = 0
    numbers[LAG] = lagMs
    numbers[BEHIND] = behindMs
    numbers[START] = atMs
    numbers[END] = -Infinity
  }

  /** Lays a curve from a pose onto the prediction, starting where `jump` left off. */
  bridge(from: Readonly<Pose>, planner: CurvePlanner, durationMs: number, settings: SmootherSettings): void {
    if (durationMs < 1) return
    const { numbers } = this
    const startMs = at(numbers, START)
    const gap: Gap = {
      from,
      targetAt: (seconds) => this.predict(startMs - this.lagMs + seconds * 1000, target),
    }
    const curve = planner(gap, durationMs / 1000, settings)
    if (curve.seconds === 0) return
    numbers[END] = startMs + curve.seconds * 1000
    store(numbers, ORIGIN, from.position)
    store(numbers, B, curve.b)
    store(numbers, C, curve.c)
    store(numbers, D, curve.d)
    const start = gap.targetAt(0)
    store(numbers, TWIST, rotationBetween(offset, start.orientation, from.orientation))
    const isTwisted = !isZero(offset)
    store(numbers, TWIST_RATE, subtract(offset, from.angularVelocity, start.angularVelocity))
    numbers[TWISTED] = Number(isTwisted || !isZero(offset))
  }

  copy(other: Blend<State>): void {
    this.pdu = other.pdu
    this.numbers.set(other.numbers)
  }

  /** The room time whose motion is being drawn. */
  shownAt(roomMs: number): number {
    const { endMs, numbers } = this
    const left = roomMs < endMs ? (endMs - roomMs) / (endMs - at(numbers, START)) : 0
    return roomMs - this.lagMs - at(numbers, BEHIND) * Math.min(left, 1)
  }

  poseAt(roomMs: number, out: Pose): Pose {
    asked.roomMs = roomMs
    place(this.numbers, 0, asked, out)
    aim(this.numbers, 0, asked, out)
    return out
  }
}

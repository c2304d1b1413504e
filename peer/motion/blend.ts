import type { Pdu } from '../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../api/motion.js'
import { at, store } from './packed.js'
import {
  aim,
  B,
  BEHIND,
  BLEND_SIZE,
  C,
  D,
  END,
  LAG,
  type Moment,
  ORIGIN,
  place,
  START,
  TWIST,
  TWIST_RATE,
  TWISTED,
} from './packed-blend.js'
import { createPose } from './pose.js'
import { rotationBetween } from './quaternion.js'
import { Shadow } from './shadow.js'
import type { Curve, CurvePlanner, Gap } from './smoothers.js'
import { copy, createVector, isZero, subtract, ZERO } from './vector.js'

const target = createPose()
const offset = createVector()
const curve: Curve = { seconds: 0.5, b: createVector(), c: createVector(), d: createVector() }
const asked: Moment = { roomMs: 0.5 }

/** A stretch of drawn motion: a curve from some pose onto a PDU's prediction, and then that prediction. */
export class Blend extends Shadow {
  constructor(
    public pdu: Pdu,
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
  jump(pdu: Pdu, lagMs: number, atMs: number, behindMs = 0): void {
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
  bridge(
    from: Readonly<Pose>,
    planner: CurvePlanner,
    durationMs: number,
    settings: Readonly<DrawSettings>,
  ): void {
    if (durationMs < 1) return
    const { numbers } = this
    const startMs = at(numbers, START)
    const gap: Gap = {
      from,
      targetAt: (seconds) => this.predict(startMs - this.lagMs + seconds * 1000, target),
    }
    copy(curve.c, copy(curve.d, ZERO))
    planner(curve, gap, durationMs / 1000, settings)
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

  copy(other: Blend): void {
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

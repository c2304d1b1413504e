import type { Pdu } from '../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../api/motion.js'
import { at, STATE_SIZE, store, TIME } from './packed.js'
import { createPose } from './pose.js'
import type { Elapsed } from './predictors/predictor.js'
import { rotationBetween, turn } from './quaternion.js'
import { Shadow } from './shadow.js'
import type { Curve, CurvePlanner, Gap } from './smoothers/smoother.js'
import { copy, createVector, isZero, subtract, ZERO } from './vector.js'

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
const SIZE = BEHIND + 1

const target = createPose()
const offset = createVector()
const curve: Curve = { seconds: 0.5, b: createVector(), c: createVector(), d: createVector() }
const elapsed: Elapsed = { seconds: 0.5 }
const asked: Moment = { roomMs: 0.5 }

/** A stretch of drawn motion: a curve from some pose onto a PDU's prediction, and then that prediction. */
export class Blend extends Shadow {
  private twisted = false

  constructor(
    public pdu: Pdu,
    lagMs: number,
  ) {
    super(SIZE)
    this.jump(pdu, lagMs, -Infinity)
  }

  /** At room time t, the prediction is read at t − lagMs. */
  get lagMs(): number {
    return at(this.numbers, LAG)
  }

  get endMs(): number {
    return at(this.numbers, END)
  }

  /** Whether the orientation is the PDU's own at every time. */
  get isLevel(): boolean {
    return !this.turns && !this.twisted
  }

  /** Goes onto a prediction with no curve. A curve laid next makes up for being `behindMs` late. */
  jump(pdu: Pdu, lagMs: number, atMs: number, behindMs = 0): void {
    const { numbers } = this
    this.follow(pdu)
    this.pdu = pdu
    this.twisted = false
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
    this.twisted = !isZero(offset)
    store(numbers, TWIST_RATE, subtract(offset, from.angularVelocity, start.angularVelocity))
    this.twisted ||= !isZero(offset)
  }

  copy(other: Blend): void {
    this.jump(other.pdu, 0, 0)
    this.numbers.set(other.numbers)
    this.twisted = other.twisted
  }

  /** The room time whose motion is being drawn. */
  shownAt(roomMs: number): number {
    const { endMs, numbers } = this
    const left = roomMs < endMs ? (endMs - roomMs) / (endMs - at(numbers, START)) : 0
    return roomMs - this.lagMs - at(numbers, BEHIND) * Math.min(left, 1)
  }

  poseAt(roomMs: number, out: Pose): Pose {
    asked.roomMs = roomMs
    this.place(asked, out)
    this.aim(asked, out)
    return out
  }

  /** Writes the position and velocity. */
  place(moment: Readonly<Moment>, out: Pose): void {
    const { numbers: n } = this
    if (moment.roomMs >= at(n, END)) {
      elapsed.seconds = (moment.roomMs - at(n, LAG) - at(n, TIME)) / 1000
      this.path(n, elapsed, out)
      return
    }
    const { position, velocity } = out
    const since = (moment.roomMs - at(n, START)) / 1000
    // Before its start, the curve is continued as a straight line.
    const t = Math.max(since, 0)
    position.x = at(n, ORIGIN) + at(n, B) * since + (at(n, C) + at(n, D) * t) * t * t
    position.y = at(n, ORIGIN + 1) + at(n, B + 1) * since + (at(n, C + 1) + at(n, D + 1) * t) * t * t
    position.z = at(n, ORIGIN + 2) + at(n, B + 2) * since + (at(n, C + 2) + at(n, D + 2) * t) * t * t
    velocity.x = at(n, B) + (2 * at(n, C) + 3 * at(n, D) * t) * t
    velocity.y = at(n, B + 1) + (2 * at(n, C + 1) + 3 * at(n, D + 1) * t) * t
    velocity.z = at(n, B + 2) + (2 * at(n, C + 2) + 3 * at(n, D + 2) * t) * t
  }

  /** Writes the orientation and angular velocity. */
  aim(moment: Readonly<Moment>, out: Pose): void {
    const { numbers: n } = this
    elapsed.seconds = (moment.roomMs - at(n, LAG) - at(n, TIME)) / 1000
    this.orient(elapsed, out)
    if (this.twisted && moment.roomMs < at(n, END)) this.untwist(moment, out)
  }

  /** The twist fades on a Hermite curve of its own. */
  private untwist(moment: Readonly<Moment>, { orientation, angularVelocity }: Pose): void {
    const { numbers: n } = this
    const seconds = (at(n, END) - at(n, START)) / 1000
    const since = (moment.roomMs - at(n, START)) / 1000
    const done = since > 0 ? since / seconds : 0
    const left = 1 - done
    const kept = left * left * (1 + 2 * done)
    const carried = left * left * since
    offset.x = at(n, TWIST) * kept + at(n, TWIST_RATE) * carried
    offset.y = at(n, TWIST + 1) * kept + at(n, TWIST_RATE + 1) * carried
    offset.z = at(n, TWIST + 2) * kept + at(n, TWIST_RATE + 2) * carried
    turn(orientation, orientation, offset, 1)
    const keptRate = (-6 * done * left) / seconds
    const carriedRate = left * (1 - 3 * done)
    angularVelocity.x += at(n, TWIST) * keptRate + at(n, TWIST_RATE) * carriedRate
    angularVelocity.y += at(n, TWIST + 1) * keptRate + at(n, TWIST_RATE + 1) * carriedRate
    angularVelocity.z += at(n, TWIST + 2) * keptRate + at(n, TWIST_RATE + 2) * carriedRate
  }
}

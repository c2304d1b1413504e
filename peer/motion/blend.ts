import type { Pdu } from '../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../api/motion.js'
import { createPose } from './pose.js'
import { predict } from './predict.js'
import { rotationBetween, turn } from './quaternion.js'
import type { Curve, CurvePlanner } from './smoothers/smoother.js'
import { addScaled, copy, createVector, isZero, scale, subtract, ZERO } from './vector.js'

const target = createPose()
const offset = createVector()

/** A stretch of drawn motion: a curve from some pose onto a PDU's prediction, and then that prediction. */
export class Blend implements Curve {
  seconds = 0
  endMs = -Infinity
  readonly b = createVector()
  readonly c = createVector()
  readonly d = createVector()
  private startMs = 0
  private behindMs = 0
  private readonly origin = createVector()
  /** How far the drawn orientation is from the predicted one at the start, and how fast that changes. */
  private readonly twist = createVector()
  private readonly twistRate = createVector()

  /** At room time t, the prediction is read at t − lagMs. */
  constructor(
    public pdu: Pdu,
    public lagMs: number,
  ) {}

  /** Goes onto a prediction with no curve. A curve laid next makes up for being `behindMs` late. */
  jump(pdu: Pdu, lagMs: number, atMs: number, behindMs = 0): void {
    this.behindMs = behindMs
    this.pdu = pdu
    this.lagMs = lagMs
    this.startMs = atMs
    this.endMs = atMs
    this.seconds = 0
  }

  /** Lays a curve from a pose onto the prediction, starting where `jump` left off. */
  bridge(
    from: Readonly<Pose>,
    planner: CurvePlanner,
    durationMs: number,
    settings: Readonly<DrawSettings>,
  ): void {
    if (durationMs < 1) return
    const targetAt = (seconds: number): Pose =>
      predict(this.pdu, this.startMs - this.lagMs + seconds * 1000, target)
    copy(this.origin, from.position)
    copy(this.c, ZERO)
    copy(this.d, ZERO)
    planner(this, { from, targetAt }, durationMs / 1000, settings)
    this.endMs = this.startMs + this.seconds * 1000
    const start = targetAt(0)
    rotationBetween(this.twist, start.orientation, from.orientation)
    subtract(this.twistRate, from.angularVelocity, start.angularVelocity)
  }

  copy(other: Blend): void {
    this.jump(other.pdu, other.lagMs, other.startMs, other.behindMs)
    this.endMs = other.endMs
    this.seconds = other.seconds
    for (const name of ['origin', 'b', 'c', 'd', 'twist', 'twistRate'] as const) copy(this[name], other[name])
  }

  /** The room time whose motion is being drawn. */
  shownAt(roomMs: number): number {
    const left = roomMs < this.endMs ? (this.endMs - roomMs) / (this.endMs - this.startMs) : 0
    return roomMs - this.lagMs - this.behindMs * Math.min(left, 1)
  }

  poseAt(roomMs: number, out: Pose): Pose {
    predict(this.pdu, roomMs - this.lagMs, out)
    if (roomMs < this.endMs && this.seconds > 0) this.followCurve(roomMs, out)
    return out
  }

  private followCurve(roomMs: number, { position, velocity, orientation, angularVelocity }: Pose): void {
    const elapsed = (roomMs - this.startMs) / 1000
    // Before its start, the curve is continued as a straight line.
    const t = Math.max(elapsed, 0)
    addScaled(position, this.origin, this.b, elapsed)
    addScaled(position, addScaled(position, position, this.c, t * t), this.d, t * t * t)
    addScaled(velocity, addScaled(velocity, this.b, this.c, 2 * t), this.d, 3 * t * t)
    if (isZero(this.twist) && isZero(this.twistRate)) return

    // The twist fades on a Hermite curve of its own.
    const done = t / this.seconds
    const left = 1 - done
    scale(offset, this.twist, left * left * (1 + 2 * done))
    turn(orientation, orientation, addScaled(offset, offset, this.twistRate, elapsed * left * left), 1)
    addScaled(angularVelocity, angularVelocity, this.twist, (-6 * done * left) / this.seconds)
    addScaled(angularVelocity, angularVelocity, this.twistRate, left * (1 - 3 * done))
  }
}

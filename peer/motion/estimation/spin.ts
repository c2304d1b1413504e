import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { copyQuaternion, createQuaternion, rotationBetween } from '../quaternion.js'
import { copy, createVector, distance, dot, lerp, scale, subtract, ZERO } from '../vector.js'

const SMOOTHING_S = 0.05
/** Angular velocity may change by this much, in rad/s², plus so many usual changes, without being doubted. */
const FREE_ACCELERATION = 60
const USUAL_CHANGES = 6
const LEARNING_RATE = 0.05

const measured = createVector()
const change = createVector()

/** Estimates angular velocity: from the last two orientations, or from more of them when they are noisy. */
export class Spin {
  private readonly orientation = createQuaternion()
  /** The last measurement that was believed. */
  readonly latest = createVector()
  private readonly smoothed = createVector()
  /** How far the last measurement was from the mean before it. */
  private readonly surprise = createVector()
  /** The mean product of successive surprises. Noise makes them alternate, so it is negative. */
  private persistence = 0
  private known = false
  private usualChange = 0
  private doubting = false

  /** `rate` is written on every sample. */
  constructor(private readonly rate: Vec3) {}

  restart(orientation: Readonly<Quat>, given: Readonly<Vec3> | undefined): void {
    copyQuaternion(this.orientation, orientation)
    copy(this.smoothed, copy(this.latest, copy(this.rate, given ?? ZERO)))
    this.known = given !== undefined
    this.doubting = false
  }

  observe(orientation: Readonly<Quat>, given: Readonly<Vec3> | undefined, seconds: number): void {
    const { latest, smoothed } = this
    if (given) copy(measured, given)
    else scale(measured, rotationBetween(measured, this.orientation, orientation), 1 / seconds)
    copyQuaternion(this.orientation, orientation)
    // A snap to a new heading looks like a very fast turn, until the next sample shows that it is over.
    const allowed = FREE_ACCELERATION * seconds + USUAL_CHANGES * this.usualChange
    const size = distance(measured, latest)
    this.usualChange += (Math.min(size, allowed) - this.usualChange) * LEARNING_RATE
    this.doubting = !given && !this.doubting && size > allowed
    if (this.doubting) return
    copy(latest, measured)
    if (!this.known) copy(smoothed, latest)
    this.known = true
    subtract(change, latest, smoothed)
    this.persistence += (dot(change, this.surprise) - this.persistence) * LEARNING_RATE
    copy(this.surprise, change)
    lerp(smoothed, smoothed, latest, seconds / (seconds + SMOOTHING_S))
    copy(this.rate, given === undefined && this.persistence < 0 ? smoothed : latest)
  }
}

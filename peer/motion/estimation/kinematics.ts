import type { MotionSample } from '../../api/motion.js'
import { at, store } from '../packed.js'
import { addScaled, copy, createVector, dot, isZero, scale, subtract, ZERO } from '../vector.js'
import { ShockFilter } from './shock-filter.js'

/** Each stage smooths the one before it over this many seconds more. */
const STAGES_S = Float64Array.of(0.01, 0.03, 0.08, 0.2, 0.6)
/** How many accelerations `history` holds: the freshest, then one for each stage. */
export const HISTORY_LENGTH = 1 + STAGES_S.length
/** A shock beyond this, in m/s², may be a displacement and not a new velocity. The next sample tells. */
const DOUBTFUL_SHOCK = 400
const NOISE_LEARNING_RATE = 0.05

const slope = createVector()
const raw = createVector()

/** Velocity and acceleration as the latest samples show them, and a summary of the acceleration before. */
export class Kinematics {
  readonly position = createVector()
  readonly velocity = createVector()
  readonly acceleration = createVector()
  /** Vectors of acceleration, from the freshest to one smoothed over a second. */
  readonly history = new Float64Array(3 * HISTORY_LENGTH)
  velocityGiven = false
  accelerationGiven = false
  /** The last velocity given, or else the last difference of positions, and how long before its sample it held. */
  private readonly measured = createVector()
  private measuredAgoS = 0
  /** How many derivatives are known since the last restart. */
  private known = 0
  private doubting = false
  private readonly betweenSamples = new ShockFilter()
  private readonly withinSample = new ShockFilter()
  /** The mean product of successive accelerations. Noise makes them alternate, so it is negative. */
  private persistence = 0

  get noisy(): boolean {
    return this.persistence < 0
  }

  /** True once there is an acceleration to speak of, even one of zero. */
  get settled(): boolean {
    return this.known === 2
  }

  restart(sample: MotionSample): void {
    copy(this.position, sample.position)
    copy(this.measured, copy(this.velocity, sample.velocity ?? ZERO))
    copy(this.acceleration, sample.acceleration ?? ZERO)
    this.velocityGiven = sample.velocity !== undefined
    this.accelerationGiven = sample.acceleration !== undefined
    this.known = this.velocityGiven ? 1 : 0
    this.measuredAgoS = 0
    this.doubting = false
    this.betweenSamples.reset(this.acceleration)
    this.withinSample.reset(this.acceleration)
    for (let index = 0; index < HISTORY_LENGTH; index++) store(this.history, 3 * index, this.acceleration)
  }

  /** The next sample is believed, whatever shock it shows. */
  expectShock(): void {
    this.doubting = true
  }

  /** Replaces the last sample with another for the same instant. */
  revise(sample: MotionSample): void {
    copy(this.position, sample.position)
    if (sample.velocity) copy(this.measured, copy(this.velocity, sample.velocity))
    if (sample.acceleration) copy(this.acceleration, sample.acceleration)
  }

  observe(sample: MotionSample, seconds: number): void {
    const { velocity, acceleration, betweenSamples } = this
    this.velocityGiven = sample.velocity !== undefined
    this.accelerationGiven = sample.acceleration !== undefined
    scale(slope, subtract(slope, sample.position, this.position), 1 / seconds)
    copy(this.position, sample.position)

    const measured = sample.velocity ?? slope
    const agoS = sample.velocity ? 0 : seconds / 2
    const betweenS = seconds + this.measuredAgoS - agoS
    scale(raw, subtract(raw, measured, this.measured), 1 / betweenS)
    this.measuredAgoS = agoS
    if (isZero(slope) && isZero(measured) && (isZero(this.measured) || betweenSamples.excessOf(raw) > 0)) {
      this.stop(sample)
      return
    }
    this.doubting = !sample.velocity && !this.doubting && betweenSamples.excessOf(raw) > DOUBTFUL_SHOCK
    if (this.doubting) return
    if (this.known > 0) {
      this.persistence += (dot(raw, betweenSamples.value) - this.persistence) * NOISE_LEARNING_RATE
      betweenSamples.add(raw)
    }
    this.known = Math.min(this.known + 1, 2)
    copy(this.measured, measured)
    const recent = sample.acceleration ?? betweenSamples.value
    addScaled(velocity, measured, recent, agoS)
    // A difference tells of the middle of its interval. In a turn, that is a little behind.
    addScaled(acceleration, recent, sample.acceleration ? ZERO : betweenSamples.trend, 0.5 + agoS / betweenS)

    // A given velocity, set against the step just taken, shows the acceleration more freshly than two of them.
    const fresher = sample.velocity !== undefined && sample.acceleration === undefined
    if (fresher) this.withinSample.add(scale(raw, subtract(raw, velocity, slope), 2 / seconds))
    store(this.history, 0, fresher ? this.withinSample.value : recent)
    this.smooth(seconds)
  }

  /** Whatever moved it is over, gravity included. */
  private stop(sample: MotionSample): void {
    if (this.known < 2 || !isZero(this.velocity) || !isZero(this.acceleration)) this.restart(sample)
    this.known = 2
  }

  private smooth(seconds: number): void {
    const { history } = this
    let { x, y, z } = this.betweenSamples.value
    for (let stage = 0; stage < STAGES_S.length; stage++) {
      const kept = at(STAGES_S, stage) / (at(STAGES_S, stage) + seconds)
      const index = 3 * (stage + 1)
      x += (at(history, index) - x) * kept
      y += (at(history, index + 1) - y) * kept
      z += (at(history, index + 2) - z) * kept
      history[index] = x
      history[index + 1] = y
      history[index + 2] = z
    }
  }
}

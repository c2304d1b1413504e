import type { MotionSample } from '../../api/motion.js'
import { ACCELERATION, at, createPool, load, POSITION, store, VELOCITY } from '../packed.js'
import { addScaled, createVector, dot, isZero, scale, subtract, ZERO } from '../vector.js'
import {
  addToFilter,
  excessOf,
  FILTER_SIZE,
  LAST_CHANGE,
  resetFilter,
  startFilter,
  wasShock,
} from './shock-filter.js'

/** Each stage smooths the one before it over this many seconds more. */
const STAGES_S = Float64Array.of(0.01, 0.03, 0.08, 0.2, 0.6)
/** How many accelerations the history holds: the freshest, then one for each stage. */
export const HISTORY_LENGTH = 1 + STAGES_S.length
/** A shock beyond this, in m/s², may be a displacement and not a new velocity. The next sample tells. */
const DOUBTFUL_SHOCK = 400
const NOISE_LEARNING_RATE = 0.05

/** Vectors of acceleration, from the freshest to one smoothed over a second. */
export const HISTORY = ACCELERATION + 3
/** The one among them that is smoothed over about a tenth of a second. */
export const SMOOTHED = HISTORY + 3 * 3
/** The last velocity given, or else the last difference of positions, and how long before its sample it held. */
const MEASURED = HISTORY + 3 * HISTORY_LENGTH
const MEASURED_AGO_S = MEASURED + 3
/** The mean product of successive accelerations. Noise makes them alternate, so it is negative. */
const PERSISTENCE = MEASURED_AGO_S + 1
/** Filters for the acceleration between two velocities, and between a given velocity and the step to it. */
const BETWEEN = PERSISTENCE + 1
const WITHIN = BETWEEN + FILTER_SIZE
const SIZE = WITHIN + FILTER_SIZE

const allocate = createPool(SIZE)
const slope = createVector()
const raw = createVector()
const earlier = createVector()
const recent = createVector()

/** Velocity and acceleration as the latest samples show them, and a summary of the acceleration before. */
export class Kinematics {
  /** Starts as a packed state does: position, velocity and acceleration. */
  readonly numbers = allocate()
  velocityGiven = false
  accelerationGiven = false
  /** How many derivatives are known since the last restart. */
  private known = 0
  private doubting = false
  private stopped = false

  constructor(readonly metre: number) {
    startFilter(this.numbers, BETWEEN, metre)
    startFilter(this.numbers, WITHIN, metre)
  }

  /** Whether the last sample showed a change of velocity that no acceleration explains, such as a landing. */
  get isShocked(): boolean {
    return this.doubting || (!this.stopped && wasShock(this.numbers, BETWEEN))
  }

  get noisy(): boolean {
    return at(this.numbers, PERSISTENCE) < 0
  }

  /** True once there is an acceleration to speak of, even one of zero. */
  get settled(): boolean {
    return this.known === 2
  }

  restart(sample: MotionSample): void {
    const { numbers } = this
    const acceleration = sample.acceleration ?? ZERO
    store(numbers, POSITION, sample.position)
    store(numbers, VELOCITY, sample.velocity ?? ZERO)
    store(numbers, MEASURED, sample.velocity ?? ZERO)
    for (let index = ACCELERATION; index < MEASURED; index += 3) store(numbers, index, acceleration)
    resetFilter(numbers, BETWEEN, acceleration)
    resetFilter(numbers, WITHIN, acceleration)
    numbers[MEASURED_AGO_S] = 0
    this.velocityGiven = sample.velocity !== undefined
    this.accelerationGiven = sample.acceleration !== undefined
    this.known = this.velocityGiven ? 1 : 0
    this.doubting = this.stopped = false
  }

  /** The next sample is believed, whatever shock it shows. */
  expectShock(): void {
    this.doubting = true
  }

  /** Replaces the last sample with another for the same instant. */
  revise(sample: MotionSample): void {
    const { numbers } = this
    this.stopped = false
    store(numbers, POSITION, sample.position)
    if (sample.acceleration) store(numbers, ACCELERATION, sample.acceleration)
    if (!sample.velocity) return
    store(numbers, VELOCITY, sample.velocity)
    store(numbers, MEASURED, sample.velocity)
  }

  observe(sample: MotionSample, seconds: number): void {
    const { numbers } = this
    const { velocity, acceleration } = sample
    scale(slope, subtract(slope, sample.position, load(slope, numbers, POSITION)), 1 / seconds)
    store(numbers, POSITION, sample.position)
    const measured = velocity ?? slope
    const agoS = velocity ? 0 : seconds / 2
    const betweenS = seconds + at(numbers, MEASURED_AGO_S) - agoS
    scale(raw, subtract(raw, measured, load(earlier, numbers, MEASURED)), 1 / betweenS)
    numbers[MEASURED_AGO_S] = agoS
    if (isZero(slope) && isZero(measured) && (isZero(earlier) || excessOf(numbers, BETWEEN, raw) > 0)) {
      this.stop(sample)
      return
    }
    this.stopped = false
    this.velocityGiven = velocity !== undefined
    this.accelerationGiven = acceleration !== undefined
    this.doubting =
      !velocity && !this.doubting && excessOf(numbers, BETWEEN, raw) > DOUBTFUL_SHOCK * this.metre
    if (this.doubting) return

    const isTrend = this.known > 0 && this.accelerate()
    this.known = Math.min(this.known + 1, 2)
    store(numbers, MEASURED, measured)
    const best = acceleration ?? load(recent, numbers, BETWEEN)
    store(numbers, VELOCITY, addScaled(earlier, measured, best, agoS))
    // A difference tells of the middle of its interval. In a turn, that is a little behind.
    const lead = isTrend && !acceleration ? 0.5 + agoS / betweenS : 0
    store(
      numbers,
      ACCELERATION,
      addScaled(earlier, best, load(earlier, numbers, BETWEEN + LAST_CHANGE), lead),
    )
    // A given velocity, set against the step just taken, shows the acceleration more freshly than two of them.
    const fresher = velocity !== undefined && !acceleration
    if (fresher) addToFilter(numbers, WITHIN, scale(raw, subtract(raw, velocity, slope), 2 / seconds))
    store(numbers, HISTORY, fresher ? load(recent, numbers, WITHIN) : best)
    this.smooth(seconds)
  }

  /** Takes in `raw`, and returns whether the acceleration is changing steadily. */
  private accelerate(): boolean {
    const { numbers } = this
    const agreement = dot(raw, load(recent, numbers, BETWEEN))
    numbers[PERSISTENCE] =
      at(numbers, PERSISTENCE) + (agreement - at(numbers, PERSISTENCE)) * NOISE_LEARNING_RATE
    return addToFilter(numbers, BETWEEN, raw)
  }

  /** Whatever moved it is over, gravity included. */
  private stop(sample: MotionSample): void {
    if (!this.stopped) this.restart(sample)
    this.stopped = true
    this.known = 2
  }

  private smooth(seconds: number): void {
    const { numbers } = this
    let { x, y, z } = load(recent, numbers, BETWEEN)
    for (let stage = 0; stage < STAGES_S.length; stage++) {
      const kept = at(STAGES_S, stage) / (at(STAGES_S, stage) + seconds)
      const index = HISTORY + 3 * (stage + 1)
      x += (at(numbers, index) - x) * kept
      y += (at(numbers, index + 1) - y) * kept
      z += (at(numbers, index + 2) - z) * kept
      numbers[index] = x
      numbers[index + 1] = y
      numbers[index + 2] = z
    }
  }
}

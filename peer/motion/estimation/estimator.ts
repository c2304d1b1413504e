import type { MotionState } from '../../../protocol/pdu.js'
import type { MotionSample, Pose, Predictor } from '../../api/motion.js'
import { ACCELERATION, load, VELOCITY } from '../packed.js'
import { createMotionState } from '../pose.js'
import { copy, createVector, isZero, length, ZERO } from '../vector.js'
import { Forecaster, type Subject } from './forecaster.js'
import { Kinematics, SMOOTHED } from './kinematics.js'
import { CUES, takePathSnapshot } from './snapshot.js'
import { Spin } from './spin.js'
import { Turning } from './turning.js'

/** Less acceleration than this, in m/s², is rounding. */
const STEADY_ACCELERATION = 1e-4
const SHORTEST_HORIZON_S = 0.2
const LONGEST_HORIZON_S = 1.5
const HORIZON_LEARNING_RATE = 0.1
const LIFETIME_LEARNING_RATE = 0.3

const IMPACT_SAMPLES = 2

const ENTITIES_AT_FULL_EFFORT = 64
const MOST_SNAPSHOTS_PER_LESSON = 12
/** In a crowd, samples that bring their velocity are studied only this often. */
const CROWD_STEP_S = 0.045

const scratch = createVector()
const learnt = createMotionState()

function isOriented(sample: MotionSample): boolean {
  return sample.orientation !== undefined || sample.angularVelocity !== undefined
}

/** Fills in the rates that samples leave out, and chooses the predictor and rates for each PDU. */
export class Estimator implements Subject {
  readonly motion: Kinematics
  cueCount = 1
  /** Undefined while the predictor is fixed, which leaves nothing to learn. */
  private forecaster: Forecaster | undefined
  /** Undefined until a sample says anything of orientation, which many entities never do. */
  private spin: Spin | undefined
  /** Undefined unless the rotation is learnt too. */
  private turning: Turning | undefined
  /** The position in the last sample. The pose's own may have coasted on since. */
  readonly lastPosition = createVector()
  /** How long ago the motion last had a shock or a key state. */
  sinceShockS = Infinity
  private shockedSamples = 0
  private isInCrowd = false
  /** How long PDUs have lasted of late, for want of a forecaster. */
  private usualLifetimeS = 1
  /** How far the last sample is ahead of the last one that was studied. */
  private unstudiedS = 0

  /** The caller keeps the pose's position and orientation current; its rates are written here. */
  constructor(
    private readonly pose: Pose,
    metre: number,
  ) {
    this.motion = new Kinematics(metre)
  }

  get oriented(): boolean {
    return this.spin !== undefined
  }

  /** With many entities on a node each learns less often, so that together they cost less. */
  configure(learns: 'nothing' | 'path' | 'body', entities: number, isInCrowd: boolean): void {
    const learnsTurning = learns === 'body' && this.oriented && entities <= ENTITIES_AT_FULL_EFFORT
    this.turning = learnsTurning
      ? (this.turning ?? new Turning(this.motion, this.pose.orientation))
      : undefined
    if (learnsTurning && this.cueCount === 1) {
      this.cueCount = 3
      this.forecaster = undefined
    }
    this.forecaster = learns === 'nothing' ? undefined : (this.forecaster ?? new Forecaster(this))
    if (this.forecaster)
      this.forecaster.lessonEvery =
        Math.min(Math.ceil(entities / ENTITIES_AT_FULL_EFFORT), MOST_SNAPSHOTS_PER_LESSON) || 1
    this.isInCrowd = isInCrowd
  }

  describe(numbers: Float64Array, offset: number): void {
    takePathSnapshot(numbers, offset, this.motion)
    if (this.turning) this.turning.describeForPath(numbers, offset, offset + CUES + 3)
    else numbers.fill(0, offset + CUES + 3, offset + CUES + 3 * this.cueCount)
  }

  /** Forgets the motion so far, but not its habits. */
  restart(sample: MotionSample): void {
    this.motion.restart(sample)
    this.forecaster?.restart()
    this.turning?.restart()
    this.unstudiedS = 0
    copy(this.lastPosition, sample.position)
    this.spinFor(sample)?.restart(this.pose.orientation, sample.angularVelocity)
    load(this.pose.velocity, this.motion.numbers, VELOCITY)
  }

  /** Replaces the last sample with another for the same instant. */
  revise(sample: MotionSample): void {
    const { pose } = this
    this.catchUp()
    this.motion.revise(sample)
    copy(this.lastPosition, sample.position)
    if (sample.velocity) copy(pose.velocity, sample.velocity)
    this.spinFor(sample)?.restart(pose.orientation, sample.angularVelocity ?? pose.angularVelocity)
  }

  observe(sample: MotionSample, seconds: number): void {
    const { pose } = this
    copy(this.lastPosition, sample.position)
    const spin = this.spinFor(sample)
    spin?.observe(pose.orientation, sample.angularVelocity, seconds)
    if (spin && this.forecaster) this.turning?.observe(spin.latest, seconds, this.forecaster.horizonS)
    this.unstudiedS += seconds
    const canWait = this.isInCrowd && this.unstudiedS < CROWD_STEP_S && !sample.acceleration
    if (canWait && sample.velocity) copy(pose.velocity, sample.velocity)
    else this.study(sample)
  }

  /** A key state is where motion breaks, so a sudden change right after one is real. */
  noteKey(): void {
    this.motion.expectShock()
    this.sinceShockS = 0
  }

  /** Tells how long the last PDU lasted, which is about how far ahead the next should be good. */
  noteLifetime(seconds: number): void {
    const { forecaster } = this
    if (!forecaster) {
      this.usualLifetimeS +=
        (Math.min(seconds, 2 * this.usualLifetimeS) - this.usualLifetimeS) * LIFETIME_LEARNING_RATE
      return
    }
    const wantedS = Math.min(Math.max(seconds, SHORTEST_HORIZON_S), LONGEST_HORIZON_S)
    forecaster.horizonS *= (wantedS / forecaster.horizonS) ** HORIZON_LEARNING_RATE
  }

  /** About how long a forecast made now will stay within a distance. Infinity when nothing says otherwise. */
  lifetimeS(withinM: number): number {
    const { forecaster } = this
    if (this.isSteady()) return Infinity
    return forecaster
      ? forecaster.horizonS * Math.sqrt(withinM / forecaster.expectedErrorM)
      : this.usualLifetimeS
  }

  /** Writes the predictor and the rates for a PDU. With any predictor but `auto`, given rates go as they are. */
  forecast(out: MotionState, predictor: Predictor): void {
    const { motion, pose } = this
    this.catchUp()
    const best = this.choose()
    const auto = predictor === 'auto'
    out.predictor = auto ? best : predictor
    copy(out.angularVelocity, pose.angularVelocity)
    // What is not turning is not about to, whatever it did before.
    if (auto && !isZero(out.angularVelocity)) this.turning?.forecast(out.angularVelocity)
    copy(out.velocity, pose.velocity)
    load(out.acceleration, motion.numbers, ACCELERATION)
    if (auto && !motion.velocityGiven) load(out.velocity, motion.numbers, VELOCITY)
    // `hold` stops rotation too.
    if (auto && best === 'hold' && !isZero(out.angularVelocity)) {
      out.predictor = 'first-order'
      copy(out.velocity, ZERO)
    }
    if (auto && best === 'decaying-acceleration') this.forecaster?.forecast(out)
    // The freshest acceleration of noisy samples is mostly noise.
    else if (!auto && motion.noisy && !motion.accelerationGiven)
      load(out.acceleration, motion.numbers, SMOOTHED)
  }

  isSteady(): boolean {
    return length(load(scratch, this.motion.numbers, ACCELERATION)) < STEADY_ACCELERATION * this.motion.metre
  }

  private study(sample: MotionSample): void {
    const { motion, forecaster, unstudiedS } = this
    this.unstudiedS = 0
    motion.observe(sample, unstudiedS)
    // What goes on for more samples than an impact does is only a strong acceleration setting in.
    const wasImpact = !motion.isShocked && this.shockedSamples > 0 && this.shockedSamples <= IMPACT_SAMPLES
    this.shockedSamples = motion.isShocked ? this.shockedSamples + 1 : 0
    this.sinceShockS = wasImpact ? 0 : this.sinceShockS + unstudiedS
    forecaster?.observe(unstudiedS)
    const smooth = forecaster && motion.noisy && !motion.velocityGiven && !this.isSteady()
    if (smooth) forecaster.forecast(learnt)
    copy(this.pose.velocity, smooth ? learnt.velocity : load(scratch, motion.numbers, VELOCITY))
  }

  private catchUp(): void {
    if (this.unstudiedS > 0) this.study({ position: this.lastPosition, velocity: this.pose.velocity })
  }

  private spinFor(sample: MotionSample): Spin | undefined {
    if (!this.spin && isOriented(sample)) this.spin = new Spin(this.pose.angularVelocity)
    return this.spin
  }

  private choose(): MotionState['predictor'] {
    const { forecaster } = this
    if (this.isSteady()) return 'first-order'
    const isUntried = forecaster?.expectedErrorM === 0 && this.motion.accelerationGiven
    return !forecaster || isUntried ? 'second-order' : forecaster.choose()
  }
}

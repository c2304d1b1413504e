import type { Vec3 } from '../../../protocol/geometry.js'
import type { MotionState } from '../../../protocol/pdu.js'
import type { MotionSample, Pose, Predictor } from '../../api/motion.js'
import { ACCELERATION, load, POSITION, VELOCITY } from '../packed.js'
import { createMotionState } from '../pose.js'
import { copy, createVector, isZero, length, ZERO } from '../vector.js'
import { Forecaster } from './forecaster.js'
import { Kinematics } from './kinematics.js'
import { Spin } from './spin.js'

/** Less acceleration than this, in m/s², is rounding. */
const STEADY_ACCELERATION = 1e-4
const SHORTEST_HORIZON_S = 0.2
const LONGEST_HORIZON_S = 1.5
const HORIZON_LEARNING_RATE = 0.1

const ENTITIES_AT_FULL_EFFORT = 64
const MOST_SNAPSHOTS_PER_LESSON = 12

const scratch = createVector()
const learnt = createMotionState()

function isOriented(sample: MotionSample): boolean {
  return sample.orientation !== undefined || sample.angularVelocity !== undefined
}

/** Fills in the rates that samples leave out, and chooses the predictor and rates for each PDU. */
export class Estimator {
  private readonly motion = new Kinematics()
  private readonly forecaster = new Forecaster(this.motion)
  private readonly spin: Spin
  /** False until a sample says anything of orientation, which many entities never do. */
  oriented = false

  /** The caller keeps the pose's position and orientation current; its rates are written here. */
  constructor(private readonly pose: Pose) {
    this.spin = new Spin(pose.angularVelocity)
  }

  /** The position in the last sample. */
  lastPosition(out: Vec3): Vec3 {
    return load(out, this.motion.numbers, POSITION)
  }

  /** With many entities on a node each learns less often, so that together they cost about the same. */
  shareWith(entities: number): void {
    this.forecaster.lessonEvery =
      Math.min(Math.ceil(entities / ENTITIES_AT_FULL_EFFORT), MOST_SNAPSHOTS_PER_LESSON) || 1
  }

  /** Forgets the motion so far, but not its habits. */
  restart(sample: MotionSample): void {
    this.motion.restart(sample)
    this.forecaster.restart()
    this.oriented ||= isOriented(sample)
    this.spin.restart(this.pose.orientation, sample.angularVelocity)
    load(this.pose.velocity, this.motion.numbers, VELOCITY)
  }

  /** Replaces the last sample with another for the same instant. */
  revise(sample: MotionSample): void {
    const { pose } = this
    this.motion.revise(sample)
    this.oriented ||= isOriented(sample)
    if (sample.velocity) copy(pose.velocity, sample.velocity)
    this.spin.restart(pose.orientation, sample.angularVelocity ?? pose.angularVelocity)
  }

  observe(sample: MotionSample, seconds: number): void {
    const { motion, pose } = this
    motion.observe(sample, seconds)
    this.forecaster.observe(seconds)
    this.oriented ||= isOriented(sample)
    if (this.oriented) {
      this.spin.observe(pose.orientation, sample.angularVelocity, seconds)
    }
    const smooth = motion.noisy && !motion.velocityGiven && !this.isSteady()
    if (smooth) this.forecaster.forecast(learnt)
    copy(pose.velocity, smooth ? learnt.velocity : load(scratch, motion.numbers, VELOCITY))
  }

  /** A key state is where motion breaks, so a sudden change right after one is real. */
  noteKey(): void {
    this.motion.expectShock()
  }

  /** Tells how long the last PDU lasted, which is about how far ahead the next should be good. */
  noteLifetime(seconds: number): void {
    const { forecaster } = this
    const wantedS = Math.min(Math.max(seconds, SHORTEST_HORIZON_S), LONGEST_HORIZON_S)
    forecaster.horizonS *= (wantedS / forecaster.horizonS) ** HORIZON_LEARNING_RATE
  }

  /** About how long a forecast made now will stay within a distance. Infinity when nothing says otherwise. */
  lifetimeS(withinM: number): number {
    const { forecaster } = this
    return this.isSteady() ? Infinity : forecaster.horizonS * Math.sqrt(withinM / forecaster.expectedErrorM)
  }

  /** Writes the predictor and the rates for a PDU. With any predictor but `auto`, given rates go as they are. */
  forecast(out: MotionState, predictor: Predictor): void {
    const { motion, pose } = this
    const best = this.choose()
    const auto = predictor === 'auto'
    out.predictor = auto ? best : predictor
    copy(out.angularVelocity, pose.angularVelocity)
    copy(out.velocity, pose.velocity)
    load(out.acceleration, motion.numbers, ACCELERATION)
    if (auto && !motion.velocityGiven) load(out.velocity, motion.numbers, VELOCITY)
    // `hold` stops rotation too.
    if (auto && best === 'hold' && !isZero(out.angularVelocity)) {
      out.predictor = 'first-order'
      copy(out.velocity, ZERO)
    }
    if (best !== 'decaying-acceleration') return
    this.forecaster.forecast(learnt)
    if (auto) copy(out.velocity, learnt.velocity)
    if (auto || !motion.accelerationGiven) copy(out.acceleration, learnt.acceleration)
  }

  isSteady(): boolean {
    return length(load(scratch, this.motion.numbers, ACCELERATION)) < STEADY_ACCELERATION
  }

  private choose(): MotionState['predictor'] {
    if (this.isSteady()) return 'first-order'
    const untried = this.forecaster.expectedErrorM === 0
    return untried && this.motion.accelerationGiven ? 'second-order' : this.forecaster.choose()
  }
}

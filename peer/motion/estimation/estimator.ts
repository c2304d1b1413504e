import type { Vec3 } from '../../../protocol/geometry.js'
import type { MotionState } from '../../../protocol/pdu.js'
import type { MotionSample, Pose, Predictor } from '../../api/motion.js'
import { createMotionState } from '../pose.js'
import { copy, isZero, length, ZERO } from '../vector.js'
import { Forecaster } from './forecaster.js'
import { Kinematics } from './kinematics.js'
import { Spin } from './spin.js'

/** Less acceleration than this, in m/s², is rounding. */
const STEADY_ACCELERATION = 1e-4
const SHORTEST_HORIZON_S = 0.2
const LONGEST_HORIZON_S = 1.5
const HORIZON_LEARNING_RATE = 0.1

const learnt = createMotionState()

/** Fills in the rates that samples leave out, and chooses the predictor and rates for each PDU. */
export class Estimator {
  private readonly motion = new Kinematics()
  private readonly forecaster = new Forecaster(this.motion)
  private readonly spin: Spin

  /** The caller keeps the pose's position and orientation current; its rates are written here. */
  constructor(private readonly pose: Pose) {
    this.spin = new Spin(pose.angularVelocity)
  }

  /** The position in the last sample. */
  get sampled(): Readonly<Vec3> {
    return this.motion.position
  }

  /** Forgets the motion so far, but not its habits. */
  restart(sample: MotionSample): void {
    this.motion.restart(sample)
    this.forecaster.restart()
    this.spin.restart(this.pose.orientation, sample.angularVelocity)
    copy(this.pose.velocity, this.motion.velocity)
  }

  /** Replaces the last sample with another for the same instant. */
  revise(sample: MotionSample): void {
    const { pose } = this
    this.motion.revise(sample)
    if (sample.velocity) copy(pose.velocity, sample.velocity)
    this.spin.restart(pose.orientation, sample.angularVelocity ?? pose.angularVelocity)
  }

  observe(sample: MotionSample, seconds: number): void {
    const { motion, pose } = this
    motion.observe(sample, seconds)
    this.forecaster.observe(seconds)
    if (sample.orientation || sample.angularVelocity || !isZero(pose.angularVelocity)) {
      this.spin.observe(pose.orientation, sample.angularVelocity, seconds)
    }
    const smooth = motion.noisy && !motion.velocityGiven && !this.isSteady()
    if (smooth) this.forecaster.forecast(learnt)
    copy(pose.velocity, smooth ? learnt.velocity : motion.velocity)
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
    copy(out.acceleration, motion.acceleration)
    if (auto && !motion.velocityGiven) copy(out.velocity, motion.velocity)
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
    return length(this.motion.acceleration) < STEADY_ACCELERATION
  }

  private choose(): MotionState['predictor'] {
    if (this.isSteady()) return 'first-order'
    const untried = this.forecaster.expectedErrorM === 0
    return untried && this.motion.accelerationGiven ? 'second-order' : this.forecaster.choose()
  }
}

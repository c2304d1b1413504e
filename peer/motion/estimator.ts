import type { MotionState } from '../../protocol/pdu.js'
import type { MotionSample, Pose, Predictor } from '../api/motion.js'
import { copyQuaternion, createQuaternion, rotationBetween } from './quaternion.js'
import { addScaled, copy, createVector, lerp, scale, subtract, ZERO } from './vector.js'

const SMOOTHING_S = 0.03
const scratch = createVector()

/** Fills in the rates that samples leave out. */
export class Estimator {
  private readonly position = createVector()
  private readonly slope = createVector()
  private readonly acceleration = createVector()
  private readonly orientation = createQuaternion()
  private samples = 0

  constructor(private readonly pose: Pose) {}

  /** Forgets the motion so far. The pose already holds the sample's position and orientation. */
  restart(sample: MotionSample): void {
    const { pose } = this
    copy(this.position, pose.position)
    copyQuaternion(this.orientation, pose.orientation)
    copy(this.slope, copy(pose.velocity, sample.velocity ?? ZERO))
    copy(this.acceleration, sample.acceleration ?? ZERO)
    copy(pose.angularVelocity, sample.angularVelocity ?? ZERO)
    this.samples = sample.velocity ? 1 : 0
  }

  observe(sample: MotionSample, seconds: number): void {
    const { pose } = this
    const slope =
      sample.velocity ?? scale(scratch, subtract(scratch, pose.position, this.position), 1 / seconds)
    scale(pose.velocity, subtract(pose.velocity, slope, this.slope), 1 / seconds)
    if (this.samples++ > 0)
      lerp(this.acceleration, this.acceleration, pose.velocity, seconds / (seconds + SMOOTHING_S))
    if (sample.acceleration) copy(this.acceleration, sample.acceleration)
    copy(this.slope, slope)
    addScaled(pose.velocity, slope, this.acceleration, sample.velocity ? 0 : seconds / 2)
    scale(scratch, rotationBetween(scratch, this.orientation, pose.orientation), 1 / seconds)
    copy(pose.angularVelocity, sample.angularVelocity ?? scratch)
    copy(this.position, pose.position)
    copyQuaternion(this.orientation, pose.orientation)
  }

  /** Writes the predictor and rates for a PDU. */
  forecast(out: MotionState, predictor: Predictor): void {
    out.predictor = predictor === 'auto' ? 'second-order' : predictor
    out.decay = predictor === 'decaying-acceleration' ? 2 : 0
    out.spinDecay = 0
    copy(out.velocity, this.pose.velocity)
    copy(out.acceleration, this.acceleration)
    copy(out.angularVelocity, this.pose.angularVelocity)
  }
}

import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pose } from '../../api/motion.js'
import { correctingAcceleration, type ForceGains, stiffnessAt } from '../../motion/force-law.js'
import { rotationBetween } from '../../motion/quaternion.js'
import {
  add,
  addScaled,
  copy,
  createVector,
  cross,
  length,
  lerp,
  scale,
  subtract,
} from '../../motion/vector.js'
import { leverOf, type RigidBodyLike } from './body.js'

const lever = createVector()
const error = createVector()
const errorRate = createVector()
const targetRate = createVector()
const change = createVector()

/** The force law on one kind of motion, linear or angular. It remembers how the target moved. */
class Servo {
  /** The correction in the last step, per unit of mass. */
  readonly acceleration = createVector()
  private readonly lastRate = createVector()
  private readonly lastMeanRate = createVector()
  private readonly meanRate = createVector()
  /** How much further the target moves than its rate says. */
  pace = 1
  private primed = false

  forget(): void {
    this.primed = false
  }

  /** The rate to move at in this step. `offset` is from where the target will be at the step's end. */
  steer(offset: Vec3, rate: Vec3, rateOfTarget: Vec3, stiffness: number, gain: number, dtS: number): Vec3 {
    lerp(this.meanRate, this.primed ? this.lastRate : rateOfTarget, rateOfTarget, 0.5)
    scale(this.meanRate, this.meanRate, this.pace)
    if (!this.primed) copy(this.lastMeanRate, this.meanRate)
    addScaled(offset, offset, this.meanRate, dtS)
    subtract(errorRate, rate, this.lastMeanRate)
    correctingAcceleration(this.acceleration, offset, errorRate, stiffness, gain, dtS)
    addScaled(errorRate, errorRate, this.acceleration, dtS)

    this.primed = true
    copy(this.lastRate, rateOfTarget)
    copy(this.lastMeanRate, this.meanRate)
    // The target's own acceleration is passed on whole, so the law has only the error to work on.
    return add(errorRate, errorRate, this.meanRate)
  }
}

/** Pulls a body's centre of mass and its orientation toward a moving target. */
export class Pull {
  private readonly linear = new Servo()
  private readonly angular = new Servo()

  constructor(
    private readonly body: RigidBodyLike,
    private readonly metre: number,
  ) {}

  /** Call when the target has jumped, or steps were skipped. */
  forget(): void {
    this.linear.forget()
    this.angular.forget()
  }

  /** Pulls for one step toward the pose wanted at its end, and writes the correcting force. */
  apply(
    force: Vec3,
    own: Readonly<Pose>,
    target: Readonly<Pose>,
    gains: Readonly<ForceGains>,
    dtS: number,
    pace: number,
  ): void {
    const { body } = this
    this.linear.pace = pace
    const velocity = body.linvel()
    const stiffness = stiffnessAt(gains, length(velocity) / this.metre)

    add(error, own.position, leverOf(lever, body, own.orientation))
    subtract(error, error, target.position)
    subtract(error, error, leverOf(lever, body, target.orientation))
    add(targetRate, target.velocity, cross(targetRate, target.angularVelocity, lever))
    // Damping has acted on the owner's body already, so what it took from this one is given back.
    const undamped = scale(change, velocity, 1 + body.linearDamping() * dtS)
    const wanted = this.linear.steer(error, undamped, targetRate, stiffness, gains.velocityGain, dtS)
    subtract(change, wanted, velocity)
    body.applyImpulse(scale(change, change, body.mass()), false)
    scale(force, this.linear.acceleration, body.mass())

    rotationBetween(error, target.orientation, own.orientation)
    const spin = scale(change, own.angularVelocity, 1 + body.angularDamping() * dtS)
    // The same as a torque impulse through the inertia tensor, without the round trip.
    body.setAngvel(
      this.angular.steer(error, spin, target.angularVelocity, stiffness, gains.velocityGain, dtS),
      false,
    )
  }
}

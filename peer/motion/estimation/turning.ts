// A body's rotation, learnt as its position is. The angles that it has turned through about its own axes stand in for
// the position, since rolling, pitching and yawing each have habits of their own.
import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { load, store, VELOCITY } from '../packed.js'
import { createMotionState } from '../pose.js'
import { rotate, unrotate } from '../quaternion.js'
import { addScaled, createVector, cross, scale, subtract, ZERO } from '../vector.js'
import { Forecaster, type Subject } from './forecaster.js'
import { HISTORY, Kinematics } from './kinematics.js'
import { CUES, rateOfTurn, takeSnapshot, toPathAxes } from './snapshot.js'

/** In what passes for a shock or for nothing, so many radians are like a metre. */
const RADIANS_PER_METRE = 5
/** A PDU has one angular velocity. The best is what the learnt rates lead to at this share of the horizon. */
const MEAN_SHARE = 0.3
/** Cues are multiplied by these, which makes them about as large as the accelerations beside them. */
const RATE_TO_ACCELERATION = 3
const JERK_TO_ACCELERATION = 0.3
const GRAVITY = 9.8
/** Where the history has the acceleration over the last 40 ms or so. */
const RECENT = HISTORY + 3 * 2

const spin = createVector()
const velocity = createVector()
const acceleration = createVector()
const cue = createVector()
const learnt = createMotionState()

export class Turning implements Subject {
  readonly motion = new Kinematics(RADIANS_PER_METRE)
  readonly cueCount = 2
  private readonly forecaster = new Forecaster(this)
  private readonly sample = { position: createVector() }

  /** `orientation` is the entity's own, and is kept current by the caller. */
  constructor(
    private readonly path: Kinematics,
    private readonly orientation: Readonly<Quat>,
  ) {}

  restart(): void {
    this.motion.restart(this.sample)
    this.forecaster.restart()
  }

  /** `rate` is the angular velocity since the last sample, about world axes. */
  observe(rate: Readonly<Vec3>, seconds: number, horizonS: number): void {
    const { position } = this.sample
    addScaled(position, position, unrotate(spin, rate, this.orientation), seconds)
    this.motion.observe(this.sample, seconds)
    this.forecaster.horizonS = horizonS
    this.forecaster.observe(seconds)
  }

  /** Replaces an angular velocity with the learnt one, unless the true one has predicted better of late. */
  forecast(angularVelocity: Vec3): void {
    const { forecaster } = this
    if (forecaster.expectedErrorM === 0 || !this.motion.settled) return
    if (forecaster.choose() !== 'decaying-acceleration') return
    forecaster.forecast(learnt)
    addScaled(spin, learnt.velocity, learnt.acceleration, MEAN_SHARE * forecaster.horizonS)
    rotate(angularVelocity, spin, this.orientation)
  }

  /** Its cues: a spin tends to die away, and a body to turn as fast as its path does. */
  describe(numbers: Float64Array, offset: number): void {
    takeSnapshot(numbers, offset, this.motion, ZERO)
    load(spin, this.motion.numbers, VELOCITY)
    store(numbers, offset + CUES, scale(cue, spin, RATE_TO_ACCELERATION))
    rateOfTurn(
      cue,
      load(velocity, this.path.numbers, VELOCITY),
      load(acceleration, this.path.numbers, HISTORY),
    )
    subtract(cue, unrotate(cue, cue, this.orientation), spin)
    store(numbers, offset + CUES + 3, scale(cue, cue, RATE_TO_ACCELERATION))
  }

  /** Two cues for a snapshot of the path, from `at` on: a car goes where it points, and a drone where it leans. */
  describeForPath(numbers: Float64Array, offset: number, at: number): void {
    const { path } = this
    rotate(spin, load(spin, this.motion.numbers, VELOCITY), this.orientation)
    load(acceleration, path.numbers, RECENT)
    subtract(cue, cross(cue, spin, load(velocity, path.numbers, VELOCITY)), acceleration)
    store(numbers, at, toPathAxes(cue, numbers, offset))
    // Thrust and lift are fixed to the body, and carry its weight too.
    acceleration.y += GRAVITY * path.metre
    scale(cue, cross(cue, spin, acceleration), JERK_TO_ACCELERATION)
    store(numbers, at + 3, toPathAxes(cue, numbers, offset))
  }
}

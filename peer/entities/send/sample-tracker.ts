import type { Vec3 } from '../../../protocol/geometry.js'
import type { MotionState } from '../../../protocol/pdu.js'
import type { MotionSample, Pose } from '../../api/motion.js'
import { Estimator } from '../../motion/estimation/estimator.js'
import { SampleTimer } from '../../motion/estimation/sample-timer.js'
import {
  angleBetween,
  copyQuaternion,
  createQuaternion,
  normalize,
  quaternionEquals,
} from '../../motion/quaternion.js'
import { predict } from '../../motion/shadow.js'
import {
  addScaled,
  copy,
  createVector,
  distance,
  equals,
  isZero,
  length,
  lerp,
  scale,
  subtract,
  ZERO,
} from '../../motion/vector.js'

/** An entity is at rest after this many of its usual intervals without a move, within these bounds. */
const REST_INTERVALS = 3
const LEAST_REST_MS = 250
const UNKNOWN_INTERVAL_REST_MS = 1000
/** An unchanged sample is stale, not a stop, until this many of the usual intervals between changes have passed. */
const STALE_INTERVALS = 1.75
/** Samples that repeat and move on within this time come from a simulation slower than its reader. */
const LONGEST_STUTTER_MS = 250
const STUTTER_MEMORY_MS = 2000
/** Samples closer together than this say nothing about rates. */
const LEAST_STEP_MS = 0.5
/** No motion changes its speed by this much, plus twice what it was, from one sample to the next. */
const JUMP_SPEED = 50
const LEAST_JUMP_M = 0.5
/** Staying within these of one pose is being still. */
const STILL_M = 0.002
const STILL_RAD = 0.003

const displacement = createVector()
const meanVelocity = createVector()
const scratch = createVector()
const orientation = createQuaternion()

/** What an owner knows of its entity's true motion, pieced together from `move` calls. Times are local. */
export class SampleTracker {
  /** When `pose` was true. */
  timeMs = 0
  /** Since when the pose has hardly changed. */
  stillSinceMs = 0
  /** True once it is no longer moved, until it is moved again. */
  resting = false
  readonly estimator: Estimator
  private readonly timer: SampleTimer
  /** The time that came with the last sample, and whether the timer had to find a better one. */
  private givenMs = 0
  private wasTimed = false
  private movedMs = 0
  private moveIntervalMs = 0
  private changedMs = 0
  private changeIntervalMs = 0
  private repeated = false
  private stutteredMs = -Infinity
  /** The velocity that would explain the last sample, if that was taken for a jump. */
  private jumpVelocity: Vec3 | undefined
  private readonly stillPosition = createVector()
  private readonly stillOrientation = createQuaternion()

  constructor(
    readonly pose: Pose,
    first: MotionSample,
    localMs: number,
  ) {
    this.estimator = new Estimator(pose)
    this.timer = new SampleTimer(localMs)
    this.place(first, localMs, localMs)
  }

  /** When it counts as no longer moved. */
  get abandonedAtMs(): number {
    if (this.moveIntervalMs === 0) return this.movedMs + UNKNOWN_INTERVAL_REST_MS
    return this.movedMs + Math.max(REST_INTERVALS * this.moveIntervalMs, LEAST_REST_MS)
  }

  /** The usual time between moves. Zero while unknown. */
  get intervalMs(): number {
    return this.moveIntervalMs
  }

  /** Whether the last sample's time was taken as it came. */
  get isTimeExact(): boolean {
    return !this.wasTimed
  }

  /** Starts afresh from a sample. */
  place(sample: MotionSample, localMs: number, callMs: number): void {
    this.adopt(sample)
    this.estimator.restart(sample)
    this.wasTimed = false
    this.timeMs = this.givenMs = this.stillSinceMs = this.changedMs = localMs
    this.movedMs = callMs
    this.resting = this.repeated = false
  }

  /** Takes in a sample, and says whether it was a `stale` repeat, a `move`, or a `jump` that no motion explains. */
  observe(
    sample: MotionSample,
    localMs: number,
    exactTime: boolean,
    callMs: number,
  ): 'stale' | 'move' | 'jump' {
    const { pose } = this
    if (this.resting) return this.wake(sample, localMs, callMs)
    this.moveIntervalMs = usual(this.moveIntervalMs, callMs - this.movedMs)
    this.movedMs = Math.max(this.movedMs, callMs)
    const changed = this.differs(sample)
    if (changed) this.noteChange(localMs)
    const trusted = exactTime && localMs - this.stutteredMs > STUTTER_MEMORY_MS
    if (!changed && this.isStale(sample, localMs, trusted)) return 'stale'

    subtract(displacement, sample.position, this.estimator.lastPosition)
    lerp(meanVelocity, pose.velocity, sample.velocity ?? pose.velocity, 0.5)
    const isTimed = !trusted && changed
    const stepMs = isTimed ? this.findTime(sample, localMs) : localMs - this.givenMs
    this.wasTimed = isTimed
    this.givenMs = localMs

    if (this.isJump(sample, Math.max(stepMs, LEAST_STEP_MS) / 1000)) {
      this.place(sample, localMs, callMs)
      return 'jump'
    }
    this.adopt(sample)
    this.timeMs = isTimed ? this.timer.timeMs : localMs
    if (stepMs >= LEAST_STEP_MS) this.estimator.observe(sample, stepMs / 1000)
    else this.estimator.revise(sample)
    this.watchStillness(localMs)
    return 'move'
  }

  /** Stops where it was last put. */
  rest(): void {
    this.resting = true
    this.estimator.restart({ position: this.pose.position, velocity: ZERO })
  }

  /** Follows a prediction, for want of samples. */
  coast(state: Readonly<MotionState>, roomMs: number, localMs: number): void {
    predict(state, roomMs, this.pose)
    this.timeMs = this.stillSinceMs = localMs
  }

  /** Nothing tells when in a pause the motion began, so the first sample after one gives no rates. */
  private wake(sample: MotionSample, localMs: number, callMs: number): 'move' | 'jump' {
    const pauseMs = callMs - this.movedMs
    const stepMs = Math.min(pauseMs, Math.max(this.moveIntervalMs, LEAST_REST_MS))
    subtract(displacement, sample.position, this.estimator.lastPosition)
    copy(meanVelocity, sample.velocity ?? ZERO)
    const outcome = this.isJump(sample, stepMs / 1000) ? 'jump' : 'move'
    this.moveIntervalMs = usual(
      this.moveIntervalMs,
      this.moveIntervalMs > 0 ? pauseMs : UNKNOWN_INTERVAL_REST_MS,
    )
    this.place(sample, localMs, callMs)
    return outcome
  }

  /** Has the timer work out when a sample was true, and returns the time since the one before. */
  private findTime(sample: MotionSample, localMs: number): number {
    const { timer } = this
    if (!this.wasTimed) timer.restart(this.givenMs)
    if (sample.velocity) timer.byVelocity(localMs, displacement, meanVelocity)
    else timer.byGrid(localMs, displacement)
    return timer.stepMs
  }

  private adopt(sample: MotionSample): void {
    copy(this.pose.position, sample.position)
    if (sample.orientation) normalize(this.pose.orientation, sample.orientation)
  }

  private differs(sample: MotionSample): boolean {
    const { pose } = this
    if (!equals(sample.position, this.estimator.lastPosition)) return true
    if (sample.velocity && !equals(sample.velocity, pose.velocity)) return true
    if (sample.angularVelocity && !equals(sample.angularVelocity, pose.angularVelocity)) return true
    if (!sample.orientation) return false
    return !quaternionEquals(normalize(orientation, sample.orientation), pose.orientation)
  }

  private noteChange(localMs: number): void {
    const intervalMs = localMs - this.changedMs
    if (intervalMs < LONGEST_STUTTER_MS) {
      this.changeIntervalMs = usual(this.changeIntervalMs, intervalMs)
      if (this.repeated) this.stutteredMs = localMs
    }
    this.changedMs = localMs
    this.repeated = false
  }

  private isStale(sample: MotionSample, localMs: number, trusted: boolean): boolean {
    const sinceMs = localMs - this.changedMs
    if (sinceMs < LEAST_STEP_MS) return true
    this.repeated = true
    const claimsToMove = sample.velocity !== undefined && !isZero(sample.velocity)
    if (trusted && !claimsToMove) return false
    return sinceMs < (this.changeIntervalMs * STALE_INTERVALS || LONGEST_STUTTER_MS)
  }

  private isJump(sample: MotionSample, seconds: number): boolean {
    const surpriseM = length(addScaled(scratch, displacement, meanVelocity, -seconds))
    if (surpriseM < LEAST_JUMP_M || surpriseM < this.greatestSpeedChange(sample) * seconds) {
      this.jumpVelocity = undefined
      return false
    }
    // Two like jumps in a row are something very fast.
    const goesOn =
      length(addScaled(scratch, displacement, this.jumpVelocity ?? ZERO, -seconds)) < surpriseM / 2
    this.jumpVelocity = scale(createVector(), displacement, 1 / seconds)
    return !goesOn
  }

  private greatestSpeedChange(sample: MotionSample): number {
    return JUMP_SPEED + 2 * Math.max(length(this.pose.velocity), length(sample.velocity ?? ZERO))
  }

  private watchStillness(localMs: number): void {
    const { pose } = this
    if (
      distance(pose.position, this.stillPosition) < STILL_M &&
      (!this.estimator.oriented || angleBetween(pose.orientation, this.stillOrientation) < STILL_RAD)
    ) {
      return
    }
    copy(this.stillPosition, pose.position)
    if (this.estimator.oriented) copyQuaternion(this.stillOrientation, pose.orientation)
    this.stillSinceMs = localMs
  }
}

/** A running mean of intervals that one long pause cannot drag far. Zero means unknown. */
function usual(meanMs: number, intervalMs: number): number {
  if (intervalMs < LEAST_STEP_MS) return meanMs
  return meanMs === 0 ? intervalMs : meanMs + (Math.min(intervalMs, 4 * meanMs) - meanMs) / 4
}

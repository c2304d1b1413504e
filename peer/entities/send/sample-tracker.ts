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
  dot,
  equals,
  isZero,
  length,
  lerp,
  scale,
  subtract,
  ZERO,
} from '../../motion/vector.js'
import { PRESETS, type SettingsInForce } from '../settings.js'

/** An entity is at rest after this many of its usual intervals without a move, within these bounds. */
const REST_INTERVALS = 3
const LEAST_REST_MS = 250
/** What stops dead has stopped after this long, however evenly its moves come. */
const LONGEST_DEAD_STOP_MS = 600
const LEAST_DEAD_STOP_MS = 50
const UNKNOWN_INTERVAL_REST_MS = 1000
const UNKNOWN_FEED_REST_MS = 30_000
const PATIENCE = 1.1
const PATIENCE_MS = 30
/** One that was braking to a halt when its moves ended is at rest sooner: a late frame would look much the same. */
const STOPPING_INTERVALS = 1.6
/** Moves further apart than this are events, such as key presses, unless they keep time to within this factor. */
const EVENT_INTERVAL_MS = 100
const STEADY_INTERVAL_FACTOR = 1.5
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
const TWO_FRAMES_S = 1 / 30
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
  /** Undefined until a sample comes without an exact time. */
  private timer: SampleTimer | undefined
  /** The time that came with the last sample, and whether the timer had to find a better one. */
  private givenMs = 0
  private wasTimed = false
  private movedMs = 0
  private moveIntervalMs = 0
  /** The longest of the recent intervals. */
  private slowIntervalMs = 0
  private changedMs = 0
  private changeIntervalMs = 0
  private repeated = false
  /** It has lost most of its speed since the sample before. */
  isStopping = false
  /** The velocity that keeps being passed with a position that does not change. */
  private pausedVelocity: Vec3 | undefined
  private lastStepMs = 0
  private stutteredMs = -Infinity
  /** The velocity that would explain the last sample, if that was taken for a jump. */
  private jumpVelocity: Vec3 | undefined
  private readonly stillPosition = createVector()
  private readonly stillOrientation = createQuaternion()

  constructor(
    readonly pose: Pose,
    private readonly settings: Readonly<SettingsInForce>,
    first: MotionSample,
    localMs: number,
  ) {
    this.estimator = new Estimator(pose, settings.metre)
    this.place(first, localMs, localMs)
  }

  /** When it counts as no longer moved. */
  get abandonedAtMs(): number {
    const { preset } = this.settings
    const { moveIntervalMs, movedMs } = this
    // What is drawn in the past must be known to have stopped by the time that the stop is drawn.
    const { stopsDead } = PRESETS[preset]
    const waitMs = stopsDead ? Math.max(this.settings.waitMs, LEAST_DEAD_STOP_MS) : 0
    if (moveIntervalMs === 0)
      return movedMs + (preset === 'feed' ? UNKNOWN_FEED_REST_MS : waitMs || UNKNOWN_INTERVAL_REST_MS)
    if (preset === 'feed') return movedMs + this.patienceMs
    const restMs = this.isStopping
      ? STOPPING_INTERVALS * moveIntervalMs
      : Math.max(REST_INTERVALS * moveIntervalMs, waitMs || LEAST_REST_MS)
    return movedMs + (stopsDead ? Math.min(restMs, LONGEST_DEAD_STOP_MS) : restMs)
  }

  /** The usual time between moves. Zero while unknown. */
  get intervalMs(): number {
    return this.moveIntervalMs
  }

  /** Whether the last sample's time was taken as it came. */
  get isTimeExact(): boolean {
    return !this.wasTimed
  }

  /** How long after one fix of a feed the next has surely come, unless the feed has stopped. */
  get patienceMs(): number {
    return PATIENCE * this.slowIntervalMs + PATIENCE_MS
  }

  /** Starts afresh from a sample. */
  place(sample: MotionSample, localMs: number, callMs: number): void {
    this.adopt(sample)
    this.estimator.restart(sample)
    this.wasTimed = false
    this.timeMs = this.givenMs = this.stillSinceMs = this.changedMs = localMs
    this.movedMs = callMs
    this.resting = this.repeated = this.isStopping = false
  }

  /**
   * Takes in a sample, and says whether it was a `stale` repeat, a `move`, or a `jump` that no motion explains.
   * `clockMs` is given if `localMs` is only the frame's time: it is what the clock read as the frame's samples began.
   */
  observe(
    given: MotionSample,
    localMs: number,
    clockMs: number | undefined,
    callMs: number,
  ): 'stale' | 'move' | 'jump' {
    const { pose } = this
    let sample = this.isStillPaused(given) ? atRest(given) : given
    if (this.settings.preset === 'feed') this.noteFix(callMs - this.movedMs)
    if (this.resting) return this.wake(sample, localMs, callMs)
    this.moveIntervalMs = usual(this.moveIntervalMs, callMs - this.movedMs)
    this.movedMs = Math.max(this.movedMs, callMs)
    const changed = this.differs(sample)
    if (changed) this.noteChange(localMs)
    const trusted = clockMs === undefined && localMs - this.stutteredMs > STUTTER_MEMORY_MS
    if (!changed && this.isStale(sample, localMs, trusted)) return 'stale'
    if (!changed && sample.velocity && !isZero(sample.velocity)) {
      // The game is paused, or the entity is pushing against a wall. Its position is to be believed.
      this.pausedVelocity = createVector(sample.velocity)
      sample = atRest(sample)
    }

    subtract(displacement, sample.position, this.estimator.lastPosition)
    lerp(meanVelocity, pose.velocity, sample.velocity ?? pose.velocity, 0.5)
    const isTimed = !trusted && changed
    const stepMs = isTimed ? this.findTime(sample, localMs, clockMs ?? localMs) : localMs - this.givenMs
    this.wasTimed = isTimed
    this.givenMs = localMs

    if (this.isJump(sample, Math.max(stepMs, LEAST_STEP_MS) / 1000)) {
      this.place(sample, localMs, callMs)
      return 'jump'
    }
    if (changed && this.isEvent(sample, stepMs)) {
      this.place(sample, localMs, callMs)
      return 'move'
    }
    const speedBefore = length(pose.velocity)
    this.adopt(sample)
    this.timeMs = (isTimed ? this.timer?.timeMs : undefined) ?? localMs
    if (stepMs >= LEAST_STEP_MS) this.estimator.observe(sample, stepMs / 1000)
    else this.estimator.revise(sample)
    this.isStopping =
      length(pose.velocity) < speedBefore / 2 || (this.isStopping && dot(pose.velocity, displacement) < 0)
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
    // A feed may have gone on moving unreported. Anything else set off in the last interval.
    const isFeed = this.settings.preset === 'feed'
    const stepMs = isFeed ? pauseMs : Math.min(pauseMs, Math.max(this.moveIntervalMs, LEAST_REST_MS))
    this.lastStepMs = pauseMs
    subtract(displacement, sample.position, this.estimator.lastPosition)
    copy(meanVelocity, sample.velocity ?? ZERO)
    const outcome = this.isJump(sample, stepMs / 1000) ? 'jump' : 'move'
    this.moveIntervalMs = usual(
      this.moveIntervalMs,
      this.moveIntervalMs > 0 || isFeed ? pauseMs : UNKNOWN_INTERVAL_REST_MS,
    )
    this.place(sample, localMs, callMs)
    return outcome
  }

  /** Has the timer work out when a sample was true, and returns the time since the one before. */
  private findTime(sample: MotionSample, localMs: number, clockMs: number): number {
    this.timer ??= new SampleTimer(this.settings.metre)
    const { timer } = this
    if (!this.wasTimed) timer.restart(this.givenMs)
    if (sample.velocity) timer.byVelocity(localMs, displacement, meanVelocity)
    else timer.byDistance(localMs, clockMs, displacement)
    return timer.stepMs
  }

  /** One gap in a feed doubles the longest interval at most. */
  private noteFix(intervalMs: number): void {
    const slowMs = this.slowIntervalMs
    if (intervalMs < LEAST_STEP_MS) return
    this.slowIntervalMs =
      slowMs === 0
        ? intervalMs
        : Math.max(Math.min(intervalMs, 2 * slowMs), slowMs + (Math.min(intervalMs, slowMs) - slowMs) / 8)
  }

  private isStillPaused({ position, velocity }: MotionSample): boolean {
    const { pausedVelocity } = this
    if (!pausedVelocity) return false
    if (velocity && equals(velocity, pausedVelocity) && equals(position, this.pose.position)) return true
    this.pausedVelocity = undefined
    return false
  }

  /** The distance between two events says nothing of how the entity goes on. */
  private isEvent(sample: MotionSample, stepMs: number): boolean {
    const { lastStepMs } = this
    this.lastStepMs = stepMs
    if (sample.velocity || stepMs < EVENT_INTERVAL_MS || this.settings.preset === 'feed') return false
    // Among frames, it is one that came late.
    if (lastStepMs > 0 && this.moveIntervalMs < EVENT_INTERVAL_MS / 2) return false
    return !(stepMs < lastStepMs * STEADY_INTERVAL_FACTOR && lastStepMs < stepMs * STEADY_INTERVAL_FACTOR)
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
    const { metre, preset } = this.settings
    // A pointer goes wherever the hand puts it, and a feed's fixes are too far apart to tell.
    if (preset === 'pointer' || (preset === 'feed' && this.moveIntervalMs === 0)) return false
    const surpriseM = length(addScaled(scratch, displacement, meanVelocity, -seconds))
    // A missile's impact may be stamped with the frame in which it was foreseen, so no step within two frames' travel is a jump.
    const leastM = Math.max(LEAST_JUMP_M * metre, length(meanVelocity) * TWO_FRAMES_S)
    if (surpriseM < leastM || surpriseM < this.greatestSpeedChange(sample) * seconds) {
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
    return (
      JUMP_SPEED * this.settings.metre +
      2 * Math.max(length(this.pose.velocity), length(sample.velocity ?? ZERO))
    )
  }

  private watchStillness(localMs: number): void {
    const { pose } = this
    if (
      distance(pose.position, this.stillPosition) < STILL_M * this.settings.metre &&
      (!this.estimator.oriented || angleBetween(pose.orientation, this.stillOrientation) < STILL_RAD)
    ) {
      return
    }
    copy(this.stillPosition, pose.position)
    if (this.estimator.oriented) copyQuaternion(this.stillOrientation, pose.orientation)
    this.stillSinceMs = localMs
  }
}

function atRest({ position, orientation, timeMs }: MotionSample): MotionSample {
  return { position, orientation, timeMs, velocity: ZERO, angularVelocity: orientation && ZERO }
}

/** A running mean of intervals that one long pause cannot drag far. Zero means unknown. */
function usual(meanMs: number, intervalMs: number): number {
  if (intervalMs < LEAST_STEP_MS) return meanMs
  return meanMs === 0 ? intervalMs : meanMs + (Math.min(intervalMs, 4 * meanMs) - meanMs) / 4
}

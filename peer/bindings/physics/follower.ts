import type { Vec3 } from '../../../protocol/geometry.js'
import { type Check, checkProperties, numberCheck, positive } from '../../api/check.js'
import { ReckonError } from '../../api/error.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { type ForceGains, requireStable, resolveGains } from '../../motion/force-law.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween } from '../../motion/quaternion.js'
import { copy, createVector, distance, length, ZERO } from '../../motion/vector.js'
import { checkBodyAndEntity, placeBody, type RigidBodyLike, readPose, rewind } from './body.js'
import { Pace } from './pace.js'
import { Pull } from './pull.js'
import { OVERLAP_GAP_M, SleepSync } from './sleep-sync.js'
import { Stall } from './stall.js'
import { checkStep, StepClock } from './step-clock.js'

/** What `followWithForces` takes. */
export interface FollowOptions extends Partial<ForceGains> {
  /** A body that gets no closer to its replica for this long is placed there. Default 1000. */
  stuckMs?: number
  /** A body that is further than this from its replica is placed there at once. Default 10 m. */
  maxGap?: number
}

const checkGain = numberCheck('a positive number', (value) => value > 0)

export const FOLLOW_CHECKS: Readonly<Record<keyof FollowOptions, Check>> = {
  positionGain: checkGain,
  velocityGain: checkGain,
  speedCap: positive('metres a second'),
  stuckMs: positive('milliseconds'),
  maxGap: positive('metres'),
}

/** Keeps a dynamic body on its replica. The body has no weight meanwhile: the replica's motion includes it. */
export interface Follower {
  /** The correcting force in the last step, in newtons. */
  readonly force: Readonly<Vec3>
  /** How many times the body was placed rather than pushed. */
  readonly placements: number
  /**
   * Call it before each `world.step()`. A frame's last step is taken to end now: physics catches up with time
   * that has passed. If yours runs ahead of the clock, pass `timeMs`, the step's end on the scale of
   * `performance.now()`, or the body trails by its speed × `dtS`. Does nothing while this node owns the
   * entity, or once it is gone.
   */
  step(dtS: number, timeMs?: number): void
  /** Changes the given options. `undefined` goes back to the default. */
  configure(options: FollowOptions): void
  /** Gives the body its weight back, until the next `step`. */
  release(): void
}

/** Pushes a body along its replica's spline, in position and orientation, so that it still collides. */
export function followWithForces(
  body: RigidBodyLike,
  replica: AnyEntity,
  options: FollowOptions = {},
): Follower {
  return new BodyFollower(body, replica, 'forces', options)
}

/**
 * Puts a body on its replica's shadow in every step: nothing holds it back, and it jumps at each PDU. Draw
 * the replica, which is smooth, and not the body.
 */
export function followBySnapping(body: RigidBodyLike, replica: AnyEntity): Follower {
  return new BodyFollower(body, replica, 'snapping', {})
}

/** Gaps are in metres, and an angle counts as the arc that it makes at this radius. */
const NOMINAL_RADIUS_M = 1
/** A moving body within this gap is not stuck. */
const FOLLOWING_GAP_M = 0.1
/** Closing a gap further than this is no longer progress. */
const LEAST_GAP_M = 0.002
/** How far a falling replica may pass through the ground before word of the landing turns it round. */
const OVERSHOOT_M = 0.5
const RESTING_RATE = 1e-3
/** A heartbeat may shift a resting replica by a rounding step, which should wake nothing. */
const WAKING_RATE = 0.2

const own = createPose()
const start = createPose()

class BodyFollower implements Follower {
  readonly force = createVector()
  placements = 0
  private options: FollowOptions = {}
  private gains = resolveGains()
  private readonly clock: StepClock
  /** One metre in the room's units. Gaps and gains are worked out in metres. */
  private readonly metre: number
  private readonly pace: Pace
  private readonly pull: Pull
  private readonly sleepSync: SleepSync
  private readonly stall = new Stall()
  private readonly target = createPose()
  /** The body's own gravity scale, while it is followed. */
  private weight: number | undefined
  private teleports = 0

  constructor(
    private readonly body: RigidBodyLike,
    private readonly entity: AnyEntity,
    private readonly method: 'forces' | 'snapping',
    options: FollowOptions,
  ) {
    checkBodyAndEntity(body, entity)
    if (!body.isDynamic()) {
      throw new ReckonError('invalid-argument', 'only a dynamic body can follow: use RigidBodyDesc.dynamic()')
    }
    this.metre = entity.room.unitsPerMetre
    this.pace = new Pace(this.metre)
    this.clock = new StepClock(entity.room.localTime())
    this.pull = new Pull(body, this.metre)
    this.sleepSync = new SleepSync(body, this.metre)
    this.teleports = entity.teleports
    this.configure(options)
  }

  configure(changes: FollowOptions): void {
    checkProperties('the options', changes, FOLLOW_CHECKS)
    const options = { ...this.options, ...changes }
    const { speedCap } = options
    this.gains = resolveGains({ ...options, speedCap: speedCap && speedCap / this.metre })
    this.options = options
  }

  step(dtS: number, timeMs?: number): void {
    checkStep('dtS', dtS)
    const { body, entity, target } = this
    if (dtS === 0 || !body.isValid()) return
    if (this.method === 'forces') requireStable(this.gains, dtS)
    // The clock runs while the body does not follow, too, so that it is right at a change of owner.
    const endMs = timeMs ?? this.clock.advance(dtS, entity.room.localTime())
    if (entity.isMine || !entity.present) return void this.release()

    this.takeWeight()
    if (this.method === 'forces') entity.poseAt(endMs, target)
    else entity.shadowAt(endMs, target)
    rewind(start, target, dtS)
    readPose(own, body)
    copy(this.force, ZERO)

    this.correct(gapBetween(own, start, this.metre), dtS, endMs)
    this.teleports = entity.teleports
  }

  release(): void {
    if (this.weight !== undefined && this.body.isValid()) {
      this.body.setGravityScale(this.weight, false)
      this.body.wakeUp()
    }
    this.weight = undefined
    this.teleports = this.entity.teleports
    copy(this.force, ZERO)
  }

  private takeWeight(): void {
    if (this.weight !== undefined) return
    this.weight = this.body.gravityScale()
    this.body.setGravityScale(0, false)
    this.pull.forget()
    this.stall.reset()
    this.sleepSync.reset()
  }

  private correct(gapM: number, dtS: number, endMs: number): void {
    const { body, target, sleepSync, stall } = this
    const rate = length(target.velocity) / this.metre + length(target.angularVelocity)
    const resting = rate < (body.isSleeping() ? WAKING_RATE : RESTING_RATE)
    const pace = this.pace.measure(target, endMs)
    stall.observe(Math.max(gapM, LEAST_GAP_M), dtS)
    if (!resting) sleepSync.reset()
    if (!resting && gapM < FOLLOWING_GAP_M) stall.reset()
    const maySleep = resting && sleepSync.allows(gapM)

    if (maySleep && body.isSleeping()) stall.reset()
    if (
      (resting && sleepSync.step(target, gapM, stall.durationMs, endMs)) ||
      (maySleep && body.isSleeping())
    ) {
      this.pull.forget()
    } else if (!maySleep && this.mustPlace(gapM, resting)) {
      if (!resting) this.keepAboveGround(endMs)
      placeBody(body, start)
      this.placements += 1
      this.pull.forget()
      stall.reset()
    } else {
      if (!maySleep) body.wakeUp()
      this.pull.apply(this.force, own, target, this.gains, dtS, pace)
    }
  }

  private mustPlace(gapM: number, resting: boolean): boolean {
    const { stuckMs = 1000, maxGap = 10 * this.metre } = this.options
    if (this.teleports !== this.entity.teleports || gapM > maxGap / this.metre) return true
    if (resting && gapM < OVERLAP_GAP_M) return false
    return this.method === 'snapping' || this.stall.durationMs > stuckMs
  }

  /** A stuck body is not placed a little lower, where the ground may be. The pull takes it down if it is not. */
  private keepAboveGround(endMs: number): void {
    if (this.method === 'snapping' || this.teleports !== this.entity.teleports) return
    const dropM = (own.position.y - start.position.y) / this.metre
    // After a longer fall the replica may still be coming back up, to where the last PDU has it.
    const leastY = dropM > 0 && dropM < OVERSHOOT_M ? own.position.y : this.entity.shadowAt(endMs).position.y
    start.position.y = Math.max(start.position.y, leastY)
  }
}

function gapBetween(a: Readonly<Pose>, b: Readonly<Pose>, metre: number): number {
  return Math.max(
    distance(a.position, b.position) / metre,
    NOMINAL_RADIUS_M * angleBetween(a.orientation, b.orientation),
  )
}

import type { Vec3 } from '../../../protocol/geometry.js'
import { ReckonError } from '../../api/error.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { type ForceGains, requireStable, resolveGains } from '../../motion/force-law.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween, turn } from '../../motion/quaternion.js'
import { addScaled, copy, createVector, distance, length, ZERO } from '../../motion/vector.js'
import { placeBody, type RigidBodyLike, readPose } from './body.js'
import { Pull } from './pull.js'
import { requireStep, StepClock } from './step-clock.js'

/** What `followWithForces` takes. */
export interface FollowOptions extends Partial<ForceGains> {
  /** A body that gets no closer to its replica for this long is placed there. Default 1000. */
  stuckMs?: number
  /** A body that is further than this from its replica is placed there at once, in metres. Default 10. */
  maxGap?: number
}

/** Keeps a dynamic body on its replica. The body has no weight meanwhile: the replica's motion includes it. */
export interface Follower {
  /** The correcting force in the last step, in newtons. */
  readonly force: Readonly<Vec3>
  /** How many times the body was placed rather than pushed. */
  readonly placements: number
  /**
   * Call it before each `world.step()`. `timeMs` is when that step ends, on the scale of `performance.now()`;
   * by default it is worked out. Does nothing while this node owns the entity, or once it is gone.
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

/** Gaps are in metres, and a radian counts as this many. */
const METRES_PER_RADIAN = 0.5
/** A moving body within this gap is not stuck. */
const FOLLOWING_GAP_M = 0.1
/** A resting body within this gap is left to fall asleep. */
const RESTING_GAP_M = 0.002
/** A settled body that its neighbours nudge by less than this is left alone. */
const NUDGE_M = 0.01
/** A body is getting closer when its gap falls to this share of the least so far. */
const PROGRESS_SHARE = 0.95
const RESTING_RATE = 1e-3

const own = createPose()
const start = createPose()

class BodyFollower implements Follower {
  readonly force = createVector()
  placements = 0
  private options: FollowOptions = {}
  private gains = resolveGains()
  private readonly clock = new StepClock()
  private readonly pull: Pull
  private readonly target = createPose()
  /** The body's own gravity scale, while it is followed. */
  private weight: number | undefined
  private teleports = 0
  private leastGapM = Number.POSITIVE_INFINITY
  private stalledMs = 0
  private settled = false

  constructor(
    private readonly body: RigidBodyLike,
    private readonly entity: AnyEntity,
    private readonly method: 'forces' | 'snapping',
    options: FollowOptions,
  ) {
    if (!body.isDynamic()) {
      throw new ReckonError('invalid-argument', 'only a dynamic body can follow: use RigidBodyDesc.dynamic()')
    }
    this.pull = new Pull(body)
    this.teleports = entity.teleports
    this.configure(options)
  }

  configure(changes: FollowOptions): void {
    const options = { ...this.options, ...changes }
    for (const name of ['stuckMs', 'maxGap'] as const) {
      if ((options[name] ?? 1) > 0) continue
      throw new ReckonError('invalid-argument', `${name} must be a positive number, got ${options[name]}`)
    }
    this.gains = resolveGains(options)
    this.options = options
  }

  step(dtS: number, timeMs?: number): void {
    requireStep(dtS)
    const { body, entity, target } = this
    if (dtS === 0 || !body.isValid()) return
    if (this.method === 'forces') requireStable(this.gains, dtS)
    if (entity.isMine || !entity.present) return void this.release()

    this.takeWeight()
    const endMs = timeMs ?? this.clock.advance(dtS, entity.room.localTime())
    if (this.method === 'forces') entity.poseAt(endMs, target)
    else entity.shadowAt(endMs, target)
    rewind(start, target, dtS)
    readPose(own, body)
    copy(this.force, ZERO)

    const gapM = gapBetween(own, start)
    const resting = length(target.velocity) + length(target.angularVelocity) < RESTING_RATE
    this.settled = resting && gapM < (this.settled ? NUDGE_M : RESTING_GAP_M)
    if (this.settled) {
      this.hold(dtS)
    } else if (this.method === 'snapping' || this.mustPlace(gapM, resting, dtS)) {
      this.place(resting)
    } else {
      body.wakeUp()
      this.pull.apply(this.force, own, target, this.gains, dtS)
    }
    this.teleports = entity.teleports
  }

  release(): void {
    if (this.weight !== undefined && this.body.isValid()) this.body.setGravityScale(this.weight, false)
    this.weight = undefined
    copy(this.force, ZERO)
  }

  private takeWeight(): void {
    if (this.weight !== undefined) return
    this.weight = this.body.gravityScale()
    this.body.setGravityScale(0, false)
    this.pull.forget()
    this.restartWatch()
  }

  /** Pulls without waking, so that Rapier puts the body to sleep together with those that it touches. */
  private hold(dtS: number): void {
    this.restartWatch()
    if (this.body.isSleeping()) this.pull.forget()
    else this.pull.apply(this.force, own, this.target, this.gains, dtS)
  }

  private mustPlace(gapM: number, resting: boolean, dtS: number): boolean {
    const { stuckMs = 1000, maxGap = 10 } = this.options
    if (this.teleports !== this.entity.teleports || gapM > maxGap) return true
    if (!resting && gapM < FOLLOWING_GAP_M) {
      this.restartWatch()
    } else if (gapM < PROGRESS_SHARE * this.leastGapM) {
      this.leastGapM = gapM
      this.stalledMs = 0
    } else {
      this.stalledMs += dtS * 1000
    }
    return this.stalledMs > stuckMs
  }

  private place(resting: boolean): void {
    placeBody(this.body, start)
    this.placements += 1
    this.settled = resting
    this.pull.forget()
    this.restartWatch()
  }

  private restartWatch(): void {
    this.leastGapM = Number.POSITIVE_INFINITY
    this.stalledMs = 0
  }
}

/** The pose from which one step at constant rates leads to `end`. */
function rewind(out: Pose, end: Readonly<Pose>, dtS: number): void {
  addScaled(out.position, end.position, end.velocity, -dtS)
  turn(out.orientation, end.orientation, end.angularVelocity, -dtS)
  copy(out.velocity, end.velocity)
  copy(out.angularVelocity, end.angularVelocity)
}

function gapBetween(a: Readonly<Pose>, b: Readonly<Pose>): number {
  return Math.max(
    distance(a.position, b.position),
    METRES_PER_RADIAN * angleBetween(a.orientation, b.orientation),
  )
}

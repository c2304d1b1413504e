import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import type { PlayerId } from '../../../protocol/players.js'
import { checkProperties } from '../../api/check.js'
import { checkQuaternion, checkVector } from '../../api/check-sample.js'
import type { Parent } from '../../api/entity.js'
import { ReckonError } from '../../api/error.js'
import type { AnyEntity } from '../../api/world.js'
import { toLocal } from '../../motion/frames.js'
import { copyPose, createPose, stop } from '../../motion/pose.js'
import { add, copy, createVector, distance, length, ZERO } from '../../motion/vector.js'
import { placeBody, type RigidBodyLike, readPose, rewind } from './body.js'
import { radiusOf } from './engine.js'
import { Flight, type Surroundings } from './flight.js'
import { type Follower, type FollowOptions, followBySnapping, followWithForces } from './follower.js'
import type { Contender } from './handover.js'
import { Past } from './past.js'

/** What `physics.share` takes. Give every node the same `avatar`. */
export interface ShareOptions extends FollowOptions {
  /** A player's own body: it never changes hands, and what it pushes becomes its owner's. Default false. */
  avatar?: boolean
  /** How it follows while another node owns it. Default `'forces'`. */
  correction?: 'forces' | 'snapping'
}

/** Where a body is held, in the hand's frame. */
export interface Grip {
  /** Default: at the hand's origin. */
  position?: Vec3
  /** Default: as it was turned when it was picked up. */
  orientation?: Quat
}

/** A moment in a body's past that is no longer in doubt. */
export interface SettledMoment {
  readonly position: Readonly<Vec3>
  /** Room time. */
  readonly timeMs: number
  readonly touchedBy: PlayerId | undefined
}

/** A body that is published while this node owns it, and follows while it does not. */
export interface SharedBody {
  /** Where to draw it: as of the last step, or on its parent as that is drawn now. */
  readonly position: Readonly<Vec3>
  readonly orientation: Readonly<Quat>
  /** The correcting force in the last step, in newtons. */
  readonly force: Readonly<Vec3>
  /** How many times it was placed rather than pushed. */
  readonly placements: number
  /** True while local physics moves it: when this node owns it or asks to, or in flight touched it last. */
  readonly isLocal: boolean
  /** The player whose avatar, `grab` or `touch` this node last heard of moving it. `place` clears it. */
  readonly touchedBy: PlayerId | undefined
  /**
   * Where it was so long ago that every player's touch up to then has arrived: judge a goal by this. It is kept from
   * the first time that it is read, so it is undefined for the first few hundred milliseconds.
   */
  readonly settled: SettledMoment | undefined
  /** Call it when this node's player has struck the body by code, as with `applyImpulse`. An avatar's contact needs none. */
  touch(): void
  /** Puts it here, at rest, on every node. Any player may call it. Does nothing while the body is held or attached. */
  place(position: Vec3): void
  /** Takes it, and keeps other nodes from taking it. False if another node holds it. */
  grab(): Promise<boolean>
  /** Grabs it and holds it in a hand, which may be any entity. False if another node holds it, or after a `drop`. */
  pickUp(hand: Parent, grip?: Grip): Promise<boolean>
  /**
   * Ends a grab. A body in a hand leaves with the hand's velocity. This node stays the owner until another one
   * touches or grabs it.
   */
  drop(): void
  /** Drops it from the hand, with this velocity in the world on top of the hand's. */
  throw(velocity: Vec3): void
  configure(options: FollowOptions): void
  /** Stops sharing. That happens by itself when the body is removed from its world. */
  unshare(): void
}

/** After a change of owner or a refusal, contact asks for nothing for this long. */
const HOLD_MS = 500
/** An avatar that has stood still for this long pushes nothing. */
const AVATAR_IDLE_MS = 1000
const AVATAR_MOVING_M_PER_S = 0.2
/** A loose body this fast has been thrown, and takes what it hits. */
const THROWN_M_PER_S = 2
/** If the ledger is this slow, the body follows its owner again while it waits. */
const MAX_OPTIMISM_MS = 1500
const HEARD_M = 0.001

const GRIP_CHECKS = {
  position: checkVector,
  orientation: (_: string, value: unknown) => checkQuaternion(value as Quat),
}

const scratch = createPose()

export class BodyShare implements SharedBody, Contender {
  readonly isAvatar: boolean
  readonly radius: number
  readonly flight: Flight
  private readonly pose = createPose()
  private readonly drawn = createPose()
  private readonly follower: Follower
  private readonly snaps: boolean
  private timeMs: number
  private requests = 0
  private requestedAtMs = Number.NEGATIVE_INFINITY
  private holdUntilMs = Number.NEGATIVE_INFINITY
  private movedAtMs = Number.NEGATIVE_INFINITY
  private thrownAtMs = Number.NEGATIVE_INFINITY
  private lastOwnerId: string
  private isGrabbed = false
  /** What it was picked up with. */
  private hand: Parent | undefined
  private restPublished = false
  private hidden = false
  /** The entity's count after the last step. The game has teleported it if that has changed by the next. */
  private teleports: number
  private wasMine: boolean
  private wasOverdue = false
  /** What the last PDU predicts for the moment at which this node let go, until an owner is heard. */
  private lastWord: { roomMs: number; position: Vec3 } | undefined

  constructor(
    readonly body: RigidBodyLike,
    readonly entity: AnyEntity,
    { avatar = false, correction = 'forces', ...options }: ShareOptions,
    neighbours: Pick<Surroundings, 'ghosts' | 'isClear' | 'meetsAvatar' | 'ownAvatars'>,
    private readonly onUnshare: () => void,
  ) {
    this.isAvatar = avatar
    this.snaps = correction === 'snapping'
    this.follower = this.snaps ? followBySnapping(body, entity) : followWithForces(body, entity, options)
    this.lastOwnerId = entity.ownerId
    this.timeMs = entity.room.localTime()
    this.teleports = entity.teleports
    this.wasMine = entity.isMine
    this.radius = radiusOf(body, entity.room.unitsPerMetre)
    if (entity.settings.radius === 0) entity.configure({ radius: this.radius })
    this.flight = new Flight(body, entity, this.radius, {
      ...neighbours,
      isFree: () => this.isFree,
      isSimulated: () => this.isLocal,
    })
    if (avatar) this.flight.past = new Past()
    if (!entity.isMine) placeBody(body, entity.poseAt())
    readPose(this.pose, body)
    readPose(this.drawn, body)
  }

  get position(): Readonly<Vec3> {
    return (this.isCarried ? this.entity : this.drawn).position
  }

  get orientation(): Readonly<Quat> {
    return (this.isCarried ? this.entity : this.drawn).orientation
  }

  get force(): Readonly<Vec3> {
    return this.follower.force
  }

  get placements(): number {
    return this.follower.placements
  }

  get isLocal(): boolean {
    if (this.flight.isOn) return this.flight.leads
    return this.entity.isMine || (this.requests > 0 && this.timeMs - this.requestedAtMs < MAX_OPTIMISM_MS)
  }

  get touchedBy(): PlayerId | undefined {
    return this.flight.news?.touchedBy || undefined
  }

  get settled(): SettledMoment | undefined {
    const moment = this.flight.settled
    if (!moment) return undefined
    return {
      position: createVector(moment.pose.position),
      timeMs: moment.roomMs,
      touchedBy: moment.news?.touchedBy || undefined,
    }
  }

  get ownerId(): string {
    if (this.isLocal) return this.entity.room.id
    // Another node leads its flight, and will soon own it.
    return this.entity.isMine ? '' : this.entity.ownerId
  }

  get isDriven(): boolean {
    if (this.isAvatar) return this.timeMs - this.movedAtMs < AVATAR_IDLE_MS
    return this.entity.room.isLocked(this.entity)
  }

  /** It stays so for a while, or what it has just struck would take it in return. */
  get isThrown(): boolean {
    return !this.isAvatar && this.timeMs - this.thrownAtMs < HOLD_MS
  }

  /** An entity that is drawn in the past cannot also fly in the present. */
  private get isFree(): boolean {
    const { entity } = this
    const isLoose = !this.isAvatar && !this.snaps && !this.isGrabbed && !entity.room.isLocked(entity)
    return isLoose && entity.present && !entity.parent && entity.settings.preset === 'vehicle'
  }

  private get isInHand(): boolean {
    return this.hand !== undefined && this.entity.isMine && this.entity.parent === this.hand
  }

  /** Whether its parent says where it is, and not this node's physics. */
  private get isCarried(): boolean {
    return this.isLocal ? this.isInHand : this.entity.parent !== undefined
  }

  beforeStep(dtS: number, timeMs: number): void {
    this.timeMs = timeMs
    if (this.hand && !this.isInHand) this.drop()
    this.matchPresence()
    const { entity, flight } = this
    if (flight.isOn && entity.isMine) {
      if (this.wasMine && entity.teleports !== this.teleports) flight.touch('')
      // The game asked for it, or its last owner has left.
      else if (!this.wasMine && timeMs - this.requestedAtMs > MAX_OPTIMISM_MS) flight.leads = true
    }
    this.watchHandover()
    const wasFlying = flight.isOn
    flight.beforeStep(dtS, entity.room.toRoomTime(timeMs))
    if (wasFlying && !flight.isOn && !this.isLocal)
      flight.landAt(rewind(scratch, entity.poseAt(timeMs, scratch), dtS))
    if (this.isLocal || flight.isOn || this.lastWord) this.follower.release()
    else this.follower.step(dtS, timeMs)
    flight.catchUp()
    if (this.isInHand) placeBody(this.body, rewind(scratch, this.entity.poseAt(timeMs, scratch), dtS))
  }

  /** `isPushed`: one of this node's avatars pressed on it in the step. */
  afterStep(isPushed: boolean): void {
    const { body, entity, flight, pose, timeMs } = this
    if (this.hidden) return
    // As its owner had it before this step: not by what a collision here just did.
    const { velocity } = this.isLocal || flight.isOn ? pose : entity.poseAt(timeMs, scratch)
    if (length(velocity) > THROWN_M_PER_S * entity.room.unitsPerMetre) this.thrownAtMs = timeMs
    flight.afterStep(readPose(pose, body), isPushed)
    if (flight.wantsOwnership) this.takeOver()
    if (this.isCarried || (this.snaps && !this.isLocal)) entity.poseAt(timeMs, this.drawn)
    else flight.easing.apply(this.drawn, pose)
    if (length(pose.velocity) > AVATAR_MOVING_M_PER_S * entity.room.unitsPerMetre) this.movedAtMs = timeMs
    if (entity.ownerId !== this.lastOwnerId) {
      this.lastOwnerId = entity.ownerId
      this.holdUntilMs = timeMs + HOLD_MS
    }

    const sleeping = body.isSleeping()
    if (sleeping) {
      copy(pose.velocity, ZERO)
      copy(pose.angularVelocity, ZERO)
    }
    if (flight.hasJumped && entity.isMine && entity.teleports === this.teleports)
      entity.teleport({ ...pose, timeMs })
    flight.hasJumped = false
    if (entity.isMine && !this.isInHand && !(sleeping && this.restPublished)) this.publish()
    // A parent may move on under a body that sleeps.
    this.restPublished = entity.isMine && sleeping && !entity.parent
    this.teleports = entity.teleports
  }

  /** Asks for the body because of a contact, unless it is too soon. */
  takeOver(): void {
    const { entity, flight } = this
    if (this.requests > 0 || this.timeMs < this.holdUntilMs || entity.frozen || entity.isMine) return
    if (!flight.isOn || flight.wantsOwnership) void this.request(false)
  }

  touch(): void {
    const { entity, flight } = this
    if (!this.body.isValid() || this.isAvatar || (!entity.isMine && entity.room.isLocked(entity))) return
    this.follower.release()
    flight.touch(entity.room.playerId)
    if (flight.mayTouch) this.takeOver()
  }

  place(position: Vec3): void {
    checkVector('position', position)
    const { body, entity, pose } = this
    if (!body.isValid() || !this.flight.mayTouch || entity.parent || entity.room.isLocked(entity)) return
    this.follower.release()
    copy(stop(pose).position, position)
    placeBody(body, pose)
    copyPose(this.drawn, pose)
    this.flight.touch('')
  }

  async grab(): Promise<boolean> {
    const { entity } = this
    if (!entity.isMine && (this.isAvatar || entity.room.isLocked(entity))) return false
    this.isGrabbed = true
    if (!this.isAvatar && this.body.isValid()) this.flight.touch(entity.room.playerId)
    return this.request(true)
  }

  async pickUp(hand: Parent, grip: Grip = {}): Promise<boolean> {
    checkVector('hand.position', hand?.position)
    checkProperties('the grip', grip, GRIP_CHECKS)
    const { entity } = this
    if (!(await this.grab()) || !this.isGrabbed || !entity.isMine) return false
    try {
      entity.attach(hand)
    } catch (error) {
      this.drop()
      // The hand may have ended while the ledger was asked, which is no fault of the caller's.
      if ('present' in hand && !hand.present) return false
      throw error
    }
    entity.move({ position: grip.position ?? ZERO, orientation: grip.orientation, velocity: ZERO })
    this.hand = hand
    return true
  }

  drop(): void {
    this.throw(ZERO)
  }

  throw(velocity: Vec3): void {
    checkVector('velocity', velocity)
    if (this.isInHand) this.letGo(velocity)
    this.hand = undefined
    this.isGrabbed = false
    // A node's requests take effect in order, so this also undoes a grab that is still on its way.
    this.entity.room.lockOwnership(this.entity, false).catch(ignoreLeaving)
  }

  configure(options: FollowOptions): void {
    this.follower.configure(options)
  }

  unshare(): void {
    if (this.isGrabbed) this.drop()
    this.follower.release()
    this.flight.stopListening()
    if (this.hidden && this.body.isValid()) this.body.setEnabled(true)
    this.onUnshare()
  }

  /**
   * Nobody publishes an entity while the ledger hands it over, and its last PDU would take the body through the
   * floor. So the physics of the last owner, and of a node that still waits for it, goes on until the prediction
   * changes, which means that an owner has spoken.
   */
  private watchHandover(): void {
    const { entity, lastWord, timeMs } = this
    const { room } = entity
    const isOverdue = this.requests > 0 && timeMs - this.requestedAtMs >= MAX_OPTIMISM_MS
    const hasGivenUp = isOverdue && !this.wasOverdue
    this.wasOverdue = isOverdue
    if ((this.wasMine || hasGivenUp) && !entity.isMine) {
      this.lastWord = { roomMs: room.toRoomTime(timeMs), position: entity.shadowAt(timeMs).position }
    } else if (lastWord) {
      const thenMs = room.toLocalTime(lastWord.roomMs)
      const isHeard =
        distance(entity.shadowAt(thenMs, scratch).position, lastWord.position) > HEARD_M * room.unitsPerMetre
      if (isHeard || entity.isMine || entity.parent) this.lastWord = undefined
    }
    const isRecent = this.lastWord && room.toRoomTime(timeMs) - this.lastWord.roomMs < MAX_OPTIMISM_MS
    if (isRecent) this.holdUntilMs = timeMs + HOLD_MS
    this.wasMine = entity.isMine
  }

  private letGo(velocity: Vec3): void {
    const { body, entity } = this
    const pose = entity.poseAt()
    add(pose.velocity, pose.velocity, velocity)
    if (body.isValid()) placeBody(body, pose)
    copyPose(this.drawn, pose)
    entity.detach()
    entity.move(pose)
  }

  /** The body is in the world, and an attached entity's samples are in its parent's frame. */
  private publish(): void {
    const { entity, pose, timeMs } = this
    const { parent } = entity
    if (!parent) {
      entity.move({ ...pose, timeMs })
    } else if ('poseAt' in parent) {
      entity.move({ ...toLocal(scratch, pose, parent.poseAt(timeMs)), timeMs })
    } else {
      // A world object does not tell its velocity, so the rates on it are left to the estimator.
      const frame = { ...createPose(), position: parent.position, orientation: parent.orientation }
      const { position, orientation } = toLocal(scratch, pose, frame)
      entity.move({ position, orientation, timeMs })
    }
  }

  /** Local physics takes over at once, so that a push does not wait a round trip to show. */
  private async request(lock: boolean): Promise<boolean> {
    this.requests += 1
    this.requestedAtMs = this.timeMs
    this.body.wakeUp()
    try {
      return await this.entity.room.requestOwnership(this.entity, { lock }).catch(ignoreLeaving)
    } finally {
      this.requests -= 1
      this.holdUntilMs = this.timeMs + HOLD_MS
    }
  }

  /** A body whose entity is out of sight or gone must not be left standing in the way. */
  private matchPresence(): void {
    if (this.hidden !== this.entity.present) return
    this.hidden = !this.entity.present
    this.body.setEnabled(!this.hidden)
    if (!this.hidden) placeBody(this.body, this.entity.poseAt(this.timeMs))
  }
}

function ignoreLeaving(error: unknown): false {
  if (error instanceof ReckonError && error.code === 'left') return false
  throw error
}

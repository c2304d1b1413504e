import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import type { PlayerId } from '../../../protocol/players.js'
import { checkProperties } from '../../api/check.js'
import { checkQuaternion, checkVector } from '../../api/check-sample.js'
import type { Parent } from '../../api/entity.js'
import type { AnyEntity } from '../../api/world.js'
import { toLocal } from '../../motion/frames.js'
import { copyPose, createPose, stop } from '../../motion/pose.js'
import { add, copy, createVector, length, ZERO } from '../../motion/vector.js'
import { Absence } from './absence.js'
import { placeBody, type RigidBodyLike, readPose, rewind } from './body.js'
import { radiusOf } from './engine.js'
import { Flight, type Surroundings } from './flight.js'
import { type Follower, type FollowOptions, followBySnapping, followWithForces } from './follower.js'
import type { Contender } from './handover.js'
import { Past } from './past.js'
import type { Grip, SettledMoment, SharedBody, ShareOptions } from './shared-body.js'
import { HOLD_MS, Tenure } from './tenure.js'

/** An avatar that has stood still for this long pushes nothing. */
const AVATAR_IDLE_MS = 1000
const AVATAR_MOVING_M_PER_S = 0.2
/** A loose body this fast has been thrown, and takes what it hits. */
const THROWN_M_PER_S = 2

const GRIP_CHECKS = {
  position: checkVector,
  orientation: (_: string, value: unknown) => checkQuaternion(value as Quat),
}

const scratch = createPose()

/** Ties a body to its entity: in each step it is published, follows, flies or is carried. */
export class BodyShare implements SharedBody, Contender {
  readonly isAvatar: boolean
  readonly radius: number
  readonly flight: Flight
  private readonly pose = createPose()
  private readonly drawn = createPose()
  private readonly follower: Follower
  private readonly tenure: Tenure
  private readonly absence: Absence
  private readonly snaps: boolean
  private timeMs: number
  private movedAtMs = Number.NEGATIVE_INFINITY
  private thrownAtMs = Number.NEGATIVE_INFINITY
  private isGrabbed = false
  /** What it was picked up with. */
  private hand: Parent | undefined
  private restPublished = false
  private hidden = false
  /** The entity's count after the last step. The game has teleported it if that has changed by the next. */
  private teleports: number

  constructor(
    readonly body: RigidBodyLike,
    readonly entity: AnyEntity,
    { avatar = false, correction = 'forces', ...options }: ShareOptions,
    neighbours: Omit<Surroundings, 'isFree' | 'isSimulated'>,
    private readonly onUnshare: () => void,
  ) {
    this.isAvatar = avatar
    this.snaps = correction === 'snapping'
    this.follower = this.snaps ? followBySnapping(body, entity) : followWithForces(body, entity, options)
    this.tenure = new Tenure(entity)
    this.absence = new Absence(body, entity)
    this.timeMs = entity.room.localTime()
    this.teleports = entity.teleports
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
    return this.entity.isMine || this.tenure.isExpected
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
    const { entity, flight, tenure, absence } = this
    const { wasMine } = tenure
    tenure.watch(timeMs)
    if (!this.isAvatar && !this.snaps) absence.watch(timeMs, flight.isOn)
    // A body that snaps has gone wherever the prediction did, and an adopted entity starts where its owner left it.
    else if (this.snaps && entity.isMine && !wasMine && !tenure.hasJustAsked)
      placeBody(this.body, entity.poseAt(timeMs))
    if (flight.isOn && entity.isMine) {
      if (wasMine && entity.teleports !== this.teleports) flight.touch('')
      // The game asked for it, or its last owner has left.
      else if (!wasMine && !tenure.hasJustAsked) flight.leads = true
    }
    const wasFlying = flight.isOn
    flight.beforeStep(dtS, entity.room.toRoomTime(timeMs))
    if (wasFlying && !flight.isOn && !this.isLocal && !absence.isOn)
      flight.landAt(rewind(scratch, entity.poseAt(timeMs, scratch), dtS))
    if (this.isLocal || flight.isOn || tenure.isUnheard || absence.isOn) this.follower.release()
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
    if (this.isCarried || (this.snaps && !this.isLocal && !this.tenure.isUnheard))
      entity.poseAt(timeMs, this.drawn)
    else flight.easing.apply(this.drawn, pose)
    if (length(pose.velocity) > AVATAR_MOVING_M_PER_S * entity.room.unitsPerMetre) this.movedAtMs = timeMs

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
    const { flight, tenure } = this
    if (tenure.mayAsk && (!flight.isOn || flight.wantsOwnership)) void this.request(false)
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
    this.tenure.unlock()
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

  private request(lock: boolean): Promise<boolean> {
    this.body.wakeUp()
    return this.tenure.request(lock)
  }

  /** A body whose entity is out of sight or gone must not be left standing in the way. */
  private matchPresence(): void {
    if (this.hidden !== this.entity.present) return
    this.hidden = !this.entity.present
    this.body.setEnabled(!this.hidden)
    if (!this.hidden) placeBody(this.body, this.entity.poseAt(this.timeMs))
  }
}

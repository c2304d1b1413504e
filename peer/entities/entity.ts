import type { Stamps } from '../../protocol/entity-state.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import { isVector } from '../api/check-sample.js'
import type { ChannelSample, Channels, Entity, EntityId, EntitySettings, Parent } from '../api/entity.js'
import type { MotionSample, MotionSettings, Pose, Preset } from '../api/motion.js'
import { toLocal, toWorld } from '../motion/frames.js'
import { copyPose, createPose, stop } from '../motion/pose.js'
import { predict } from '../motion/shadow.js'
import { shiftPdu } from '../motion/shift.js'
import { addScaled } from '../motion/vector.js'
import { Attachment, type Frame, Slide } from './attachment.js'
import { ChannelValues } from './channels.js'
import type { EntityContext, EntityData, Identity } from './context.js'
import type { FieldState } from './fields.js'
import type { Life } from './life.js'
import type { AnnouncementOf } from './receive/announcement.js'
import { ChannelPlayback } from './receive/channel-playback.js'
import { DelayedPlayback } from './receive/delayed-playback.js'
import type { Playback } from './receive/playback.js'
import { PredictedPlayback } from './receive/predicted-playback.js'
import type { OwnedEntity } from './send/owned-entity.js'
import { publicSettings, type SettingsInForce } from './settings.js'
import { PLACE_KEY, withWritten } from './stamps.js'

/** An own entity's pose is at most about this old, if it is moved at all. */
const LONGEST_STEP_MS = 50
/** A PDU from further ahead is on a clock that has stepped before this node's. */
const MAX_LEAD_MS = 300
const PLACE_ONLY = { '': true }
const NOBODYS: Life = { is: 'replica', owner: '', epoch: 0 }

/** What changes which entities a node holds and shows. `Entities` implements it for the parts that it is made of. */
export interface EntitySet {
  readonly context: EntityContext
  /** Also those that are held for the ledger and not shown. */
  readonly all: ReadonlyMap<EntityId, EntityRecord>
  readonly tree: {
    find(id: string): Frame | undefined
    check(child: EntityRecord | undefined, parent: Parent): string
  }
  /** This node's own that it never showed as replicas, and that no code of its user's has spawned. */
  readonly restored: WeakSet<Entity>
  /** The room time of the frame last drawn. */
  readonly frameMs: number
  /** Whether the user has ever called `update`. */
  readonly hasFrames: boolean
  /** The record of a replica that left the radius, if the user still holds its handle. */
  takeExited(id: EntityId): EntityRecord | undefined
  createHandle(entity: EntityRecord): Entity
  /** Whether it has an owner that announces it, or is sure to get one. */
  isVouchedFor(entity: EntityRecord): boolean
  /** Lists it under its present owner and parent. */
  list(entity: EntityRecord): void
  /** Puts it on the lists that users read and that frames draw, or takes it off them. */
  index(entity: EntityRecord): void
  /** Draws it at rest, as no owner's PDU has it. */
  stand(entity: EntityRecord, sample: MotionSample): void
  show(entity: EntityRecord, event: 'spawn' | 'enter'): void
  /** With an event, only until its parent is shown. */
  hide(entity: EntityRecord, awaitedEvent?: 'enter'): void
  setFrozen(entity: EntityRecord, frozen: boolean): void
  remove(entity: EntityRecord, event: 'despawn' | 'exit'): void
  despawn(entity: EntityRecord): void
  isOver(id: EntityId): boolean
  /** To be called before an entity is drawn from another announcement. */
  passOnWrites(next: AnnouncementOf<EntityRecord>): void
}

/** One entity on this node. Its motion comes from an `OwnedEntity` while it is mine, and a `Playback` while not. */
export class EntityRecord implements EntityData, Frame {
  // What every move reads comes first, so that it shares a line of the processor's cache.
  owned: OwnedEntity | undefined
  present = false
  wasMine = false
  /** The user has read its pose, and may hold the vectors. So every move must write them. */
  isPoseHeld = false
  /** On an owner that took it over: how recent its values were, and the keys that have been set since. */
  stamps: Stamps | undefined
  written: Set<string> | undefined
  /** On an owner: whether anything has been set since its values last went into the log. */
  isDirty = false
  readonly id: EntityId
  readonly kind: string
  readonly persistent: boolean
  readonly outlivesWait: boolean
  readonly keepForMs: number | undefined
  readonly transferable: boolean
  life = NOBODYS
  /** On an owner: which of its player's kept entities it is. */
  slot: string | undefined
  readonly settings: SettingsInForce
  /** The copy of them that users read, once one has. */
  shownSettings: Required<MotionSettings> | undefined
  /** The preset that its owner named, or its last owner. */
  ownersPreset: Preset | undefined
  private readonly lastPose = createPose()
  attachment: Attachment | undefined
  /** The parent that users were last told of. */
  shownParent: Frame | undefined
  /** Set while it would be shown but for its parent. */
  awaitedEvent: 'spawn' | 'enter' | undefined
  /** The PDUs in a new frame that is not drawn yet. */
  nextFrame: Pdu[] | undefined
  private slide: Slide | undefined
  channelValues: ChannelValues | undefined
  channelPlayback: ChannelPlayback | undefined
  readonly handle: Entity
  /** The earlier owner that users are still shown, until the change is drawn. */
  shownOwnerId: NodeId | undefined
  /** The last announcement that it followed. */
  source: AnnouncementOf<EntityRecord> | undefined
  mark = 0
  endsAtMs: number | undefined
  frozen = false
  frozenAtMs = 0
  /** Whether the user was told of it, and so must be told when it goes. */
  wasReplica = false
  playback: Playback | undefined
  private earlierTeleports = 0
  isConstraining = false

  constructor(
    readonly set: EntitySet,
    identity: Identity,
    public fields: FieldState,
    public ownSettings: EntitySettings | undefined,
  ) {
    this.id = identity.id
    this.kind = identity.kind
    this.persistent = identity.persistent
    this.outlivesWait = identity.outlivesWait
    this.keepForMs = identity.keepForMs
    this.transferable = identity.transferable
    this.settings = set.context.settings.resolve(this.kind, ownSettings, undefined)
    this.handle = set.createHandle(this)
  }

  get ownerId(): NodeId {
    return this.life.owner
  }

  get epoch(): number {
    return this.life.epoch
  }

  get teleports(): number {
    return this.earlierTeleports + ((this.owned ?? this.playback)?.teleports ?? 0)
  }

  /** The last PDU issued or received. */
  get pdu(): Pdu | undefined {
    return (this.owned ?? this.playback)?.pdu
  }

  /** In the world. Users hold its vectors, so they are written and never replaced. */
  get pose(): Pose {
    this.owned?.glance.writePose()
    return this.lastPose
  }

  get localPose(): Pose {
    this.owned?.glance.writePose()
    return this.attachment?.local ?? this.lastPose
  }

  get parentId(): string | undefined {
    return this.attachment?.parentId
  }

  /** Whether its playback is all there is to drawing it, so that a batch can. */
  get isPlain(): boolean {
    return !(this.settings.constrain || this.attachment || this.slide || this.channelPlayback)
  }

  get isDelayed(): boolean {
    return this.playback instanceof DelayedPlayback
  }

  private get wantsDelay(): boolean {
    return this.settings.adaptsDelay || this.settings.drawDelayMs > 0
  }

  delayAt(roomMs: number): number {
    return this.playback?.delayAt(roomMs) ?? 0
  }

  refreshSettings(): void {
    const { settings, set, playback } = this
    const wasConstrained = settings.constrain !== undefined
    Object.assign(settings, set.context.settings.resolve(this.kind, this.ownSettings, this.ownersPreset))
    if (this.shownSettings) Object.assign(this.shownSettings, publicSettings(settings))
    if (this.present) this.owned?.settingsChanged()
    if (!playback) return
    const roomMs = set.context.mesh.roomNow()
    const changesPlayback = this.isDelayed !== this.wantsDelay
    if (changesPlayback) {
      playback.poseAt(roomMs, this.localPose)
      this.play(playback.pdu, true)
      if (this.frozen) this.playback?.freeze(roomMs)
    } else {
      playback.refresh(roomMs)
    }
    if (this.present && (changesPlayback || wasConstrained !== (settings.constrain !== undefined)))
      set.list(this)
  }

  /** Draws it by itself, and not in a batch. Its pose in the world follows in `worldPose`. */
  draw(roomMs: number): void {
    const { playback, slide } = this
    if (!playback || this.frozen) return
    playback.update(roomMs)
    this.channelPlayback?.update(roomMs - playback.delayAt(roomMs))
    if (slide && roomMs < slide.endMs && slide.teleports === this.teleports)
      slide.apply(this.localPose, roomMs)
    else if (slide) this.endSlide()
    if (!this.attachment) this.constrain(this.pose)
  }

  /** For what no frame brings up to date: all entities on a node that draws none, and a parent that is not shown. */
  drawIfUndrawn(): void {
    const { context, hasFrames } = this.set
    if ((hasFrames && this.present) || this.isConstraining) return
    if (this.playback) this.draw(context.clock.toRoom(context.frameTime()))
    else this.owned?.advanceCoasting(context.frameTime())
  }

  /** A child's is worked out whenever it is read, since the user may move the parent at any point in a frame. */
  worldPose(): Pose {
    this.drawIfUndrawn()
    const frame = this.isConstraining ? undefined : this.attachment?.frame()
    if (!frame) return this.pose
    toWorld(this.pose, this.localPose, frame)
    return this.playback ? this.constrain(this.pose) : this.pose
  }

  /** With `isCarried`, an own entity is carried on to that time from its last sample. */
  worldPoseAt(roomMs: number, out: Pose, isCarried = false): Pose {
    this.localPoseAt(roomMs, out)
    if (this.owned && isCarried) {
      const ageMs = roomMs - this.set.context.clock.toRoom(this.owned.sampleMs)
      addScaled(out.position, out.position, out.velocity, Math.min(ageMs, LONGEST_STEP_MS) / 1000)
    }
    const frame = this.attachment?.frameAt(roomMs, isCarried)
    if (frame) toWorld(out, out, frame)
    return this.playback ? this.constrain(out) : out
  }

  placeOf(pdu: Pdu): Vec3 {
    const frame = pdu.parentId === undefined ? undefined : this.set.tree.find(pdu.parentId)
    return frame ? toWorld(createPose(), pdu, frame.worldPose()).position : { ...pdu.position }
  }

  /** Notes what this node's user has set: the place, or the fields (`f`) or channels (`c`) that an object names. */
  wrote(prefix: 'f' | 'c' | typeof PLACE_KEY, values: object = PLACE_ONLY): void {
    this.isDirty = true
    if (!this.stamps) return
    this.written ??= new Set()
    for (const name in values) this.written.add(prefix + name)
  }

  stampsNow(): Stamps | undefined {
    return this.stamps && withWritten(this.stamps, this.written ?? [], this.epoch)
  }

  root(): EntityRecord {
    const parent = this.attachment?.parent
    return parent instanceof EntityRecord ? parent.root() : this
  }

  setFrozen(frozen: boolean, roomMs: number): void {
    if (frozen && this.playback) {
      this.draw(roomMs)
      const drawn = copyPose(createPose(), this.localPose)
      this.playback.freeze(roomMs)
      stop(copyPose(this.localPose, drawn))
      this.endSlide()
    }
    if (!frozen) this.playback?.thaw(roomMs)
    this.frozen = frozen
    this.frozenAtMs = roomMs
  }

  openChannels(): ChannelValues {
    this.channelValues ??= new ChannelValues(this.set.context.settings.channelsOf(this.kind))
    return this.channelValues
  }

  /** The channels in a user's sample, if it has any. */
  checkChannels(sample: ChannelSample): Channels | undefined {
    if (sample.channels === undefined && sample.scale === undefined) return undefined
    return this.openChannels().check(sample)
  }

  /** The playback of its channels, which starts with the first that it is told of. */
  playChannels(): ChannelPlayback {
    if (this.channelPlayback) return this.channelPlayback
    this.channelPlayback = new ChannelPlayback(this.openChannels(), this.settings)
    this.set.list(this)
    return this.channelPlayback
  }

  /** Applies the user's constraint. One that fails leaves the pose as it was. */
  constrain(pose: Pose): Pose {
    const { constrain } = this.settings
    // The constraint may read the entity, which on a node without frames draws it.
    if (!constrain || this.frozen || this.isConstraining) return pose
    const trial = copyPose(createPose(), pose)
    this.isConstraining = true
    this.set.context.events.call('constrain', () => {
      constrain(trial, this.handle)
      const { position, velocity, orientation, angularVelocity } = trial
      const isSound =
        [position, velocity, orientation, angularVelocity].every(isVector) && Number.isFinite(orientation.w)
      if (!isSound) throw new Error('it left something in the pose that is not a finite number')
      copyPose(pose, trial)
    })
    this.isConstraining = false
    return pose
  }

  /** The playbacks end first. Sending starts by reading the entity, which would otherwise draw over its newest state. */
  own(startSending: () => OwnedEntity, isJump = false): OwnedEntity {
    this.earlierTeleports = this.teleports + Number(isJump)
    this.playback = this.channelPlayback = this.slide = this.awaitedEvent = undefined
    this.owned = startSending()
    this.wasMine = true
    return this.owned
  }

  /** A PDU as it is drawn. Nodes do not step their clocks at quite the same moment, and PDUs are on their way meanwhile. */
  onOwnClock(pdu: Pdu): Pdu {
    const { clock, mesh } = this.set.context
    const ageMs = Math.round(mesh.roomNow() - pdu.timeMs)
    const shiftMs = clock.shiftOf(pdu.timeMs)
    return shiftPdu(pdu, shiftMs - ageMs > MAX_LEAD_MS ? ageMs : shiftMs)
  }

  /** To be called when the room clock has stepped. After a shift, what is drawn goes on as if it had not. */
  shift(roomMs: number): void {
    const { playback } = this
    const shiftMs = playback && this.set.context.clock.shiftOf(playback.pdu.timeMs)
    if (!shiftMs) return
    playback.shift(shiftMs, roomMs)
    this.channelPlayback?.shift(shiftMs)
    this.frozenAtMs += shiftMs
  }

  /** Starts drawing from PDUs: from its present pose if `blend`, else right where the PDU puts it. */
  play(sent: Pdu, blend: boolean): void {
    const pdu = this.onOwnClock(sent)
    const roomMs = this.set.context.mesh.roomNow()
    const isFirst = this.pdu === undefined
    this.earlierTeleports = this.teleports + (blend || isFirst ? 0 : 1)
    const delayMs = blend ? this.delayAt(roomMs) : undefined
    // It is drawn as it was sent, until the next owner says otherwise.
    if (this.owned) this.ownersPreset = this.settings.namedPreset
    this.owned = undefined
    this.setParentId(pdu.parentId)
    const { settings, localPose } = this
    if (!blend) predict(pdu, roomMs, localPose)
    const transit = () => this.set.context.mesh.transitFrom(this.ownerId)
    this.playback = this.wantsDelay
      ? new DelayedPlayback(settings, pdu, roomMs, localPose, transit, delayMs)
      : new PredictedPlayback(settings, pdu, roomMs, localPose, !isFirst)
  }

  setParentId(parentId: string | undefined): void {
    if (parentId !== this.parentId)
      this.attachment = parentId === undefined ? undefined : new Attachment(parentId)
  }

  /** On the owner: changes its parent, and keeps its pose in the world. On a parent it starts at rest. */
  reparent(parentId: string | undefined): void {
    const hasFrame = !this.attachment || this.attachment.frame() !== undefined
    const pose = copyPose(createPose(), hasFrame ? this.worldPose() : this.localPose)
    if (this.attachment && !this.attachment.parent) stop(pose)
    const frame = parentId === undefined ? undefined : this.set.tree.find(parentId)
    if (frame) stop(toLocal(pose, pose, frame.worldPose()))
    this.owned?.closeFrame()
    this.setParentId(parentId)
    this.owned?.openFrame(pose)
    this.wrote(PLACE_KEY)
    this.set.list(this)
  }

  /** On a replica: starts to draw the PDUs of a new frame, from where it is in the world. */
  playFrame(pdus: readonly Pdu[]): void {
    const [first, ...later] = pdus.map((pdu) => this.onOwnClock(pdu))
    if (!first) return
    const roomMs = this.set.context.mesh.roomNow()
    const from = this.present ? this.worldPoseAt(roomMs, createPose(), true) : undefined
    this.slide = undefined
    this.setParentId(first.parentId)
    // With nothing to blend from, the new playback only takes over the delay.
    predict(first, Math.max(roomMs - this.delayAt(roomMs), this.isDelayed ? first.timeMs : 0), this.localPose)
    this.play(first, true)
    const { teleports } = this
    for (const pdu of later) this.playback?.receive(pdu, roomMs)
    if (this.frozen) this.playback?.freeze(roomMs)
    this.set.list(this)
    const frame = this.attachment?.frameAt(roomMs, true)
    if (!from || !this.present || this.frozen || this.settings.smoother === 'snap') return
    if (frame) toLocal(from, from, frame)
    this.slide = new Slide(
      from,
      this.localPoseAt(roomMs, createPose()),
      roomMs,
      this.settings.metre,
      teleports,
    )
    this.set.list(this)
    this.draw(roomMs)
  }

  private localPoseAt(roomMs: number, out: Pose): Pose {
    const { playback, slide } = this
    this.owned?.advanceCoasting(this.set.context.mesh.localNow())
    if (!playback) return copyPose(out, this.localPose)
    playback.poseAt(roomMs, out)
    if (slide?.teleports === this.teleports) slide.apply(out, roomMs)
    return out
  }

  private endSlide(): void {
    if (!this.slide) return
    this.slide = undefined
    // Reading a pose can get here, also while the entity is being removed, so it must not be listed anew.
    this.set.index(this)
  }
}

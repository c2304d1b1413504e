import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { copyJson, type Json } from '../../protocol/json.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkProperties, invalid } from '../api/check.js'
import {
  checkSample,
  checkTime,
  hasOnlyMoveOptions,
  isVector,
  MOVE_OPTIONS,
  unknownOptions,
} from '../api/check-sample.js'
import type { Entity, EntityId, EntitySettings, Fields, MoveOptions } from '../api/entity.js'
import type { MotionSample, MotionSettings, Planar, Pose, Preset } from '../api/motion.js'
import type { Room } from '../api/room.js'
import { copyPose, createPose } from '../motion/pose.js'
import { predict } from '../motion/shadow.js'
import { ZERO } from '../motion/vector.js'
import type { EntityContext, EntityData, Identity } from './context.js'
import { changeFields, copyOwnFields, deletionsOf, type FieldChanges, type FieldState } from './fields.js'
import { DelayedPlayback } from './receive/delayed-playback.js'
import type { Playback } from './receive/playback.js'
import { PredictedPlayback } from './receive/predicted-playback.js'
import type { OwnedEntity } from './send/owned-entity.js'
import { ENTITY_CHECKS, pickSettings, publicSettings, type SettingsInForce } from './settings.js'

/** What changes which entities a node holds and shows. `Entities` implements it for the parts that it is made of. */
export interface EntitySet {
  readonly context: EntityContext
  /** Also those that are held for the ledger and not shown. */
  readonly all: ReadonlyMap<EntityId, EntityRecord>
  /** The room time of the frame last drawn. */
  readonly frameMs: number
  /** Whether the user has ever called `update`. */
  readonly hasFrames: boolean
  /** The record of a replica that left the radius, if the user still holds its handle. */
  takeExited(id: EntityId): EntityRecord | undefined
  /** Lists it under its present owner. */
  list(entity: EntityRecord): void
  show(entity: EntityRecord, event: 'spawn' | 'enter'): void
  hide(entity: EntityRecord): void
  setFrozen(entity: EntityRecord, frozen: boolean): void
  remove(entity: EntityRecord, event: 'despawn' | 'exit'): void
  despawn(entity: EntityRecord): void
}

/** One entity on this node. Its motion comes from an `OwnedEntity` while it is mine, and a `Playback` while not. */
export class EntityRecord implements EntityData {
  readonly id: EntityId
  readonly kind: string
  readonly persistent: boolean
  readonly settings: SettingsInForce
  /** The copy of them that users read, once one has. */
  shownSettings: Required<MotionSettings> | undefined
  /** The preset that its owner named, or its last owner. */
  ownersPreset: Preset | undefined
  readonly pose = createPose()
  readonly handle: Entity
  ownerId: NodeId = ''
  /** The earlier owner that users are still shown, until the change is drawn. */
  shownOwnerId: NodeId | undefined
  epoch = 0
  present = false
  frozen = false
  frozenAtMs = 0
  /** Whether the user was told of it, and so must be told when it goes. */
  wasReplica = false
  wasMine = false
  owned: OwnedEntity | undefined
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
    this.settings = set.context.settings.resolve(this.kind, ownSettings, undefined)
    this.handle = new EntityHandle(this)
  }

  get teleports(): number {
    return this.earlierTeleports + ((this.owned ?? this.playback)?.teleports ?? 0)
  }

  /** The last PDU issued or received. */
  get pdu(): Pdu | undefined {
    return (this.owned ?? this.playback)?.pdu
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
      playback.poseAt(roomMs, this.pose)
      this.play(playback.pdu, true)
      if (this.frozen) this.playback?.freeze(roomMs)
    } else {
      playback.refresh(roomMs)
    }
    if (this.present && (changesPlayback || wasConstrained !== (settings.constrain !== undefined)))
      set.list(this)
  }

  /** Draws it by itself, and not in a batch. */
  draw(roomMs: number): void {
    if (!this.playback || this.frozen) return
    this.playback.update(roomMs)
    this.constrain(this.pose)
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

  /** Where a node that takes it over goes on from: what is drawn, unless that is in the past. */
  newestPose(): Pose {
    const { pdu, set } = this
    if (!pdu || !this.isDelayed) return this.handle.poseAt()
    const roomMs = this.frozen ? this.frozenAtMs : set.context.clock.toRoom(set.context.frameTime())
    // The next PDU may have been on its way, so the prediction is trusted for that much longer.
    const goodForMs = pdu.goodForMs && pdu.goodForMs + this.delayAt(roomMs)
    const pose = this.constrain(predict({ ...pdu, goodForMs }, roomMs, createPose()))
    // Nothing says when a feed's next fix will come, or that one will.
    const goesOn = !this.frozen && this.settings.preset !== 'feed'
    return goesOn ? pose : { ...pose, velocity: ZERO, angularVelocity: ZERO }
  }

  own(owned: OwnedEntity): void {
    this.earlierTeleports = this.teleports
    this.playback = undefined
    this.owned = owned
    this.wasMine = true
  }

  /** Starts drawing from PDUs: from its present pose if `blend`, else right where the PDU puts it. */
  play(pdu: Pdu, blend: boolean): void {
    const roomMs = this.set.context.mesh.roomNow()
    const isFirst = this.pdu === undefined
    this.earlierTeleports = this.teleports + (blend || isFirst ? 0 : 1)
    const delayMs = blend ? this.delayAt(roomMs) : undefined
    // It is drawn as it was sent, until the next owner says otherwise.
    if (this.owned) this.ownersPreset = this.settings.namedPreset
    this.owned = undefined
    if (!blend) predict(pdu, roomMs, this.pose)
    this.playback = this.wantsDelay
      ? new DelayedPlayback(
          this.settings,
          pdu,
          roomMs,
          this.pose,
          () => this.set.context.mesh.transitFrom(this.ownerId),
          delayMs,
        )
      : new PredictedPlayback(this.settings, pdu, roomMs, this.pose, !isFirst)
  }
}

/** The object that users hold. It checks their arguments; the interface `Entity` has the documentation. */
class EntityHandle implements Entity {
  readonly #record: EntityRecord
  readonly id: EntityId
  readonly kind: string
  readonly persistent: boolean

  constructor(record: EntityRecord) {
    this.#record = record
    this.id = record.id
    this.kind = record.kind
    this.persistent = record.persistent
  }

  get #context(): EntityContext {
    return this.#record.set.context
  }

  /** Undefined unless it is mine, and has not despawned. */
  get #owned(): OwnedEntity | undefined {
    return this.#record.present ? this.#record.owned : undefined
  }

  /** A node that draws no frames has no moment at which poses are brought up to date, but for being read. */
  get #pose(): Pose {
    const { set, pose, playback } = this.#record
    if (set.hasFrames || !this.present || this.#record.isConstraining) return pose
    if (playback) this.#record.draw(this.#roomTime(undefined))
    else this.#owned?.advanceCoasting(this.#context.frameTime())
    return pose
  }

  get room(): Room {
    return this.#context.room()
  }

  get ownerId(): NodeId {
    return this.#record.shownOwnerId ?? this.#record.ownerId
  }

  get isMine(): boolean {
    return this.ownerId === this.#context.mesh.id
  }

  get present(): boolean {
    return this.#record.present
  }

  get frozen(): boolean {
    return this.#record.frozen
  }

  get fields(): Fields {
    return this.#record.fields.values
  }

  get teleports(): number {
    return this.#record.teleports
  }

  get settings(): Required<MotionSettings> {
    this.#record.shownSettings ??= publicSettings(this.#record.settings)
    return this.#record.shownSettings
  }

  get delayMs(): number {
    return this.#record.isDelayed ? this.#record.delayAt(this.#roomTime(undefined)) : 0
  }

  get angle(): number {
    const { x, y, z, w } = this.orientation
    return Math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
  }

  get position(): Vec3 {
    return this.#pose.position
  }

  get velocity(): Vec3 {
    return this.#pose.velocity
  }

  get orientation(): Quat {
    return this.#pose.orientation
  }

  get angularVelocity(): Vec3 {
    return this.#pose.angularVelocity
  }

  move(given: MoveOptions | Planar<MoveOptions>): void {
    const sample = this.#checkSample<MoveOptions>('move', given)
    this.#ownedFor('move')?.move(sample)
    this.#context.events.deliver()
  }

  teleport(given: MotionSample | Planar<MotionSample>): void {
    const sample = this.#checkSample<MotionSample>('teleport', given)
    this.#ownedFor('teleport')?.teleport(sample)
    this.#context.events.deliver()
  }

  setFields(fields: Partial<Fields>): void {
    this.#changeFields('setFields', copyOwnFields(fields))
  }

  deleteFields(...names: string[]): void {
    for (const name of names) if (typeof name !== 'string') throw invalid("a field's name", 'a string', name)
    this.#changeFields('deleteFields', deletionsOf(names))
  }

  despawn(): void {
    if (this.#owned) this.#context.events.after(() => this.#record.set.despawn(this.#record))
  }

  configure(settings: EntitySettings): void {
    checkProperties('the settings', settings, ENTITY_CHECKS)
    this.#record.ownSettings = { ...this.#record.ownSettings, ...pickSettings(settings) }
    this.#record.refreshSettings()
  }

  poseAt(timeMs?: number, out: Pose = createPose()): Pose {
    const roomMs = this.#roomTime(timeMs)
    const { playback, pose } = this.#record
    if (playback) return this.#record.constrain(playback.poseAt(roomMs, out))
    this.#owned?.advanceCoasting(this.#context.mesh.localNow())
    return copyPose(out, pose)
  }

  shadowAt(timeMs?: number, out: Pose = createPose()): Pose {
    const roomMs = this.#roomTime(timeMs)
    const { playback, pdu, pose } = this.#record
    if (playback) return playback.shadowAt(roomMs, out)
    return pdu ? predict(pdu, roomMs, out) : copyPose(out, pose)
  }

  toJSON(): Json {
    const { id, kind, ownerId, isMine, persistent, present, frozen, fields } = this
    return {
      id,
      kind,
      ownerId,
      isMine,
      persistent,
      present,
      frozen,
      fields,
      ...(copyJson(this.#pose) as object),
    }
  }

  /** What `console.log` shows in Node, where getters would be left out. */
  [Symbol.for('nodejs.util.inspect.custom')](): Json {
    return this.toJSON()
  }

  #checkSample<Sample extends MotionSample>(call: string, given: Sample | Planar<Sample>): Sample {
    const sample = checkSample<Sample>(given)
    const warning = hasOnlyMoveOptions(sample) ? undefined : unknownOptions(call, sample, MOVE_OPTIONS)
    if (warning) this.#context.events.warnOnce(warning)
    return sample
  }

  /** For a call that only the owner can make. */
  #ownedFor(call: string): OwnedEntity | undefined {
    // An owner may go on for a while after it has lost an entity, so that is no slip.
    if (!this.#record.wasMine) {
      const advice = 'check entity.isMine, or ask for it with room.requestOwnership'
      this.#context.events.warnOnce(
        `${call} does nothing on an entity of kind "${this.kind}" that this node has never owned; ${advice}`,
      )
    }
    return this.#owned
  }

  #changeFields(call: string, changes: FieldChanges): void {
    const fields = changeFields(this.#record.fields, changes, this.#context.settings.schemaOf(this.kind))
    this.#ownedFor(call)?.setFields(fields)
  }

  #roomTime(timeMs: number | undefined): number {
    checkTime(timeMs)
    return this.#context.clock.toRoom(timeMs ?? this.#context.frameTime())
  }
}

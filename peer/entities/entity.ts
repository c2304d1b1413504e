import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { copyJson, type Json } from '../../protocol/json.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkProperties, invalid } from '../api/check.js'
import {
  checkSample,
  checkTime,
  hasOnlyMoveOptions,
  MOVE_OPTIONS,
  unknownOptions,
} from '../api/check-sample.js'
import type { Entity, EntityId, EntitySettings, Fields, MoveOptions } from '../api/entity.js'
import type { MotionSample, MotionSettings, Pose } from '../api/motion.js'
import type { Room } from '../api/room.js'
import { copyPose, createPose } from '../motion/pose.js'
import { predict } from '../motion/shadow.js'
import type { EntityContext, EntityData, Identity } from './context.js'
import { changeFields, copyOwnFields, deletionsOf, type FieldChanges, type FieldState } from './fields.js'
import { Playback } from './receive/playback.js'
import type { OwnedEntity } from './send/owned-entity.js'
import { ENTITY_CHECKS, pickSettings } from './settings.js'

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
  readonly settings: MotionSettings
  readonly pose = createPose()
  readonly handle: Entity
  ownerId: NodeId = ''
  epoch = 0
  present = false
  frozen = false
  /** Whether the user was told of it, and so must be told when it goes. */
  wasReplica = false
  wasMine = false
  owned: OwnedEntity | undefined
  playback: Playback | undefined
  private earlierTeleports = 0

  constructor(
    readonly set: EntitySet,
    identity: Identity,
    public fields: FieldState,
    public ownSettings: EntitySettings | undefined,
  ) {
    this.id = identity.id
    this.kind = identity.kind
    this.persistent = identity.persistent
    this.settings = set.context.settings.resolve(this.kind, ownSettings)
    this.handle = new EntityHandle(this)
  }

  get teleports(): number {
    return this.earlierTeleports + ((this.owned ?? this.playback)?.teleports ?? 0)
  }

  /** The last PDU issued or received. */
  get pdu(): Pdu | undefined {
    return (this.owned ?? this.playback)?.pdu
  }

  refreshSettings(): void {
    Object.assign(this.settings, this.set.context.settings.resolve(this.kind, this.ownSettings))
    this.playback?.refresh()
    if (this.present) this.owned?.touch()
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
    this.owned = undefined
    if (!blend) predict(pdu, roomMs, this.pose)
    this.playback = new Playback(this.settings, pdu, roomMs, this.pose, !isFirst)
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
    if (set.hasFrames || !this.present) return pose
    if (playback) playback.update(this.#roomTime(undefined))
    else this.#owned?.advanceCoasting(this.#context.frameTime())
    return pose
  }

  get room(): Room {
    return this.#context.room()
  }

  get ownerId(): NodeId {
    return this.#record.ownerId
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

  get settings(): MotionSettings {
    return this.#record.settings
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

  move(sample: MoveOptions): void {
    this.#checkSample('move', sample)
    this.#ownedFor('move')?.move(sample)
    this.#context.events.deliver()
  }

  teleport(sample: MotionSample): void {
    this.#checkSample('teleport', sample)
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
    if (playback) return playback.poseAt(roomMs, out)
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

  #checkSample(call: string, sample: MotionSample): void {
    checkSample(sample)
    const warning = hasOnlyMoveOptions(sample) ? undefined : unknownOptions(call, sample, MOVE_OPTIONS)
    if (warning) this.#context.events.warnOnce(warning)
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

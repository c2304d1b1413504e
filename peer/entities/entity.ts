import type { Quat, Vec3 } from '../../protocol/geometry.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkProperties } from '../api/check.js'
import { checkSample, checkTime } from '../api/check-sample.js'
import type { Entity, EntityId, EntitySettings, Fields, MoveOptions } from '../api/entity.js'
import type { MotionSample, MotionSettings, Pose } from '../api/motion.js'
import type { Room } from '../api/room.js'
import { copyPose, createPose } from '../motion/pose.js'
import { predict } from '../motion/shadow.js'
import type { EntityContext, EntityData, Identity } from './context.js'
import { mergeOwnFields } from './fields.js'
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
  owned: OwnedEntity | undefined
  playback: Playback | undefined
  private earlierTeleports = 0

  constructor(
    readonly set: EntitySet,
    identity: Identity,
    public fields: Fields,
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
  readonly position: Vec3
  readonly velocity: Vec3
  readonly orientation: Quat
  readonly angularVelocity: Vec3

  constructor(record: EntityRecord) {
    this.#record = record
    this.id = record.id
    this.kind = record.kind
    this.persistent = record.persistent
    this.position = record.pose.position
    this.velocity = record.pose.velocity
    this.orientation = record.pose.orientation
    this.angularVelocity = record.pose.angularVelocity
  }

  get #context(): EntityContext {
    return this.#record.set.context
  }

  /** Undefined unless it is mine, and has not despawned. */
  get #owned(): OwnedEntity | undefined {
    return this.#record.present ? this.#record.owned : undefined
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
    return this.#record.fields
  }

  get teleports(): number {
    return this.#record.teleports
  }

  get settings(): MotionSettings {
    return this.#record.settings
  }

  move(sample: MoveOptions): void {
    checkSample(sample)
    this.#owned?.move(sample)
  }

  teleport(sample: MotionSample): void {
    checkSample(sample)
    this.#owned?.teleport(sample)
  }

  setFields(fields: Partial<Fields>): void {
    const merged = mergeOwnFields(this.fields, fields, this.#context.settings.schemaOf(this.kind))
    this.#owned?.setFields(merged)
  }

  despawn(): void {
    if (this.#owned) this.#record.set.despawn(this.#record)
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

  #roomTime(timeMs: number | undefined): number {
    checkTime(timeMs)
    return this.#context.clock.toRoom(timeMs ?? this.#context.frameTime())
  }
}

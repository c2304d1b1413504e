import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { copyJson, type Json } from '../../protocol/json.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkObject, checkProperties, invalid } from '../api/check.js'
import {
  checkSample,
  checkTime,
  hasOnlyMoveOptions,
  MOVE_OPTIONS,
  unknownOptions,
} from '../api/check-sample.js'
import type {
  ChannelSample,
  Channels,
  Entity,
  EntityId,
  EntitySettings,
  Fields,
  MoveOptions,
  Parent,
} from '../api/entity.js'
import type { MotionSample, MotionSettings, Planar, Pose } from '../api/motion.js'
import type { Room } from '../api/room.js'
import { toWorld } from '../motion/frames.js'
import { copyPose, createPose } from '../motion/pose.js'
import { predict } from '../motion/shadow.js'
import type { EntityContext } from './context.js'
import type { EntityRecord } from './entity.js'
import { changeFields, copyOwnFields, deletionsOf, type FieldChanges } from './fields.js'
import type { OwnedEntity } from './send/owned-entity.js'
import { ENTITY_CHECKS, pickSettings, publicSettings } from './settings.js'
import { PLACE_KEY } from './stamps.js'
import { ownState } from './values.js'

/** The object that users hold. It checks their arguments; the interface `Entity` has the documentation. */
export class EntityHandle implements Entity {
  readonly #record: EntityRecord
  readonly id: EntityId
  readonly kind: string
  readonly persistent: boolean
  readonly transferable: boolean

  constructor(record: EntityRecord) {
    this.#record = record
    this.id = record.id
    this.kind = record.kind
    this.persistent = record.outlivesWait
    this.transferable = record.transferable
  }

  get #context(): EntityContext {
    return this.#record.set.context
  }

  /** Undefined unless it is mine, and has not despawned. */
  get #owned(): OwnedEntity | undefined {
    return this.#record.present ? this.#record.owned : undefined
  }

  get #pose(): Pose {
    const record = this.#record
    // This runs for every entity in every frame, so the usual case comes first.
    record.isPoseHeld = true
    if (record.set.hasFrames && !record.attachment) return record.pose
    return record.present ? record.worldPose() : record.pose
  }

  get #localPose(): Pose {
    if (this.present) this.#record.drawIfUndrawn()
    this.#record.isPoseHeld = true
    return this.#record.attachment?.parent ? this.#record.localPose : this.#pose
  }

  get room(): Room {
    return this.#context.room()
  }

  get ownerId(): NodeId {
    return this.#record.shownOwnerId ?? this.#record.ownerId
  }

  get playerId(): PlayerId {
    const { ownerId } = this
    const row = this.#context.world().rowOf(this.id)
    // This node may never have met an owner that has left.
    return (row?.owner === ownerId && row.player) || this.#context.mesh.players.playerOf(ownerId)
  }

  get isMine(): boolean {
    return this.#record.life.is === 'owned'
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

  get parent(): Parent | undefined {
    return this.#record.attachment?.parent?.handle
  }

  get localPosition(): Vec3 {
    return this.#localPose.position
  }

  get localOrientation(): Quat {
    return this.#localPose.orientation
  }

  get channels(): Channels {
    if (this.present) this.#record.drawIfUndrawn()
    return this.#record.openChannels().channels
  }

  get scale(): Vec3 {
    if (this.present) this.#record.drawIfUndrawn()
    return this.#record.openChannels().scale
  }

  move(given: MoveOptions | Planar<MoveOptions>): void {
    const sample = this.#checkSample<MoveOptions>('move', given)
    const channels = this.#record.checkChannels(sample)
    this.#writing('move', true, channels)?.move(sample, channels)
    this.#context.events.deliver()
  }

  teleport(given: (MotionSample | Planar<MotionSample>) & ChannelSample): void {
    const sample = this.#checkSample<MoveOptions>('teleport', given)
    const channels = this.#record.checkChannels(sample)
    this.#writing('teleport', true, channels)?.teleport(sample, channels)
    this.#context.events.deliver()
  }

  setChannels(channels: Partial<Channels>, timeMs?: number): void {
    checkTime(timeMs)
    checkObject('channels', channels)
    const changes = this.#record.openChannels().check({ channels })
    this.#writing('setChannels', false, changes)?.setChannels(changes, timeMs)
    this.#context.events.deliver()
  }

  attach(parent: Parent): void {
    const record = this.#record
    const parentId = record.set.tree.check(record, parent)
    if (this.#ownedFor('attach') && parentId !== record.parentId)
      this.#context.events.after(() => record.reparent(parentId))
  }

  detach(): void {
    if (this.#ownedFor('detach') && this.#record.attachment)
      this.#context.events.after(() => this.#record.reparent(undefined))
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
    // No link carries them, and they must reach the next owner and every save.
    if (this.#owned && this.#record.persistent) this.#context.world().write([ownState(this.#record)])
  }

  poseAt(timeMs?: number, out: Pose = createPose()): Pose {
    return this.#record.worldPoseAt(this.#roomTime(timeMs), out)
  }

  shadowAt(timeMs?: number, out: Pose = createPose()): Pose {
    const roomMs = this.#roomTime(timeMs)
    const { playback, pdu, localPose, attachment } = this.#record
    if (playback) playback.shadowAt(roomMs, out)
    else if (pdu) predict(pdu, roomMs, out)
    else copyPose(out, localPose)
    const { parent } = this
    const frame = parent instanceof EntityHandle ? parent.shadowAt(timeMs) : attachment?.frameAt(roomMs)
    return frame ? toWorld(out, out, frame) : out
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
      ...(this.parent && { parentId: this.#record.parentId }),
      ...(copyJson({ ...this.#pose, channels: this.channels, scale: this.scale }) as object),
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

  #writing(call: string, isMove: boolean, channels: Channels | undefined): OwnedEntity | undefined {
    const owned = this.#ownedFor(call)
    if (owned && isMove) this.#record.wrote(PLACE_KEY)
    if (owned && channels) this.#record.wrote('c', channels)
    return owned
  }

  #changeFields(call: string, changes: FieldChanges): void {
    const fields = changeFields(this.#record.fields, changes, this.#context.settings.schemaOf(this.kind))
    const owned = this.#ownedFor(call)
    if (owned) this.#record.wrote('f', changes)
    owned?.setFields(fields)
    this.#context.events.deliver()
  }

  #roomTime(timeMs: number | undefined): number {
    checkTime(timeMs)
    return this.#context.clock.toRoom(timeMs ?? this.#context.frameTime())
  }
}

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
import type { EntityContext } from './context.js'
import { mergeOwnFields } from './fields.js'
import { Reckoner } from './owner/reckoner.js'
import type { Publication } from './publication.js'
import { Track } from './replica/track.js'
import { ENTITY_CHECKS, pickSettings } from './settings.js'

/** What never changes about an entity. */
export interface Identity {
  id: EntityId
  kind: string
  persistent: boolean
}

/** The object that users hold. Its motion comes from a `Reckoner` while it is mine, and a `Track` while not. */
export class Handle implements Entity {
  readonly id: EntityId
  readonly kind: string
  readonly persistent: boolean
  readonly settings: MotionSettings
  ownerId: NodeId = ''
  /** Rises with each change of owner. */
  epoch = 0
  present = false
  frozen = false
  /** Whether the user was told of it, and so must be told when it goes. */
  wasReplica = false
  /** Set while it is mine. */
  publication: Publication | undefined
  /** Set while it is not. */
  track: Track | undefined
  private pose = createPose()
  private earlierTeleports = 0

  constructor(
    private readonly context: EntityContext,
    identity: Identity,
    public fields: Fields,
    public ownSettings?: EntitySettings,
  ) {
    this.id = identity.id
    this.kind = identity.kind
    this.persistent = identity.persistent
    this.settings = context.settings.resolve(this.kind, ownSettings)
  }

  get room(): Room {
    return this.context.room()
  }

  get isMine(): boolean {
    return this.ownerId === this.context.mesh.id
  }

  get position(): Vec3 {
    return this.pose.position
  }

  get velocity(): Vec3 {
    return this.pose.velocity
  }

  get orientation(): Quat {
    return this.pose.orientation
  }

  get angularVelocity(): Vec3 {
    return this.pose.angularVelocity
  }

  get teleports(): number {
    return this.earlierTeleports + (this.motion?.teleports ?? 0)
  }

  /** The last PDU issued or received. */
  get pdu(): Pdu | undefined {
    return this.motion?.pdu
  }

  private get motion(): Reckoner | Track | undefined {
    return this.publication?.reckoner ?? this.track
  }

  move(sample: MoveOptions): void {
    checkSample(sample)
    if (this.present) this.publication?.move(sample)
  }

  teleport(sample: MotionSample): void {
    checkSample(sample)
    if (this.present) this.publication?.teleport(sample)
  }

  setFields(fields: Partial<Fields>): void {
    const merged = mergeOwnFields(this.fields, fields, this.context.settings.schemaOf(this.kind))
    if (!this.present || !this.publication) return
    this.fields = merged
    this.publication.fieldsChanged()
  }

  despawn(): void {
    if (this.present && this.publication) this.context.despawn(this)
  }

  configure(settings: EntitySettings): void {
    checkProperties('the settings', settings, ENTITY_CHECKS)
    this.ownSettings = { ...this.ownSettings, ...pickSettings(settings) }
    this.refreshSettings()
  }

  poseAt(timeMs?: number, out: Pose = createPose()): Pose {
    const roomMs = this.roomTime(timeMs)
    if (this.track) return this.track.poseAt(roomMs, out)
    if (this.present) this.publication?.advanceCoasting(this.context.mesh.localNow())
    return copyPose(out, this.pose)
  }

  shadowAt(timeMs?: number, out: Pose = createPose()): Pose {
    const roomMs = this.roomTime(timeMs)
    if (this.track) return this.track.shadowAt(roomMs, out)
    return this.pdu ? predict(this.pdu, roomMs, out) : copyPose(out, this.pose)
  }

  refreshSettings(): void {
    Object.assign(this.settings, this.context.settings.resolve(this.kind, this.ownSettings))
    this.track?.refresh()
    if (this.present) this.publication?.touch()
  }

  /** Starts reckoning as the owner. The caller makes the publication that holds the result. */
  startReckoning(first: MotionSample, coast: boolean, localMs: number): Reckoner {
    const previous = this.pdu
    this.earlierTeleports = this.teleports
    this.track = undefined
    return new Reckoner(this.settings, this.context.clock, coast, first, localMs, previous, this.pose)
  }

  /** Starts drawing from PDUs: from its present pose if `blend`, else right where the PDU puts it. */
  startTracking(pdu: Pdu, blend: boolean): void {
    const roomMs = this.context.mesh.roomNow()
    const isFirst = this.motion === undefined
    this.earlierTeleports = this.teleports + (blend || isFirst ? 0 : 1)
    this.publication = undefined
    if (isFirst) {
      this.track = new Track(this.settings, pdu, roomMs)
      this.pose = this.track.drawn
      return
    }
    if (!blend) predict(pdu, roomMs, this.pose)
    this.track = new Track(this.settings, pdu, roomMs, this.pose)
  }

  private roomTime(timeMs: number | undefined): number {
    checkTime(timeMs)
    return this.context.clock.toRoom(timeMs ?? this.context.frameTime())
  }
}

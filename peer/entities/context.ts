import type { EntityState, Stamps } from '../../protocol/entity-state.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Row } from '../../protocol/world.js'
import type { Entity, EntityId, EntitySettings } from '../api/entity.js'
import type { MeshEvents } from '../api/events.js'
import type { Pose } from '../api/motion.js'
import type { RoomSettings } from '../api/options.js'
import type { RecordingEvents } from '../api/recording.js'
import type { Room } from '../api/room.js'
import type { TrafficStats } from '../api/stats.js'
import type { EventQueue } from '../event-queue.js'
import type { MeshPort } from '../mesh/service.js'
import type { Frame } from './attachment.js'
import type { ChannelValues } from './channels.js'
import type { FieldState } from './fields.js'
import type { SettingsBook, SettingsInForce } from './settings.js'

/** What never changes about an entity. */
export interface Identity {
  readonly id: EntityId
  readonly kind: string
  /** It outlasts its owner's leaving: for good, or to wait for its player. */
  readonly persistent: boolean
  /** Whether the user asked for it to be persistent, so that it stays when a wait is over. */
  readonly outlivesWait: boolean
  readonly keepForMs: number | undefined
  readonly transferable: boolean
}

/** Who owns an entity. The epoch rises with each change. */
export interface Ownership {
  readonly ownerId: NodeId
  readonly epoch: number
}

/** What a node knows of an entity, whoever owns it. */
export interface EntityData extends Identity, Ownership {
  /** What users are given. */
  readonly handle: Entity
  /** The settings in force, and those among them that were set on this entity itself. */
  readonly settings: SettingsInForce
  ownSettings: EntitySettings | undefined
  /** As last moved, or as last drawn: in its parent's frame, if it has one. */
  readonly isPoseHeld: boolean
  readonly localPose: Pose
  readonly parentId: string | undefined
  /** Undefined until it has any channel, or is asked for them. */
  readonly channelValues: ChannelValues | undefined
  fields: FieldState
  /** The number of the last hit on it that an owner has handled. */
  readonly mark: number
  /** The local time at which a projectile ends. */
  readonly endsAtMs: number | undefined
  /** The entity at the top of its chain of parents, which may be itself. */
  root(): EntityData
  /** How recent its values are. Undefined while they are all its creator's. */
  stampsNow(): Stamps | undefined
  worldPose(): Readonly<Pose>
  /** Where in the world a PDU of it is drawn. */
  placeOf(pdu: Pdu): Vec3
}

/** What owners need to know of attachments, to say who must hold what. */
export interface EntityTree {
  /** The other nodes' entities that this node's own ride on. It is the same array until they change. */
  pinned(): readonly string[]
  /** Whether a persistent entity rides on this one. */
  carriesPersistent(id: EntityId): boolean
}

/** The world, as the entities know it: it says who owns what, and is told what becomes of them. */
export interface EntityWorld {
  rowOf(id: EntityId): Row | undefined
  /** The newest that the log or a snapshot has brought, or that this node has left with it. */
  valuesOf(id: EntityId): EntityState | undefined
  keepValues(state: EntityState): void
  /** Puts values in the log, for whoever owns the entities by then. */
  write(states: EntityState[]): void
  /** A world object, as something to attach to. */
  frameOf(key: string): Frame | undefined
  /** Reports the hits on an entity up to a mark. Returns whether listeners have yet to hear of some. */
  tellHits(id: EntityId, mark: number): boolean
  /** A PDU was issued or received, also for an entity that is held and not shown. */
  onPdu(id: EntityId, pdu: Pdu): void
  /** This node has spawned or declared an entity that outlasts it. */
  onLasting(id: EntityId): void
  onTaken(id: EntityId): void
  /** An owner despawned it: this node, or one that said so. */
  onDespawned(id: EntityId, isOwn: boolean, mark: number): void
  /** It is no longer held on this node, for whatever reason. */
  onRemoved(id: EntityId): void
}

/** What the room gives all of its entities. */
export interface EntityContext {
  readonly mesh: MeshPort
  readonly clock: { toRoom(localMs: number): number; shiftOf(roomMs: number): number }
  readonly events: Pick<
    EventQueue<MeshEvents & RecordingEvents>,
    'emit' | 'has' | 'call' | 'deliver' | 'after' | 'warnOnce' | 'later'
  >
  readonly roomSettings: Readonly<RoomSettings>
  readonly settings: SettingsBook
  world(): EntityWorld
  tree(): EntityTree
  room(): Room
  /** The time of the ticker's running step, which is exact. */
  stepTime(): number | undefined
  /** That, or else the time of the frame being computed. */
  frameTime(): number
  /** Where a peer's PDUs are counted. */
  countsOf(peerId: NodeId): TrafficStats
}

/** An entity without a row is its creator's. */
export function ownershipOf(context: EntityContext, id: EntityId): Ownership {
  const { owner = creatorOf(id), epoch = 0 } = context.world().rowOf(id) ?? {}
  return { ownerId: owner, epoch }
}

/** Empty for a scene object. */
export function creatorOf(id: EntityId): NodeId {
  return /^[a-z0-9]{1,32}(?=\.)/.exec(id)?.[0] ?? ''
}

export function isSceneObject(id: EntityId): boolean {
  return id.startsWith('@')
}

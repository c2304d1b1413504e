import type { Stamps } from '../../protocol/entity-messages.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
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
  /** It passes to the arbiter when its owner leaves: for good, or to wait for its player. */
  readonly persistent: boolean
  /** Whether the user asked for it to be persistent, so that it stays when a wait is over. */
  readonly outlivesWait: boolean
  readonly keepForMs: number | undefined
  readonly transferable: boolean
}

/** An entity whose node has left waits for that node's player. */
export interface Waiting {
  readonly ownerId: NodeId
  readonly playerId: PlayerId
  /** In local time, so that no step of the room's clock cuts the wait short. */
  untilMs: number
}

/** Who owns an entity. The epoch rises with each change. */
export interface Ownership {
  ownerId: NodeId
  epoch: number
}

/** An ownership as the ledger has it, with the node that owned the entity in the epoch before. */
export interface Tenure extends Ownership {
  previousId?: NodeId | undefined
  isAdopted?: boolean | undefined
}

/** What a node knows of an entity, whoever owns it. */
export interface EntityData extends Identity, Ownership {
  /** What users are given. */
  readonly handle: Entity
  /** The settings in force, and those among them that were set on this entity itself. */
  readonly settings: SettingsInForce
  ownSettings: EntitySettings | undefined
  /** As last moved, or as last drawn: in its parent's frame, if it has one. */
  readonly localPose: Pose
  readonly parentId: string | undefined
  /** Undefined until it has any channel, or is asked for them. */
  readonly channelValues: ChannelValues | undefined
  fields: FieldState
  readonly waiting: Waiting | undefined
  /** The entity at the top of its chain of parents, which may be itself. */
  root(): EntityData
  /** With `stamp` on what this node's user has set. Undefined unless an earlier owner's release is missing. */
  stampsNow(stamp: number): Stamps | undefined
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

/** The ledger, as the entities know it: it says who owns what, and is told what becomes of them. */
export interface EntityLedger {
  /** Undefined means the entity's creator, at epoch 0. */
  ownerOf(id: EntityId): Tenure | undefined
  /** A world object, as something to attach to. */
  frameOf(key: string): Frame | undefined
  /** A PDU was issued or received, also for an entity that is held and not shown. */
  onPdu(id: EntityId, pdu: Pdu): void
  /** Its owner despawned it: this node, or one that said so. */
  onDespawned(id: EntityId, persistent: boolean, isOwn: boolean): void
  /** Whether it is known to be despawned, for an entity that is about to be shown or taken. */
  refuses(id: EntityId): boolean
  /** The despawns that would be lost if this node left now and its links dropped their last messages. */
  unconfirmedDespawns(): { unrecorded: EntityId[]; despawned: EntityId[] }
  /** Hands over an entity of this node's, and calls back once the ledger has answered. */
  give(id: EntityId, to: NodeId, settle: () => void): void
  /** This node was named its owner, and never got its state. */
  onMissing(id: EntityId, epoch: number): void
  /** A persistent entity's owner has left. It is kept, frozen, for a new one. */
  onOrphaned(id: EntityId): void
  /** It is no longer held on this node, for whatever reason. */
  onRemoved(id: EntityId): void
}

/** What the room gives all of its entities. */
export interface EntityContext {
  readonly mesh: MeshPort
  readonly clock: { toRoom(localMs: number): number }
  readonly events: Pick<
    EventQueue<MeshEvents & RecordingEvents>,
    'emit' | 'has' | 'call' | 'deliver' | 'after' | 'warnOnce'
  >
  readonly roomSettings: Readonly<RoomSettings>
  readonly settings: SettingsBook
  ledger(): EntityLedger
  tree(): EntityTree
  /** The entities that wait for a peer's player, or are about to. */
  keptFor(peerId: NodeId): EntityId[]
  room(): Room
  /** The time of the ticker's running step, which is exact. */
  stepTime(): number | undefined
  /** That, or else the time of the frame being computed. */
  frameTime(): number
  /** Where a peer's PDUs are counted. */
  countsOf(peerId: NodeId): TrafficStats
}

export function ownershipOf(context: EntityContext, id: EntityId): Tenure {
  return context.ledger().ownerOf(id) ?? { ownerId: creatorOf(id), epoch: 0 }
}

export function creatorOf(id: EntityId): NodeId {
  return isSceneObject(id) ? '' : id.slice(0, id.indexOf('.'))
}

export function isSceneObject(id: EntityId): boolean {
  return id.startsWith('@')
}

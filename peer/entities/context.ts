import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import type { MeshEvents } from '../api/events.js'
import type { RoomSettings } from '../api/options.js'
import type { RecordingEvents } from '../api/recording.js'
import type { Room } from '../api/room.js'
import type { TrafficStats } from '../api/stats.js'
import type { Emitter } from '../emitter.js'
import type { MeshPort } from '../mesh/service.js'
import type { Handle } from './handle.js'
import type { SettingsBook } from './settings.js'

/** Who owns an entity. The epoch rises with each change. */
export interface Ownership {
  ownerId: NodeId
  epoch: number
}

/** What the ledger learns of entities. */
export interface EntityHooks {
  /** A PDU was issued or received, also for an entity that is held and not shown. */
  pdu?(entity: Handle, pdu: Pdu): void
  /** This node despawned it. */
  gone?(id: EntityId, epoch: number, persistent: boolean): void
  /** This node was named its owner, and never got its state. */
  missing?(id: EntityId, epoch: number): void
  /** A persistent entity's owner has left. It is kept, frozen, for a new one. */
  orphaned?(entity: Handle): void
  /** It is no longer held on this node, for whatever reason. */
  removed?(entity: Handle): void
}

/** What the room gives the entities. */
export interface EntityHost {
  readonly mesh: MeshPort
  readonly clock: { toRoom(localMs: number): number }
  readonly events: Pick<Emitter<MeshEvents & RecordingEvents>, 'emit' | 'has'>
  readonly roomSettings: Readonly<RoomSettings>
  readonly settings: SettingsBook
  room(): Room
  /** The time of the ticker's running step, which is exact. */
  stepTime(): number | undefined
  /** That, or else the time of the frame being computed. */
  frameTime(): number
  /** Where a peer's PDUs are counted. */
  countsOf(peerId: NodeId): TrafficStats
}

/** What all of a node's entities share. */
export interface EntityContext extends EntityHost {
  readonly hooks: EntityHooks
  despawn(entity: Handle): void
}

export function creatorOf(id: EntityId): NodeId {
  return isSceneObject(id) ? '' : id.slice(0, id.indexOf('.'))
}

export function isSceneObject(id: EntityId): boolean {
  return id.startsWith('@')
}

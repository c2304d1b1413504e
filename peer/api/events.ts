import type { Vec3 } from '../../protocol/geometry.js'
import type { Json } from '../../protocol/json.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Entity } from './entity.js'
import type { ReckonError } from './error.js'
import type { EntityOf, Kinds } from './kinds.js'
import type { PduCause } from './motion.js'
import type { Peer } from './peer.js'
import type { BudgetStatus } from './stats.js'

/** The state of the signaling socket. The mesh plays on without it, but nobody can join. */
export type ServerState = 'connecting' | 'connected' | 'lost'

/** Something from a peer that a check or a schema on this node turned down. */
export interface Refused {
  what: 'motion' | 'fields' | 'channels' | 'message' | 'transaction'
  /** The peer that sent it. */
  from: NodeId
  playerId: PlayerId
  /** For motion, fields and channels, if the entity is held here. */
  entity?: Entity<string, unknown>
  /** For people. It may quote the peer, so never treat it as markup. */
  reason: string
}

/** How much has arrived of something over 16 KiB. It is reported at the start, at every 2%, and when whole. */
export interface Progress {
  /** The shared world, as a joiner is sent it, or a peer's reliable message. */
  what: 'world' | 'message'
  from: NodeId
  receivedBytes: number
  totalBytes: number
}

/** What `room.on` reports about nodes and entities. Each event has one argument. */
export interface MeshEvents<K extends Kinds = Kinds> {
  /** A replica was created. A new listener is first told of those that exist. */
  spawn: EntityOf<K>
  /** An entity that is, or ever was, a replica on this node is gone. */
  despawn: EntityOf<K>
  /** An entity came within this node's visibility radius. */
  enter: EntityOf<K>
  /** A replica left this node's visibility radius. */
  exit: EntityOf<K>
  /** An entity changed owner. */
  owner: EntityOf<K>
  /** A replica's fields changed. */
  fields: EntityOf<K>
  /** This node changed the fields of an entity of its own. */
  ownFields: EntityOf<K>
  /** An entity was attached or detached, or lost its parent; see `entity.parent`. */
  parent: EntityOf<K>
  /** A replica froze or thawed; see `entity.frozen`. */
  freeze: EntityOf<K>
  /** A PDU was issued for an owned entity, or arrived for a replica (then it has no cause). */
  pdu: { entity: EntityOf<K>; position: Readonly<Vec3>; cause: PduCause | undefined }
  /** A peer is in the room. A new listener is first told of those that are. */
  join: Peer
  leave: Peer
  /** A peer's `link`, `linkReason` or `silent` changed. */
  link: Peer
  /** `room.hostId` changed. */
  host: PlayerId | undefined
  /** Without a listener, the first of each sort is written to the console. */
  refused: Refused
  /** A peer called `room.send`. The first listener is first told of those that came before it. */
  message: { from: NodeId; data: Json | Uint8Array }
  /** For a progress bar. */
  progress: Progress
  /** `room.update()` has brought the replicas up to this local time. */
  update: number
  /** A step of the ticker has run, for this local time. */
  step: number
  /** `room.budget.isMet` changed. */
  budget: BudgetStatus
  server: ServerState
  /**
   * This node is out of the room. There is no error if it called `leave` or its page is gone for good. The code is
   * `left` if the Back button may bring the page back, and otherwise says why the server turned the node out.
   */
  close: ReckonError | undefined
  /** Something went wrong and the room went on. Without a listener it is written to the console. */
  error: ReckonError
}

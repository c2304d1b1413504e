import type { Json } from '../../protocol/json.js'
import type { PlayerId, Role } from '../../protocol/players.js'
import type { SavedRoom } from '../../protocol/saved-room.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId, EntitySettings } from './entity.js'
import type { MeshEvents, ServerState } from './events.js'
import type { EntityOf, Kinds, SpawnOptionsOf } from './kinds.js'
import type {
  AnswerOf,
  DataOf,
  JsonLike,
  MessageHandler,
  Messages,
  PeerRequestOptions,
  SendOptions,
  Transactions,
} from './messages.js'
import type { Planar } from './motion.js'
import type { RoomSettings } from './options.js'
import type { Peer } from './peer.js'
import type { RecordingEvents } from './recording.js'
import type { BudgetStatus, RoomStats } from './stats.js'
import type { RequestOptions, SaveOptions, SharedWorld, WorldEvents } from './world.js'

/** What `room.on` reports. */
export interface RoomEvents<K extends Kinds = Kinds, T extends Transactions = Transactions>
  extends MeshEvents<K>,
    WorldEvents<K, T>,
    RecordingEvents {}

/** This node's membership of a room. */
export interface Room<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
> extends SharedWorld<K, T> {
  /** This node's id. */
  readonly id: NodeId
  /** This node's player. Without a `playerKey` it is the node's id. */
  readonly playerId: PlayerId
  readonly role: Role
  /** The `room` that was asked for, or the one that `match` found. A friend can join by it. */
  readonly roomName: string
  /** How many players the room takes. */
  readonly maxPlayers: number
  /** The player who may kick: the founder, also through a reload, and then the oldest. The server's `authorize` hook can name another. */
  readonly hostId: PlayerId | undefined
  /** Whether the room has gone on from the save that this node brought, in `restore` or `storage`. */
  readonly restored: boolean
  /** The same in every room and save of one world. Undefined until this node has the room's. */
  readonly worldId: string | undefined
  /** The other nodes in the room. A spectator lists players only. */
  readonly peers: ReadonlyMap<NodeId, Peer>
  /** The entities that other nodes own. */
  readonly replicas: ReadonlyMap<EntityId, EntityOf<K>>
  /** The entities that this node owns. */
  readonly owned: ReadonlyMap<EntityId, EntityOf<K>>
  /** The node that orders the ledger and whose clock is the reference. */
  readonly arbiterId: NodeId
  /** The connection to the signaling server. Play goes on while it is lost. */
  readonly server: ServerState
  /** The settings in force. Change them with `configure`. */
  readonly settings: Readonly<RoomSettings>
  /** How many of the units of every length in this room make a metre. */
  readonly unitsPerMetre: number
  /** Whether `budgetBytesPerS` is met, and at what price. */
  readonly budget: BudgetStatus
  /** The position threshold: short for `settings.threshold`, and can be assigned. */
  threshold: number

  /** Creates an entity that this node owns, and a replica of it on every other node. */
  spawn<Kind extends keyof K & string = keyof K & string>(
    options: SpawnOptionsOf<K, Kind> | Planar<SpawnOptionsOf<K, Kind>>,
  ): EntityOf<K, Kind>
  /** Brings every replica's pose up to a local time, by default this frame's. */
  update(timeMs?: number): void
  /** Room time in ms: the same on every node, and never running backwards. */
  now(): number
  /** Local time in ms: this node's own clock, which is `performance.now()`, or virtual in a simulation. */
  localTime(): number
  /** The room time of a local time, such as a frame's. Use it for a time that other nodes will read. */
  toRoomTime(localMs: number): number
  /** The local time of a room time, such as one in a message. Use it for `move`, `update` and `poseAt`. */
  toLocalTime(roomMs: number): number
  /** Listens for an event. Returns a function that stops listening. */
  on<Name extends keyof RoomEvents<K>>(
    name: Name,
    listener: (event: RoomEvents<K, T>[Name]) => void,
  ): () => void
  /**
   * The ticker: runs `step` at a fixed rate, in hidden tabs too. Entities moved in it are stamped with the
   * step's `timeMs`, a local time. Returns a function that stops it.
   */
  onStep(step: (dtS: number, timeMs: number) => void, stepsPerS?: number): () => void
  /** Changes this node's settings. */
  configure(settings: Partial<RoomSettings>): void
  /** Changes one kind's settings, on this node. */
  configureKind(kind: keyof K & string, settings: EntitySettings): void
  /** Sends a message of your own. Throws if it is too large, or if too much is already waiting. */
  send<Data>(data: Data & JsonLike<Data>, options?: SendOptions): void
  send(data: Json | Uint8Array, options?: SendOptions): void
  /** Sends a message of a type, to each peer's `onMessage`. Throws if it does not fit the type's schema. */
  post<Type extends keyof M & string>(type: Type, data: DataOf<M[Type]>, options?: SendOptions): void
  /** Sets the one handler for a type, which is first given those that came before it. Returns a function that removes it. */
  onMessage<Type extends keyof M & string>(type: Type, handler: MessageHandler<M[Type]>): () => void
  /** Resolves with what one peer's handler returns. Rejects if that throws, the peer leaves or the time runs out. */
  request<Type extends keyof M & string>(
    to: NodeId,
    type: Type,
    data: DataOf<M[Type]>,
    options?: PeerRequestOptions,
  ): Promise<AnswerOf<M[Type]>>
  /** Resolves with the entities that waited for this player, as soon as they are its own again or none can be. */
  reclaimed(): Promise<EntityOf<K>[]>
  /** The world at one moment, as JSON for `restore` and `load`. Rejects with `other-world` if it is not this node's. */
  save(options?: SaveOptions): Promise<SavedRoom>
  /** For the host: replaces the world with a save, or its JSON text. Every node gets `reset`. Throws if it cannot be opened. */
  load(save: SavedRoom | string, options?: RequestOptions): Promise<void>
  /** For the host: turns a player out, and keeps it out while the room lasts. Resolves once the server has. */
  kick(playerId: PlayerId, reason?: string): Promise<void>
  /** For the host: puts the room in the lobby with this data, or takes it out. */
  setListed(listed: boolean, data?: Json): void
  /** For the host: whether `match` may bring new players. One whose entities are kept still gets back in. */
  setOpen(open: boolean): void
  stats(): RoomStats
  /** Says goodbye and frees everything. Never throws, and may be called twice. */
  leave(): void
}

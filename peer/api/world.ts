import type { Quat, Vec3 } from '../../protocol/geometry.js'
import type { Json } from '../../protocol/json.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Entity, EntityId } from './entity.js'
import type { EntityOf, Kinds, SpawnOptionsOf } from './kinds.js'
import type { Parsed, Transactions } from './messages.js'
import type { Planar, Pose } from './motion.js'

/** An entity of any kind. */
export type AnyEntity = Entity<string, unknown>

/** What every request to the ledger takes. */
export interface RequestOptions {
  /** Stops waiting, and rejects with `aborted`. A request that was already sent may still take effect. */
  signal?: AbortSignal
}

/** What `room.claim` takes. By default a claim stands until it is released. */
export interface ClaimOptions<T extends Transactions = Transactions> extends RequestOptions {
  /** Release it this long after it is granted, even if the holder has left: an item's respawn time. */
  releaseAfterMs?: number
  /** Release it when the holder's node leaves or times out: a seat. */
  releaseOnLeave?: boolean
  /** A transaction that runs if the claim wins. They are one entry, so both happen or neither does. */
  transact?: { [Type in keyof T & string]: { type: Type; data?: Parsed<T[Type]> } }[keyof T & string]
}

/** What `room.save` takes. */
export interface SaveOptions extends RequestOptions {
  /** Save the room's world though this node brought another, and from now on write it to `storage` too. */
  force?: boolean
}

/** Something that was confirmed on one copy of a world, and could not stand when that copy met another. */
export interface Loss {
  /** `unknown`: entries that were too many to replay, or that a leaver could not hand on. */
  readonly what: 'claim' | 'object' | 'scheduled' | 'ownership' | 'unknown'
  /** The claim's or object's key, the event's type or the entity's id. */
  readonly key: string
  /** Whose it was. */
  readonly playerId: PlayerId
}

/** What `room.release` takes. */
export interface ReleaseOptions extends RequestOptions {
  /** Release it even if another node in the room holds it. */
  force?: boolean
}

/** One call of `room.transact`, as every node runs it. */
export interface Transaction<Type extends string = string, Data = Json> {
  readonly type: Type
  readonly data: Data
  /** The same on every node. There are 10 a second. */
  readonly tick: number
  /** The node that called `transact`. */
  readonly from: NodeId
  /** The sender's player: what to keep a score under. */
  readonly playerId: PlayerId
}

/** A transaction of one of the declared types. Checking `type` narrows `data`. */
export type TransactionOf<T extends Transactions> = {
  [Type in keyof T & string]: Transaction<Type, Parsed<T[Type]>>
}[keyof T & string]

/**
 * Returns the next state, as JSON of up to 1 MiB. It gets a draft, which it may change. It must depend on its
 * arguments alone, with no clock, randomness or `Math.sin`, and do nothing else: it also runs to predict and to replay.
 */
export type Reducer<State, T extends Transactions = Transactions> = (
  state: State,
  transaction: TransactionOf<T>,
) => State

/** State that a reducer keeps equal on every node that shares it. */
export interface SharedState<State> {
  /** Final, equal on every node, and frozen. The initial state until `ready`. */
  readonly value: State
  /** `value`, with every transaction that is known and has not run yet. Draw this. */
  readonly predicted: State
  /** False while the room's current state is on its way to this node. */
  readonly ready: boolean
}

/** What `room.addObject` takes. */
export interface ObjectOptions extends RequestOptions {
  /** Default: the origin. */
  position?: Vec3
  /** Default: not turned. */
  orientation?: Quat
  /** Yours to interpret. Up to 64 KiB. */
  data?: Json
}

/** What `room.placeObject` takes. */
export interface PlaceOptions extends RequestOptions {
  /** Default: as it is. */
  orientation?: Quat
}

/** What `room.animateObject` takes. */
export interface AnimationOptions extends RequestOptions {
  /** Counted from the call. */
  durationMs: number
  /** Where to move in a straight line. Default: stay in place. */
  to?: Vec3
  /** The orientation to turn to, by the shorter way. Default: do not turn. */
  orientation?: Quat
  /** Yours to interpret, such as the name of a clip. */
  name?: string
}

/** A door, a platform, a wall: something that nobody owns, and that any player can change. */
export interface WorldObject {
  readonly key: string
  /** As `addObject`, `updateObject` and `patchObject` have left it. */
  readonly data: Json
  /** Where it is at the moment of reading. */
  readonly position: Readonly<Vec3>
  /** At the moment of reading, too. */
  readonly orientation: Readonly<Quat>
  /** The last animation since it was placed. `progress` runs from 0 to 1, and stays there. */
  readonly animation: { readonly name: string; readonly progress: number } | undefined
}

/** What `room.schedule` takes. */
export interface ScheduleOptions extends RequestOptions {
  /** Your name for the event. */
  type: string
  /** Room time, such as `room.now() + 3000`. */
  atMs: number
  /** Any id: an entity's, a node's, an object's key. */
  source?: string
  /** Any id, like `source`. */
  target?: string
  /** Up to 64 KiB. */
  data?: Json
}

/** A scheduled event, as it fires. */
export interface ScheduledEvent {
  readonly type: string
  /** Room time. */
  readonly atMs: number
  readonly source: string | undefined
  readonly target: string | undefined
  readonly data: Json
  /** The node that scheduled it. */
  readonly from: NodeId
  /** That node's player. */
  readonly playerId: PlayerId
  /** How long after `atMs` it fired on this node. */
  readonly lateMs: number
}

/** What `room.requestOwnership` takes. */
export interface OwnershipOptions extends RequestOptions {
  /** Lock it in the same step: a grab. */
  lock?: boolean
}

/** What `room.hit` takes. */
export interface HitOptions extends RequestOptions {
  /** Where it struck. Default: where the projectile is drawn, or else the target. */
  point?: Vec3
  /** What struck. It hits at most once, and despawns when it has. */
  projectile?: AnyEntity
  /** Such as the damage. */
  data?: Json
}

/** A hit as its shooter claimed it. */
export interface Hit {
  /** The shooter's node. */
  readonly from: NodeId
  /** The shooter's player. */
  readonly playerId: PlayerId
  readonly targetId: EntityId
  /** Undefined for hitscan. */
  readonly projectileId: EntityId | undefined
  /** In the world. */
  readonly point: Readonly<Vec3>
  /** The room time of what the shooter drew. */
  readonly atMs: number
  readonly data: Json
}

/** The answer to a hit. It is confirmed once the target's owner has handled it. */
export type HitVerdict = { confirmed: true; reason?: undefined } | { confirmed: false; reason: string }

/** What the arbiter knows when it judges a hit. */
export interface HitEvidence {
  /** Undefined if the arbiter does not hold it. */
  readonly target: AnyEntity | undefined
  /** Why the built-in rule would refuse the hit, or undefined if it would confirm it. */
  readonly objection: string | undefined
  /** Where an entity was at a room time in the last 2 s. */
  poseAt(entityId: EntityId, roomMs: number): Pose | undefined
}

/** Runs on the arbiter alone. Returns the reason to refuse a hit, or undefined to confirm it. */
export type HitRule = (hit: Hit, evidence: HitEvidence) => string | undefined

/** How the ledger is doing on this node. */
export interface LedgerStatus {
  /** True while this node is one of the voters, of which there are at most five. */
  readonly voting: boolean
  /** The tick that this node is on. There are 10 a second. */
  readonly tick: number
  /** How long after it was ordered the last transaction was to run. */
  readonly delayMs: number
  /** This node's requests that have not settled. */
  readonly waiting: number
  /** How many entries are final here. */
  readonly entries: number
  /** Transactions run on this node, and those of them that arrived after their tick. */
  readonly transactions: number
  readonly lateTransactions: number
  /** Of all final state. Equal on nodes that have the same `entries` and have run them all. */
  checksum(): number
}

/** Join options for the shared world. Give every node that may become the arbiter the same hit options. */
export interface WorldOptions {
  /** Run transactions this many ticks after their own, so that fewer are late. Default 0. */
  ticksBehind?: number
  /** For the built-in hit rule: how far from an entity's position it can be struck. Default 2 m. */
  hitRadius?: number
  /** Replaces the built-in hit rule. */
  hitRule?: HitRule
}

/** What `room.on` reports about the shared world. */
export interface WorldEvents<K extends Kinds = Kinds, T extends Transactions = Transactions> {
  /** On every node, the sender too, in one order. `lateMs` is 0 unless it arrived after its tick. */
  transaction: TransactionOf<T> & { readonly lateMs: number }
  /** `holderOf(key)` or `isTaken(key)` changed. */
  claim: { key: string; holder: NodeId | undefined; playerId: PlayerId | undefined; taken: boolean }
  /** A world object changed. Those that come with a snapshot are reported as added. */
  object: { object: WorldObject; change: 'add' | 'remove' | 'place' | 'animate' }
  /** `updateObject` or `patchObject` changed a world object's data. */
  objectData: WorldObject
  /** The value of a shared state changed. */
  state: { name: string; value: Json }
  /** What a shared state is expected to become has changed, or has been taken back. */
  predicted: { name: string; value: Json }
  /** Once on the target's owner, with `target.isMine` true: this is when hit points change. Then on every other node. */
  hit: Hit & { readonly target: EntityOf<K> | undefined }
  /** The time of an event from `room.schedule` has come. */
  scheduled: ScheduledEvent
  /** This node's copy of a shared state did not match the checksum, and is being replaced. */
  diverged: { name: string }
  /** This node was away for so long that it has missed `transaction` and `hit` events. Nothing is lost. */
  resync: { skippedEntries: number }
  /** The world is not what this node was told: it met another copy, or the host loaded a save. Draw it again. */
  reset: { reason: string; lost: readonly Loss[] }
}

/**
 * What every node agrees on. Bad arguments throw at the call. A request waits through joining and failover,
 * and rejects only if this node leaves, the caller aborts or a table is full. One node's requests take
 * effect in the order they were made.
 */
export interface SharedWorld<K extends Kinds = Kinds, T extends Transactions = Transactions> {
  /** How the ledger is doing on this node. */
  readonly ledger: LedgerStatus
  /** World objects by key, with the changes that are known and not final yet. */
  readonly objects: ReadonlyMap<string, WorldObject>

  /** True for one call on one node, until the key is released. Asking again as the holder gives false. */
  claim(key: string, options?: ClaimOptions<T>): Promise<boolean>
  /** Frees a key that this player holds, or whose holder has left. False if it did not. */
  release(key: string, options?: ReleaseOptions): Promise<boolean>
  /** The node that won a key, by the final entries. Undefined if it is free. */
  holderOf(key: string): NodeId | undefined
  /** The player whose node claimed a key. */
  playerOf(key: string): PlayerId | undefined
  /** Whether to hide the item: true while the key is held, and from the moment that this node knows of a claim. */
  isTaken(key: string): boolean

  /** Runs a transaction on every node, on the same tick. Resolves when it has run here. Up to 64 KiB. */
  transact<Type extends keyof T & string>(
    type: Type,
    data?: Parsed<T[Type]>,
    options?: RequestOptions,
  ): Promise<void>
  /** Keeps a state that every transaction passes through. It lasts as long as the world. */
  share<State>(name: string, initial: State, reducer: Reducer<State, T>): SharedState<State>
  /** Fires `scheduled` once on every node at a room time. Resolves when that is agreed. */
  schedule(event: ScheduleOptions): Promise<void>

  /** False if the key exists already, so every node may add the same object. */
  addObject(key: string, options?: ObjectOptions): Promise<boolean>
  /** This and the next four give false if there is no such object. */
  removeObject(key: string, options?: RequestOptions): Promise<boolean>
  /** Puts it there at once, and ends its animation. */
  placeObject(key: string, position: Vec3, options?: PlaceOptions): Promise<boolean>
  /** Replaces its data, and leaves its motion alone. */
  updateObject(key: string, data: Json, options?: RequestOptions): Promise<boolean>
  /** Sets some keys of its data and keeps the others, so that edits of different keys all stand. */
  patchObject(key: string, patch: Readonly<Record<string, Json>>, options?: RequestOptions): Promise<boolean>
  /** Moves and turns it from where it is, in step on every node. */
  animateObject(key: string, animation: AnimationOptions): Promise<boolean>
  /** The object once this node has run everything that the arbiter had ordered when it was asked. */
  fetchObject(key: string, options?: RequestOptions): Promise<WorldObject | undefined>

  /** A persistent entity that exists once, however many nodes declare its key. The first to ask owns it. */
  declare<Kind extends keyof K & string = keyof K & string>(
    key: string,
    options: SpawnOptionsOf<K, Kind> | Planar<SpawnOptionsOf<K, Kind>>,
  ): EntityOf<K, Kind>
  /** True if this node now owns it. False if it is locked, gone or not transferable, or another request came first. */
  requestOwnership(entity: AnyEntity, options?: OwnershipOptions): Promise<boolean>
  /** Hands over an entity that this node owns, and unlocks it. */
  giveOwnership(entity: AnyEntity, to: NodeId, options?: RequestOptions): Promise<boolean>
  /** Refuses, or allows again, all requests for an entity that this node owns. */
  lockOwnership(entity: AnyEntity, locked?: boolean, options?: RequestOptions): Promise<boolean>
  /** Whether requests for an entity are refused just now. */
  isLocked(entity: AnyEntity): boolean

  /** Spawns an entity that coasts, and despawns when it hits or after `lifeMs`, by default 5000. */
  fire<Kind extends keyof K & string = keyof K & string>(
    options: (SpawnOptionsOf<K, Kind> | Planar<SpawnOptionsOf<K, Kind>>) & { lifeMs?: number },
  ): EntityOf<K, Kind>
  /**
   * Claims a hit on the target as it is drawn. Show it at once, and take it back unless it is confirmed.
   * Any node may report a projectile's hit: only the owner's report is sent, and the others await its verdict.
   */
  hit(target: AnyEntity, options?: HitOptions): Promise<HitVerdict>
  /** Whether to hide a projectile: true from `hit` on, and false again if that hit is refused. */
  isSpent(projectile: AnyEntity): boolean
}

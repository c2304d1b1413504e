import type { Entry, HeldState, LedgerMessage, Snapshot } from '../../protocol/ledger.js'
import type { Operation, Result, TableRows } from '../../protocol/ledger-operations.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId, SpawnOptions } from '../api/entity.js'
import type { ReckonError } from '../api/error.js'
import type { Refused } from '../api/events.js'
import type { AnyEntity, WorldEvents } from '../api/world.js'

/** What the shared world reports. */
export interface LedgerEvents extends WorldEvents {
  error: ReckonError
  refused: Refused
}
export type Emit = <Name extends keyof LedgerEvents>(name: Name, event: LedgerEvents[Name]) => void

/** The tables were replaced: by a snapshot, or by nothing when another incarnation took over. */
export interface Restoration {
  before: TableRows
  /** The last final index before. 0 after a reset. */
  fromIndex: number
  snapshot: Snapshot | undefined
  /** The new tables do not continue the old ones. */
  isReset: boolean
}

/** One set of operations on the ledger, with this node's side of them. */
export interface Rule {
  /**
   * Sees every final entry, and returns a result for those that are its own. What it writes to the tables,
   * and what it returns, must depend on the tables and the entry alone.
   */
  apply(entry: Entry, index: number): Result | undefined
  restore?(restoration: Restoration): void
  /** On the arbiter: a reason to refuse a request before it is ordered. */
  vet?(operation: Operation, from: NodeId): string | undefined
  /** On the arbiter: orders what is due of its own accord. Returns the room time of the next duty. */
  duty?(roomMs: number, order: (operation: Operation) => void): number
  /** Returns the room time that it next needs. */
  poll?(roomMs: number): number
  onMessage?(peerId: NodeId, message: LedgerMessage): void
  /** What this node holds outside the tables, for a successor's `inherit`. */
  handOff?(): HeldState[]
  inherit?(states: HeldState[]): void
  /** Messages to and from this peer may have been lost. */
  onLinkLost?(peerId: NodeId): void
}

/** What the rules need of this node's entities. */
export interface EntityAccess {
  /** Also those that are held and not shown. */
  get(id: EntityId): AnyEntity | undefined
  ids(): Iterable<EntityId>
  spawn(options: SpawnOptions): AnyEntity
  declare(key: string, options: SpawnOptions): AnyEntity
  outlivesOwner(id: EntityId): boolean
  /** Whether it is held here, and nobody may request it. */
  isGuarded(id: EntityId): boolean
  ownerChanged(id: EntityId): void
  onReset(): void
  objectChanged(key: string, isGone: boolean): void
  /** Calls back once a hand-over to this node is complete, with whether the entity arrived. */
  whenTaken(id: EntityId, done: (hasArrived: boolean) => void): void
  retire(id: EntityId): void
}

import type { Entry, LedgerMessage } from '../../protocol/ledger.js'
import type { NodeId, View } from '../../protocol/signaling.js'
import type { Act, Copy, Operation, Result, WorldData } from '../../protocol/world.js'
import type { Envelope } from '../mesh/service.js'

/** A copy of a world that waits to meet the room's. */
export interface Visitor {
  readonly copy: Copy
  /** Called once what came of the meeting is final. */
  done(hasStood: boolean): void
}

/** Orders an operation of the arbiter's own, or an act that a leaver left. */
export type Order = (what: Operation | Act) => void

/** What the log is of. The ledger orders entries and knows no rule: the world gives them their meaning. */
export interface Machine {
  /** False while a save that this node is to bring is still being read. */
  readonly isReady: boolean
  /** Undefined until that request has run. */
  resultOf(from: NodeId, serial: number): Result | undefined
  /** It has been asked for, and is not final. With an index it has been ordered. */
  foresee(act: Act, index?: number): void
  /** It will not happen after all. */
  forget(act: Pick<Act, 'from' | 'serial'>): void
  /** Whether other nodes show it before it is final. */
  isPredicted(operation: Operation): boolean
  /** The nodes that wait for an entry, and so are told as each voter gets it. */
  awaitersOf(entry: Entry): NodeId[]
  apply(entry: Entry): void
  snapshot(): WorldData
  /** What this node holds that the room's world lacks, if anything. */
  copyFor(world: WorldData): Copy | undefined
  install(world: WorldData, hasStood: boolean): void
  onView(view: View): void
  onClockStep(): void
  /** The room was founded twice, and this node is now in the other. */
  onAnotherRoom(): void
  onMessage(peerId: NodeId, message: LedgerMessage): void
  onLink(peerId: NodeId): void
  goodbye(serverRelays: boolean): Envelope
  onGoodbye(from: NodeId, bytes: Uint8Array, roomMs: number): void
  /** This and `duty` return the room time at which they are next needed. */
  poll(roomMs: number): number

  // The arbiter's alone.
  duty(roomMs: number, order: Order): number
  /** A reason to refuse a request before it is ordered. */
  vet(operation: Operation, from: NodeId): string | undefined
  nextVisitor(): Visitor | undefined
  /** Only while every entry is final. There is no operation if the copy changes nothing. */
  meet(copy: Copy): { operation?: Operation; stands: boolean }
}

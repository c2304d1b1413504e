import type { LedgerMessage, Snapshot } from '../../../protocol/ledger.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { MeshPort, Urgency } from '../../mesh/service.js'
import type { Machine } from '../machine.js'
import type { Log } from './log.js'

/** What the arbiter's and the follower's half of replication need from the node around them. */
export interface ReplicationHost {
  readonly mesh: MeshPort
  readonly log: Log
  readonly machine: Machine
  readonly prefersArbiter: boolean
  /** No entry may have an earlier tick. */
  readonly lastTick: number
  wake(): void
  send(peerId: NodeId, message: LedgerMessage, urgency?: Urgency): void
  /** Whether the peer's link is open, and has carried something in the last 5 s. */
  hears(peerId: NodeId): boolean
  /** Whether a peer's link has yet to open, and has not had 5 s to do so. */
  isConnecting(peerId: NodeId): boolean
  install(snapshot: Snapshot, hasStood: boolean): void
}

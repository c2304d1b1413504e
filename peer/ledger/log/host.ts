import type { Entry, LedgerMessage, Request, Snapshot } from '../../../protocol/ledger.js'
import type { TableRows } from '../../../protocol/ledger-operations.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import type { Log } from './log.js'

/** What the arbiter's and the follower's half of replication need from the node around them. */
export interface ReplicationHost {
  readonly mesh: MeshPort
  readonly log: Log
  send(peerId: NodeId, message: LedgerMessage): void
  /** Whether the peer's link is open, and has carried something in the last 5 s. */
  hears(peerId: NodeId): boolean
  /** The arbiter's reason to refuse a request, from what only it knows. */
  vet(request: Request, from: NodeId): Entry['refusal']
  /** The serial of a node's last request that is final. */
  lastFinalSerial(node: NodeId): number
  saveTables(): TableRows
  install(snapshot: Snapshot): void
  /** This node is about to lead a room whose ledger nobody within reach holds. */
  startAnew(): void
}

import type { Entry, LedgerMessage, Request, Snapshot } from '../../../protocol/ledger.js'
import type { Operation, TableRows } from '../../../protocol/ledger-operations.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import type { Log } from './log.js'

/** What the arbiter's and the follower's half of replication need from the node around them. */
export interface ReplicationHost {
  readonly mesh: MeshPort
  readonly log: Log
  wake(): void
  send(peerId: NodeId, message: LedgerMessage): void
  /** Whether the peer's link is open, and has carried something in the last 5 s. */
  hears(peerId: NodeId): boolean
  /** Whether a peer's link has yet to open, and has not had 5 s to do so. */
  isConnecting(peerId: NodeId): boolean
  /** The arbiter's reason to refuse a request, from what only it knows. */
  vet(request: Request, from: NodeId): Entry['refusal']
  /** The serial of a node's last request that is final. */
  lastFinalSerial(node: NodeId): number
  saveTables(): TableRows
  install(snapshot: Snapshot): void
  /** What a new arbiter must order first: an entry for each gap in the views that the log has none for. */
  gapFindings(): Operation[]
}

/** The final state, with those of the recent transactions that its receiver should still run. */
export function takeSnapshot(
  host: ReplicationHost,
  isMissed: (entry: Entry, index: number) => boolean,
): Snapshot {
  const { log } = host
  const missed: [number, Entry][] = []
  for (let index = log.base + 1; index <= log.final; index++) {
    const entry = log.at(index)
    if (entry?.operation.op === 'transact' && !entry.refusal && isMissed(entry, index)) {
      missed.push([index, entry])
    }
  }
  return {
    index: log.final,
    tick: log.finalTick,
    epochStarts: log.epochStarts,
    tables: host.saveTables(),
    missed,
  }
}

import type { NodeId } from '../../protocol/signaling.js'
import type { TelemetryRow } from '../api/recording.js'
import { wireBytesPerPeer } from './packet-cost.js'

export const HISTORY_S = 60
export const FIXED_RATE_HZ = 20

/** What the table and charts show of one node for one second. */
export interface Rates {
  /** Wire bytes sent to all peers, without telemetry. */
  bytesPerS: number
  telemetryBytesPerS: number
  /** What snapshots of the same entities at a fixed rate would have cost. */
  fixedRateBytesPerS: number
  /** To each peer. */
  pdusPerS: number
  errorM: number
  threshold: number
}

/** The last minute of every node's telemetry. */
export class History {
  /** By node, then by whole second of room time, oldest first. */
  readonly nodes = new Map<NodeId, Map<number, Rates>>()
  latestS = 0

  /** `relayedShare` is that of this node's links, and stands in for a peer's. */
  constructor(
    private readonly ownId: NodeId,
    private readonly relayedShare: () => number,
  ) {}

  add(row: TelemetryRow): void {
    const second = Math.round(row.timeMs / 1000)
    if (row.nodeId === this.ownId) this.advanceTo(second)
    // A peer's row may come just ahead of this node's own, but no further.
    else if (Math.abs(second - this.latestS) > HISTORY_S) return
    const seconds = this.nodes.get(row.nodeId) ?? new Map<number, Rates>()
    this.nodes.set(row.nodeId, seconds.set(second, ratesOf(row, this.relayedShare())))
  }

  /** How far back a chart should reach: short at first, so that a newcomer's few seconds fill it. */
  get spanS(): number {
    const firstS = Math.min(...[...this.nodes.values()].flatMap((seconds) => [...seconds.keys()]))
    return Math.min(Math.max(this.latestS - firstS, 20), HISTORY_S)
  }

  /** A node's latest figures. Undefined if it has not reported lately. */
  recent(nodeId: NodeId): Rates | undefined {
    return (
      this.meanAt(nodeId, this.latestS) ??
      this.meanAt(nodeId, this.latestS - 1) ??
      this.meanAt(nodeId, this.latestS - 2)
    )
  }

  /** The mean of three seconds, which is steadier to read. It does not blur a change of threshold. */
  meanAt(nodeId: NodeId, second: number): Rates | undefined {
    const seconds = this.nodes.get(nodeId)
    const last = seconds?.get(second)
    if (!last) return undefined
    const rows = [second - 2, second - 1, second].flatMap((each) => seconds?.get(each) ?? [])
    const alike = rows.filter((row) => row.threshold === last.threshold)
    const mean = (name: keyof Rates): number => alike.reduce((sum, row) => sum + row[name], 0) / alike.length
    return {
      bytesPerS: mean('bytesPerS'),
      telemetryBytesPerS: mean('telemetryBytesPerS'),
      fixedRateBytesPerS: mean('fixedRateBytesPerS'),
      pdusPerS: mean('pdusPerS'),
      errorM: mean('errorM'),
      threshold: last.threshold,
    }
  }

  /** What this node has sent since a second of room time, as far as the history goes back. */
  sentSince(second: number): { bytesPerS: number; seconds: number } {
    const rows = [...(this.nodes.get(this.ownId) ?? [])].filter(([each]) => each > second)
    const bytes = rows.reduce((sum, [, row]) => sum + row.bytesPerS, 0)
    return { bytesPerS: bytes / Math.max(rows.length, 1), seconds: rows.length }
  }

  /** Each second in which some node's threshold settled on a new value, oldest first. A drag counts once. */
  thresholdChanges(): { second: number; threshold: number }[] {
    const changes = [...this.nodes.values()].flatMap((seconds) =>
      [...seconds]
        .filter(([second, { threshold }]) => threshold !== (seconds.get(second - 1)?.threshold ?? threshold))
        .filter(([second, { threshold }]) => threshold === (seconds.get(second + 1)?.threshold ?? threshold))
        .map(([second, { threshold }]) => ({ second, threshold })),
    )
    // A change for the whole room may reach some nodes in the next second.
    return changes
      .sort((a, b) => a.second - b.second)
      .filter(({ second, threshold }, index) => {
        const before = changes[index - 1]
        return before?.threshold !== threshold || second - before.second > 1
      })
  }

  private advanceTo(latestS: number): void {
    this.latestS = latestS
    for (const [nodeId, seconds] of this.nodes) {
      for (const second of seconds.keys()) {
        if (Math.abs(latestS - second) > HISTORY_S) seconds.delete(second)
      }
      if (seconds.size === 0) this.nodes.delete(nodeId)
    }
  }
}

function ratesOf(row: TelemetryRow, relayedShare: number): Rates {
  const perS = 1000 / Math.max(row.durationMs, 1)
  const pdus = Object.values(row.sentPdus).reduce((sum, count) => sum + count, 0)
  // As in the benchmark's baseline.
  const snapshotBytes = 3 + 13 * row.entityCount
  return {
    bytesPerS: Math.max(row.sentWireBytes - row.sentTelemetryBytes, 0) * perS,
    telemetryBytesPerS: row.sentTelemetryBytes * perS,
    fixedRateBytesPerS:
      FIXED_RATE_HZ * wireBytesPerPeer(snapshotBytes, row.peerCount, relayedShare) * row.peerCount,
    pdusPerS: (pdus * perS) / Math.max(row.peerCount, 1),
    errorM: row.meanErrorM,
    threshold: row.threshold,
  }
}

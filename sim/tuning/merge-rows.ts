import type { TelemetryRow } from '../../peer/api/recording.js'

const SHORT_ID_LENGTH = 6

/** One node's rates over all its rows. */
export interface NodeSummary {
  nodeId: string
  name: string
  durationS: number
  sentWireBytesPerS: number
  peakSentWireBytesPerS: number
  sentTelemetryBytesPerS: number
  receivedWireBytesPerS: number
  pdusPerS: number
  meanErrorM: number
}

export interface NodeHistory {
  /** Its name, with the start of its id where the name does not tell it apart. */
  label: string
  /** By time. */
  rows: TelemetryRow[]
  summary: NodeSummary
}

/** The rows of one or more recordings, by node. */
export interface MergedRows {
  startMs: number
  durationS: number
  nodes: NodeHistory[]
}

/** Nodes that record together hold the same rows, so each node and second is taken once. */
export function mergeRows(rows: TelemetryRow[]): MergedRows {
  const byTime = [...rows].sort((a, b) => a.timeMs - b.timeMs || (a.nodeId < b.nodeId ? -1 : 1))
  const byNode = new Map<string, TelemetryRow[]>()
  for (const row of byTime) {
    const history = byNode.get(row.nodeId) ?? []
    byNode.set(row.nodeId, history)
    if (history.at(-1)?.timeMs !== row.timeMs) history.push(row)
  }

  const nodes = [...byNode].map(([nodeId, history]) => ({
    rows: history,
    summary: summarise(nodeId, history),
  }))
  const uses = new Map<string, number>()
  for (const { summary } of nodes) uses.set(summary.name, (uses.get(summary.name) ?? 0) + 1)
  const labelOf = ({ name, nodeId }: NodeSummary): string => {
    const shortId = nodeId.slice(0, SHORT_ID_LENGTH)
    if (name === '') return shortId
    return uses.get(name) === 1 ? name : `${name} (${shortId})`
  }
  const startMs = (byTime[0]?.timeMs ?? 0) - 1000
  return {
    startMs,
    durationS: ((byTime.at(-1)?.timeMs ?? 0) - startMs) / 1000,
    nodes: nodes.map((node) => ({ label: labelOf(node.summary), ...node })),
  }
}

export function perSecond(row: TelemetryRow, count: number): number {
  return (count * 1000) / row.durationMs
}

export function pdusPerS(row: TelemetryRow): number {
  const pdus = Object.values(row.sentPdus).reduce((sum, count) => sum + count, 0)
  return perSecond(row, pdus)
}

function summarise(nodeId: string, rows: TelemetryRow[]): NodeSummary {
  const durationMs = rows.reduce((sum, row) => sum + row.durationMs, 0)
  const meanOverTime = (figure: (row: TelemetryRow) => number): number =>
    rows.reduce((sum, row) => sum + figure(row) * row.durationMs, 0) / durationMs
  return {
    nodeId,
    name: rows.at(-1)?.name ?? '',
    durationS: durationMs / 1000,
    sentWireBytesPerS: meanOverTime((row) => perSecond(row, row.sentWireBytes)),
    peakSentWireBytesPerS: rows.reduce((peak, row) => Math.max(peak, perSecond(row, row.sentWireBytes)), 0),
    sentTelemetryBytesPerS: meanOverTime((row) => perSecond(row, row.sentTelemetryBytes)),
    receivedWireBytesPerS: meanOverTime((row) => perSecond(row, row.receivedWireBytes)),
    pdusPerS: meanOverTime(pdusPerS),
    meanErrorM: meanOverTime((row) => row.meanErrorM),
  }
}

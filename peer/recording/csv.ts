import { TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import type { TelemetryRow } from '../api/recording.js'
import type { TrafficStats } from '../api/stats.js'

/** The plain counts that a row takes from `room.stats()`. */
export const COUNTERS = [
  'sentWireBytes',
  'receivedWireBytes',
  'sentPayloadBytes',
  'receivedPayloadBytes',
  'sentTelemetryBytes',
  'receivedTelemetryBytes',
  'sentPackets',
  'receivedPackets',
  'receivedPdus',
  'droppedMessages',
] as const satisfies readonly (keyof TrafficStats)[]

/** The numeric columns that have the name of their field in a row. */
export const FIGURE_COLUMNS = [
  'durationMs',
  'threshold',
  'meanErrorM',
  'entityCount',
  'peerCount',
  ...COUNTERS,
] as const

/** One line for each row, by time. Without the byte-order mark Excel would garble names. */
export function rowsToCsv(rows: readonly TelemetryRow[]): string {
  const header = ['timeMs', 'nodeId', 'name', ...FIGURE_COLUMNS, ...TELEMETRY_CAUSES.map((c) => `${c}Pdus`)]
  const lines = [...rows]
    .sort((a, b) => a.timeMs - b.timeMs)
    .map((row) => [
      row.timeMs,
      textCell(row.nodeId),
      textCell(row.name),
      ...FIGURE_COLUMNS.map((column) => row[column]),
      ...TELEMETRY_CAUSES.map((cause) => row.sentPdus[cause]),
    ])
  return `\uFEFF${[header, ...lines].map((cells) => `${cells.join(',')}\r\n`).join('')}`
}

/** Quotes text, with an apostrophe before anything that a spreadsheet would run as a formula. */
function textCell(text: string): string {
  const inert = /^(\s*[=+\-@]|['\t\r])/.test(text) ? `'${text}` : text
  return `"${inert.replaceAll('"', '""')}"`
}

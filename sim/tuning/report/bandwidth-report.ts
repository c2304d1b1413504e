import type { TelemetryRow } from '../../../peer/api/recording.js'
import { counted } from '../../traces/file-error.js'
import { formatDuration, formatLength, formatNumber, formatRate } from '../format.js'
import { type MergedRows, type NodeHistory, pdusPerS, perSecond } from '../merge-rows.js'
import { type Axis, axisFromZero, linearAxis, logAxis } from './axis.js'
import { chart, type Point, type Series } from './chart.js'
import { html, type Markup } from './markup.js'
import { COLOURS, page, table } from './page.js'

const SIZE = { width: 824, height: 210 }
/** More points than this in one line are averaged, so that hours of rows still make a small page. */
const MAX_POINTS = 1200
/** A row that ends later than this after the one before, beyond its own length, follows a gap. */
const GAP_MS = 1500

/** One self-contained page of what each node sent and received over time. */
export function bandwidthReport(fileNames: string[], merged: MergedRows): string {
  const { nodes, durationS } = merged
  const title = `Bandwidth of ${counted(nodes.length, 'node')} over ${formatDuration(durationS)}`
  const summaries = nodes.map(({ label, summary }) => [
    label,
    formatDuration(summary.durationS),
    formatRate(summary.sentWireBytesPerS),
    formatRate(summary.peakSentWireBytesPerS),
    formatRate(summary.sentTelemetryBytesPerS),
    formatRate(summary.receivedWireBytesPerS),
    formatNumber(summary.pdusPerS),
    formatLength(summary.meanErrorM),
  ])
  const headings = ['Node', 'Recorded', 'Sent', 'Peak', 'Telemetry', 'Received', 'PDUs a second', 'Own error']
  const overTime = chartMaker(merged)
  const sent = (row: TelemetryRow): number => perSecond(row, row.sentWireBytes)
  const received = (row: TelemetryRow): number => perSecond(row, row.receivedWireBytes)
  const thresholds = nodes.flatMap((node) => node.rows.map((row) => row.threshold))
  const thresholdAxis = logAxis(thresholds, 1e-4, formatLength)
  const errorNote =
    'The mean distance between a node’s entities and their shadows. Peers see more, by latency.'

  return page(
    title,
    html`<header><h1>${title}</h1><p>From ${fileNames.join(', ')}</p></header>
${table(headings, summaries)}
${overTime('Sent', 'Wire bytes to all peers, with headers and telemetry.', sent, formatRate)}
${overTime('Threshold', 'The position threshold of each node.', (row) => row.threshold, thresholdAxis)}
${overTime('PDUs a second', 'A PDU that goes to three peers counts three times.', pdusPerS, formatNumber)}
${overTime('Own error', errorNote, (row) => row.meanErrorM, formatLength)}
${overTime('Received', 'Wire bytes from all peers.', received, formatRate)}`,
  )
}

type Figure = (row: TelemetryRow) => number
type ChartMaker = (title: string, note: string, figure: Figure, y: Axis | Axis['format']) => Markup

function chartMaker({ nodes, startMs, durationS }: MergedRows): ChartMaker {
  const colours = Object.values(COLOURS)
  return (title, note, figure, y) => {
    const series = nodes.map(
      (node, index): Series => ({
        name: node.label,
        colour: colours[index % colours.length] ?? COLOURS.grey,
        style: index < colours.length ? 'line' : 'dashed',
        points: pointsOf(node, figure, startMs),
      }),
    )
    const values = series.flatMap(({ points }) => points.map((point) => point.y))
    const yAxis = typeof y === 'function' ? axisFromZero(values, y) : y
    const x = linearAxis(0, durationS, formatDuration)
    return chart({ title, note, size: SIZE, x, xTitle: 'Time', y: yAxis, series })
  }
}

function pointsOf({ rows }: NodeHistory, figure: Figure, startMs: number): Point[] {
  const groupSize = Math.ceil(rows.length / MAX_POINTS)
  const points: Point[] = []
  let group: TelemetryRow[] = []
  for (const [index, row] of rows.entries()) {
    const next = rows[index + 1]
    const isLast = !next || next.timeMs - next.durationMs - row.timeMs > GAP_MS
    group.push(row)
    if (group.length < groupSize && !isLast) continue
    const mean = group.reduce((sum, member) => sum + figure(member), 0) / group.length
    points.push({ x: (row.timeMs - startMs) / 1000, y: mean })
    if (isLast) points.push({ x: Number.NaN, y: Number.NaN })
    group = []
  }
  return points
}

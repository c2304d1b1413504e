import type { RecordedSettings, Recording, TelemetryRow } from '../../peer/api/recording.js'
import type { TraceAnchor } from './trace.js'

/** Fewer rows than this say too little of what a node usually sends. */
const MIN_ROWS = 2
/** A burst lasts a few seconds, so rows vary independently only in groups of about this many. */
const BURST_ROWS = 5
/** Rows count as alike while their thresholds are within this factor, since a budget never holds one still. */
const ALIKE = 1.5

/** The longest stretch in which a recording's node had peers, and its busiest entity had the same settings. */
export function anchorOf({ rows, nodeId, motion }: Recording): TraceAnchor | undefined {
  const [busiest] = [...motion].sort((a, b) => b.timesMs.length - a.timesMs.length)
  let longest: Second[] = []
  let stretch: Second[] = []
  const changes = busiest?.settings ?? []
  let latest = -1
  for (const row of rows.filter((each) => each.nodeId === nodeId)) {
    while ((changes[latest + 1]?.timeMs ?? Infinity) <= row.timeMs) latest += 1
    const settings = changes[latest]
    // The row in which something changed is partly from before, so it only starts the next stretch.
    if (!settings || row.peerCount === 0) stretch = []
    else if (!stretch[0] || !isAlike(stretch[0], { row, settings })) stretch = [{ row, settings }]
    else stretch.push({ row, settings })
    if (stretch.length > longest.length) longest = stretch
  }
  const [before, ...seconds] = longest
  const middle = [...seconds].sort((a, b) => a.settings.threshold - b.settings.threshold)[seconds.length >> 1]
  if (!before || !middle || seconds.length < MIN_ROWS) return undefined

  const durationS = seconds.reduce((sum, { row }) => sum + row.durationMs, 0) / 1000
  const sent = seconds.map(({ row }) => row)
  const fromS = (before.row.timeMs - startOf({ motion })) / 1000
  const { timeMs: _, ...settings } = middle.settings
  return {
    bytesPerS: rateOf(sent),
    spreadBytesPerS: spreadOf(sent),
    settings,
    spanS: [fromS, fromS + durationS],
  }
}

/** The room time at which a recording's trace starts. */
export function startOf({ motion }: Pick<Recording, 'motion'>): number {
  return motion.reduce((least, { timesMs }) => Math.min(least, timesMs[0] ?? least), Infinity)
}

function rateOf(rows: TelemetryRow[]): number {
  const bytes = rows.reduce(
    (sum, row) => sum + (row.sentWireBytes - row.sentTelemetryBytes) / row.peerCount,
    0,
  )
  return (1000 * bytes) / rows.reduce((sum, row) => sum + row.durationMs, 0)
}

function spreadOf(rows: TelemetryRow[]): number {
  const length = Math.min(BURST_ROWS, rows.length >> 1)
  const count = Math.floor(rows.length / length)
  const mean = rateOf(rows)
  let squares = 0
  for (let part = 0; part < count; part++)
    squares += (rateOf(rows.slice(part * length, (part + 1) * length)) - mean) ** 2
  return 2 * Math.sqrt(squares / (count - 1) / count)
}

interface Second {
  row: TelemetryRow
  settings: RecordedSettings
}

function isAlike(a: Second, b: Second): boolean {
  const isNear = (one: number, other: number): boolean => Math.max(one / other, other / one) < ALIKE
  return (
    a.row.peerCount === b.row.peerCount &&
    a.settings.predictor === b.settings.predictor &&
    isNear(a.settings.threshold, b.settings.threshold) &&
    isNear(a.settings.angleThreshold, b.settings.angleThreshold)
  )
}

import type { RecordedSettings, Recording, TelemetryRow } from '../../peer/api/recording.js'
import type { TraceAnchor } from './trace.js'

/** Fewer rows than this say too little of what a node usually sends. */
const MIN_ROWS = 2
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

  const total = (figure: (row: TelemetryRow) => number): number =>
    seconds.reduce((sum, { row }) => sum + figure(row), 0)
  const bytes = total((row) => (row.sentWireBytes - row.sentTelemetryBytes) / row.peerCount)
  const durationS = total((row) => row.durationMs) / 1000
  const startMs = motion.reduce((least, { timesMs }) => Math.min(least, timesMs[0] ?? least), Infinity)
  const fromS = (before.row.timeMs - startMs) / 1000
  const { timeMs: _, ...settings } = middle.settings
  return { bytesPerS: bytes / durationS, settings, spanS: [fromS, fromS + durationS] }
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

import type { Recording, TelemetryRow } from '../../api/recording.js'
import type { SendSettings, Take } from '../take.js'

/** Fewer rows than this say too little of what a node usually sends. */
const MIN_ROWS = 2
/** Rows count as alike while their thresholds are within this factor, since a budget never holds one still. */
const ALIKE = 1.5

/**
 * One point of the curve that was measured. A replay knows the motion only; whatever else a node sends (fields, the
 * ledger, key states, the browser's acknowledgements) is the difference between this point and a replay of it.
 */
export interface Anchor {
  /** To one peer, without the inspector's own. */
  bytesPerS: number
  /** Undefined if those bytes are what is sent besides the motion. */
  sentUnder?: Partial<SendSettings> & { threshold: number }
  /** The seconds of the motion in which they were sent. */
  spanS?: [from: number, to: number]
}

/** The longest stretch in which a recording's node had peers and one threshold. A file has no `inForce`. */
export function anchorOf(recording: Recording, inForce?: Take['inForce']): Anchor | undefined {
  const { rows, nodeId, motion, unitsPerMetre = 1 } = recording
  const [busiest] = [...motion].sort((a, b) => b.timesMs.length - a.timesMs.length)
  let longest: Second[] = []
  let stretch: Second[] = []
  for (const [index, row] of rows.filter((each) => each.nodeId === nodeId).entries()) {
    const settings = inForce
      ? inForce[index]?.get(busiest?.kind ?? '')
      : { threshold: row.threshold * unitsPerMetre }
    // The row in which something changed is partly from before, so it only starts the next stretch.
    if (!settings?.threshold || row.peerCount === 0) stretch = []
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
  return { bytesPerS: bytes / durationS, sentUnder: middle.settings, spanS: [fromS, fromS + durationS] }
}

interface Second {
  row: TelemetryRow
  settings: NonNullable<Anchor['sentUnder']>
}

function isAlike(a: Second, b: Second): boolean {
  const isNear = (one = 1, other = 1): boolean => Math.max(one / other, other / one) < ALIKE
  return (
    a.row.peerCount === b.row.peerCount &&
    a.settings.predictor === b.settings.predictor &&
    isNear(a.settings.threshold, b.settings.threshold) &&
    isNear(a.settings.angleThreshold, b.settings.angleThreshold)
  )
}

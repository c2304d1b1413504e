import type { Trace } from '../../../sim/traces/trace.js'
import { formatByteRate, formatCount } from '../format.js'
import type { View } from '../panel/view.js'
import type { Anchor } from './anchor.js'
import { describePoint } from './curve-chart.js'
import type { Answer } from './messages.js'

/** A mean of fewer seconds is mostly chance. */
const LEAST_MEASURED_S = 3

/** A quote that was applied, and since when the room has been as it is. */
export interface Applied {
  threshold: number
  bytesPerPeerS: number
  afterS: number
  peers: number
}

export function describeApplied({ probe }: View, { bytesPerPeerS, afterS, peers }: Applied): string {
  if (peers === 0) return 'Applied. Open this page in another tab to measure it.'
  const { bytesPerS, seconds } = probe.history.sentSince(afterS)
  const quoted = `Quoted ${formatByteRate(bytesPerPeerS * peers)} to ${formatCount(peers, 'peer')}.`
  if (seconds < LEAST_MEASURED_S) return `${quoted} Measuring…`
  return `${quoted} Measured ${formatByteRate(bytesPerS)} over ${seconds} s.`
}

export function describeAnchor(anchor: Anchor | undefined): string {
  if (!anchor) return 'With no peer to measure against, the bytes leave out fields, messages and the ledger.'
  const rate = `${formatByteRate(anchor.bytesPerS)} a peer`
  if (!anchor.spanS) return `The bytes include the ${rate} that this node sends besides motion.`
  return `The bytes start from the ${rate} really sent in ${Math.round(anchor.spanS[1] - anchor.spanS[0])} s of the recording.`
}

export function describeAnswer(
  view: View,
  { point, verdict, target }: Extract<Answer, { type: 'point' }>,
): string {
  const isBudget = target.figure === 'wireBytesPerS'
  const limit = isBudget ? formatByteRate(target.limit) : view.formatLength(target.limit)
  const figures = `${describePoint(view, point)}.`
  if (verdict === 'impossible') return `No threshold gets down to ${limit}. The nearest is: ${figures}`
  return verdict === 'slack' ? `${figures} A ${isBudget ? 'tighter' : 'looser'} one gains nothing.` : figures
}

export function describeTrace({ name, entities, durationS, assumptions }: Trace): string {
  const count = formatCount(new Set(entities.map((entity) => entity.id)).size, 'entity', 'entities')
  const assumed = assumptions.length > 0 ? ` Assumed: ${assumptions.join('; ')}.` : ''
  return `${name}: ${count}, ${durationS.toFixed(1)} s.${assumed}`
}

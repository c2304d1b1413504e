import type { Trace } from '../../../sim/traces/trace.js'
import { formatByteRate, formatCount } from '../format.js'
import type { View } from '../panel/view.js'
import { describePoint } from './curve-chart.js'
import type { Answer, Curve } from './messages.js'

/** A mean of fewer seconds is mostly chance. */
const LEAST_MEASURED_S = 3
const NOTABLE_SPREAD = 0.1
/** Fewer seconds cannot even show how much they vary. */
const LEAST_ANCHOR_S = 10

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

export function describeAnchor({ anchor, hasMessages }: Curve): string {
  if (anchor) {
    const seconds = Math.round(anchor.spanS[1] - anchor.spanS[0])
    const { bytesPerS, spreadBytesPerS } = anchor
    const doubt =
      spreadBytesPerS > NOTABLE_SPREAD * bytesPerS
        ? ` It came in bursts, so they may be off by ${formatByteRate(spreadBytesPerS)} a peer: record for longer to narrow that.`
        : ''
    const warning =
      seconds < LEAST_ANCHOR_S ? ' That is too short to trust: record for half a minute.' : doubt
    return `The bytes start from what was really sent: ${formatByteRate(bytesPerS)} to each peer, over ${seconds} s.${warning}`
  }
  return hasMessages
    ? 'The bytes include what this node has lately sent besides motion.'
    : 'With no peer to measure against, the bytes leave out fields, messages and the ledger.'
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

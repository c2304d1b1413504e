import type { Pdu } from '../../protocol/pdu.js'

/** A copy of anything that has a time, that much later. */
export function shifted<Timed extends { readonly timeMs: number }>(timed: Timed, shiftMs: number): Timed {
  return { ...timed, timeMs: timed.timeMs + shiftMs }
}

/** The same motion, that much later. */
export function shiftPdu(pdu: Pdu, shiftMs: number): Pdu {
  if (shiftMs === 0) return pdu
  const { path, channels } = pdu
  return {
    ...shifted(pdu, shiftMs),
    path: path && { ...path, points: path.points.map((point) => shifted(point, shiftMs)) },
    channels: channels && shifted(channels, shiftMs),
  }
}

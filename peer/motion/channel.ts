// Dead reckoning for a single number.
import type { ChannelState } from '../../protocol/pdu-channels.js'

type Rates = Pick<ChannelState, 'value' | 'rate' | 'acceleration'>

/** x + vt + ½at² / (1 + t), as `decaying-acceleration` has it for a position. */
export function predictValue({ value, rate, acceleration }: Rates, elapsedMs: number): number {
  const t = Math.max(elapsedMs, 0) / 1000
  return value + rate * t + (acceleration * t * t) / 2 / (1 + t)
}

export function predictRate({ rate, acceleration }: Rates, elapsedMs: number): number {
  const t = Math.max(elapsedMs, 0) / 1000
  return rate + (acceleration * t * (2 + t)) / 2 / (1 + t) ** 2
}

/** Of two estimates the one nearer to zero, or zero if they disagree in sign. A single step then passes for no rate. */
export function minmod(a: number, b: number): number {
  return a * b > 0 ? Math.sign(a) * Math.min(Math.abs(a), Math.abs(b)) : 0
}

/** Leaves one state's prediction at `leaveMs` for a later state, on a Hermite curve that stays between the two. */
export function joinStates(
  from: Rates,
  fromMs: number,
  leaveMs: number,
  to: Rates,
  toMs: number,
  atMs: number,
): number {
  const T = (toMs - leaveMs) / 1000
  const u = (atMs - leaveMs) / 1000 / T
  const start = predictValue(from, leaveMs - fromMs)
  const rise = to.value - start
  const leaving = minmod(predictRate(from, leaveMs - fromMs) * T, 3 * rise)
  const arriving = minmod(to.rate * T, 3 * rise)
  return start + rise * u * u * (3 - 2 * u) + leaving * u * (1 - u) ** 2 - arriving * u * u * (1 - u)
}

/** From 1 down to 0 as `done` goes from 0 to 1, with no corner at either end. */
export function fadeOut(done: number): number {
  const u = Math.min(Math.max(done, 0), 1)
  return 1 - u * u * (3 - 2 * u)
}

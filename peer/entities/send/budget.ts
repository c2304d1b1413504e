import type { BudgetStatus } from '../../api/stats.js'
import type { Service } from '../../mesh/service.js'

const STEER_INTERVAL_MS = 50
/** One second's budget spent too much loosens the thresholds by e to this power. */
const GAIN = 6
const MAX_LOOSENESS = 1000
/** The most by which the thresholds grow in one interval. */
const MAX_STEP = 2
/** Measured bytes come late and in steps, so only their slow difference from the estimate is used. */
const MEASURED_SMOOTHING_MS = 3000
/** Once thresholds cause less than this share of all bytes, loosening them further buys next to nothing. */
const LEAST_THRESHOLD_SHARE = 0.1
const FIXED_SMOOTHING_MS = 3000
/** The budget counts as missed above the first of these shares of it, and as met again below the second. */
const MISSED_SHARE = 1.1
const MET_SHARE = 1
const REPORT_INTERVAL_MS = 5000

export interface BudgetHost {
  budgetBytesPerS(): number | undefined
  /** `byThresholds` is the part of `estimated` that looser thresholds could have saved. */
  sentBytes(): { estimated: number; measured: number; byThresholds: number }
  /** By how much to multiply the thresholds: 1 or more. */
  loosen(looseness: number): void
  /** `isMet` has changed. */
  report(status: BudgetStatus): void
}

/**
 * Holds the bytes sent to a budget by steering the thresholds. Integrating the excess keeps any few seconds
 * close to the budget, and unlike a token bucket it never holds back a PDU that is needed.
 */
export class Budget implements Service {
  status: BudgetStatus = { isMet: true, looseness: 1 }
  private last: { localMs: number; estimated: number; surplus: number; byThresholds: number } | undefined
  /** Bytes a second that no threshold affects: pings, fields, messages, the ledger. */
  private fixedPerS = 0
  /** How long that is the mean of. */
  private fixedOverMs = 0
  /** The looseness that the excess so far calls for. The one in force may lag behind it. */
  private wanted = 1
  private reportedMs = -Infinity

  constructor(private readonly host: BudgetHost) {}

  poll(localMs: number): number {
    const budget = this.host.budgetBytesPerS()
    if (budget === undefined) {
      this.last = undefined
      this.fixedOverMs = 0
      this.wanted = 1
      this.steer(1, true, localMs)
      return Infinity
    }
    const { last, status } = this
    if (last && localMs < last.localMs + STEER_INTERVAL_MS) return last.localMs + STEER_INTERVAL_MS

    const { estimated, measured, byThresholds } = this.host.sentBytes()
    let surplus = measured - estimated
    if (last) {
      const elapsedMs = localMs - last.localMs
      surplus = last.surplus + (surplus - last.surplus) * Math.min(1, elapsedMs / MEASURED_SMOOTHING_MS)
      const sent = estimated - last.estimated + surplus - last.surplus
      const savable = byThresholds - last.byThresholds
      const fixedPerS = (1000 * (sent - savable)) / elapsedMs
      this.fixedOverMs = Math.min(this.fixedOverMs + elapsedMs, FIXED_SMOOTHING_MS)
      this.fixedPerS += (fixedPerS - this.fixedPerS) * Math.min(1, elapsedMs / this.fixedOverMs)
      const leastPerS = this.fixedPerS / (1 - LEAST_THRESHOLD_SHARE)
      // Out of reach of the budget, no threshold can make up for a burst of other traffic, so only its mean counts.
      const counted = leastPerS > budget ? savable + (this.fixedPerS * elapsedMs) / 1000 : sent
      const excessS = counted / Math.max(budget, leastPerS) - elapsedMs / 1000
      this.wanted = Math.min(MAX_LOOSENESS, Math.max(1, this.wanted * Math.exp(GAIN * excessS)))
      // Loosening a threshold that nothing has crossed would save nothing.
      const looseness = Math.min(this.wanted, status.looseness * (savable > 0 ? MAX_STEP : 1))
      const isInReach = leastPerS <= budget * (status.isMet ? MISSED_SHARE : MET_SHARE)
      const isSettled =
        this.fixedOverMs === FIXED_SMOOTHING_MS && localMs - this.reportedMs > REPORT_INTERVAL_MS
      this.steer(looseness, isSettled ? isInReach && this.wanted < MAX_LOOSENESS / 2 : status.isMet, localMs)
    }
    this.last = { localMs, estimated, surplus, byThresholds }
    return localMs + STEER_INTERVAL_MS
  }

  private steer(looseness: number, isMet: boolean, localMs: number): void {
    const before = this.status
    if (looseness === before.looseness && isMet === before.isMet) return
    this.status = { isMet, looseness }
    if (looseness !== before.looseness) this.host.loosen(looseness)
    if (isMet === before.isMet) return
    this.reportedMs = localMs
    this.host.report(this.status)
  }
}

import type { Service } from '../../mesh/service.js'

const STEER_INTERVAL_MS = 50
/** One second's budget spent too much loosens the thresholds by e to this power. */
const GAIN = 6
const MAX_LOOSENESS = 1000
/** Measured bytes come late and in steps, so only their slow difference from the estimate is used. */
const MEASURED_SMOOTHING_MS = 3000

export interface BudgetHost {
  budgetBytesPerS(): number | undefined
  sentBytes(): { estimated: number; measured: number }
  /** By how much to multiply the thresholds: 1 or more. */
  loosen(looseness: number): void
}

/**
 * Holds the bytes sent to a budget by steering the thresholds. Integrating the excess keeps any few seconds
 * close to the budget, and unlike a token bucket it never holds back a PDU that is needed.
 */
export class Budget implements Service {
  private looseness = 1
  private last: { localMs: number; estimated: number; surplus: number } | undefined

  constructor(private readonly host: BudgetHost) {}

  poll(localMs: number): number {
    const budget = this.host.budgetBytesPerS()
    if (budget === undefined) {
      this.last = undefined
      this.steer(1)
      return Infinity
    }
    const { last } = this
    if (last && localMs < last.localMs + STEER_INTERVAL_MS) return last.localMs + STEER_INTERVAL_MS

    const { estimated, measured } = this.host.sentBytes()
    let surplus = measured - estimated
    if (last) {
      const elapsedMs = localMs - last.localMs
      surplus = last.surplus + (surplus - last.surplus) * Math.min(1, elapsedMs / MEASURED_SMOOTHING_MS)
      const sent = estimated - last.estimated + surplus - last.surplus
      const excessS = sent / budget - elapsedMs / 1000
      this.steer(Math.min(MAX_LOOSENESS, Math.max(1, this.looseness * Math.exp(GAIN * excessS))))
    }
    this.last = { localMs, estimated, surplus }
    return localMs + STEER_INTERVAL_MS
  }

  private steer(looseness: number): void {
    if (looseness === this.looseness) return
    this.looseness = looseness
    this.host.loosen(looseness)
  }
}

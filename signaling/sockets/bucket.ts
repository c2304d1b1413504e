/** Allows `ratePerS` on average, and starts with `burstS` seconds' worth in hand. */
export class TokenBucket {
  private readonly capacity: number
  private tokens: number
  private filledAtMs: number | undefined

  constructor(
    private readonly ratePerS: number,
    burstS = 2,
  ) {
    this.capacity = ratePerS * burstS
    this.tokens = this.capacity
  }

  take(cost: number, nowMs = performance.now()): boolean {
    const earned = ((nowMs - (this.filledAtMs ?? nowMs)) * this.ratePerS) / 1000
    this.tokens = Math.min(this.capacity, this.tokens + earned)
    this.filledAtMs = nowMs
    if (this.tokens < cost) return false
    this.tokens -= cost
    return true
  }
}

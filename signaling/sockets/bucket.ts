import { RecentMap } from '../../protocol/recent-map.js'

/** Beyond this many, the key that was used longest ago gets a fresh allowance. */
const MAX_KEYS = 10_000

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

  giveBack(cost: number): void {
    this.tokens = Math.min(this.capacity, this.tokens + cost)
  }
}

/** A bucket for each key, such as an address. */
export class Buckets {
  private readonly buckets = new RecentMap<string, TokenBucket>(MAX_KEYS)

  constructor(
    private readonly ratePerS: number,
    private readonly burstS: number,
  ) {}

  of(key: string): TokenBucket {
    const bucket = this.buckets.get(key) ?? new TokenBucket(this.ratePerS, this.burstS)
    this.buckets.set(key, bucket)
    return bucket
  }
}

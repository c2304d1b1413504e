import type { LinkConditions } from '../../api/peer.js'

/** Like a router's buffer, the queue drops what does not fit. */
const MAX_WAITING_PACKETS = 4096

interface Waiting {
  dueMs: number
  packet: Uint8Array
  canWait: boolean
}

/** Delays and drops one link's outgoing packets on purpose. */
export class Conditioner {
  /** Soonest first. */
  private readonly waiting: Waiting[] = []
  private conditions: Partial<LinkConditions> | undefined

  constructor(
    private readonly random: () => number,
    private readonly transmit: (packet: Uint8Array, canWait: boolean) => void,
  ) {}

  /** No packet waits longer than the new conditions would hold it, or lifting a long delay would free nothing. */
  configure(conditions: Partial<LinkConditions> | undefined, localMs: number): void {
    if (conditions === this.conditions) return
    this.conditions = conditions
    const latestMs = localMs + (conditions?.delayMs ?? 0) + (conditions?.jitterMs ?? 0)
    for (const waiting of this.waiting) waiting.dueMs = Math.min(waiting.dueMs, latestMs)
  }

  send(packet: Uint8Array, canWait: boolean, localMs: number): void {
    const { conditions } = this
    if (!conditions && this.waiting.length === 0) {
      this.transmit(packet, canWait)
      return
    }
    const { delayMs = 0, jitterMs = 0, loss = 0 } = conditions ?? {}
    const dueMs = localMs + Math.max(0, delayMs + (2 * this.random() - 1) * jitterMs)
    if (this.random() < loss || this.waiting.length >= MAX_WAITING_PACKETS) return
    const before = this.waiting.findLastIndex((other) => other.dueMs <= dueMs)
    this.waiting.splice(before + 1, 0, { dueMs, packet, canWait })
  }

  /** Transmits what is due, and returns when the next packet will be. */
  release(localMs: number): number {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      if (next.dueMs > localMs) return next.dueMs
      this.waiting.shift()
      this.transmit(next.packet, next.canWait)
    }
    return Infinity
  }
}

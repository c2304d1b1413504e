import type { LinkConditions } from '../../api/peer.js'
import type { Lane } from '../platform.js'

/** SCTP's shortest retransmission timer. */
const RETRANSMISSION_MS = 400
const MAX_RETRANSMISSIONS = 4
/** Like a router's buffer, the queue drops what does not fit. */
const MAX_WAITING_PACKETS = 4096

interface Waiting {
  dueMs: number
  lane: Lane
  packet: Uint8Array
}

/** Delays and drops one link's outgoing packets on purpose. */
export class Conditioner {
  /** Soonest first. */
  private readonly waiting: Waiting[] = []
  private lastReliableDueMs = 0
  private conditions: Partial<LinkConditions> | undefined

  constructor(
    private readonly random: () => number,
    private readonly transmit: (lane: Lane, packet: Uint8Array) => void,
  ) {}

  /** No packet waits longer than the new conditions would hold it, or lifting a long delay would free nothing. */
  configure(conditions: Partial<LinkConditions> | undefined, localMs: number): void {
    if (conditions === this.conditions) return
    this.conditions = conditions
    const latestMs = localMs + (conditions?.delayMs ?? 0) + (conditions?.jitterMs ?? 0)
    for (const waiting of this.waiting) waiting.dueMs = Math.min(waiting.dueMs, latestMs)
    this.lastReliableDueMs = Math.min(this.lastReliableDueMs, latestMs)
  }

  send(lane: Lane, packet: Uint8Array, localMs: number): void {
    const { conditions } = this
    if (!conditions && this.waiting.length === 0) {
      this.transmit(lane, packet)
      return
    }
    const { delayMs = 0, jitterMs = 0, loss = 0 } = conditions ?? {}
    let dueMs = localMs + Math.max(0, delayMs + (2 * this.random() - 1) * jitterMs)
    for (let retransmissions = 0; this.random() < loss; retransmissions++) {
      if (lane === 'state' || retransmissions === MAX_RETRANSMISSIONS) return
      dueMs += RETRANSMISSION_MS
    }
    if (this.waiting.length >= MAX_WAITING_PACKETS) return
    if (lane === 'reliable') {
      dueMs = Math.max(dueMs, this.lastReliableDueMs)
      this.lastReliableDueMs = dueMs
    }
    const before = this.waiting.findLastIndex((other) => other.dueMs <= dueMs)
    this.waiting.splice(before + 1, 0, { dueMs, lane, packet })
  }

  /** Transmits what is due, and returns when the next packet will be. */
  release(localMs: number): number {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      if (next.dueMs > localMs) return next.dueMs
      this.waiting.shift()
      this.transmit(next.lane, next.packet)
    }
    return Infinity
  }
}

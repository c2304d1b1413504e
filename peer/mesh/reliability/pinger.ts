/** Liveness belongs to the link: entities may be quiet for 8 s, and their replicas must not freeze. */
const PING_AFTER_MS = 2000
/** One side waits a little longer, so that pings do not cross. */
const STAGGER_MS = 300
const MIN_RETRY_MS = 150
const MAX_RETRY_MS = 1000
/** The first pings of a clock burst do not wait for answers. */
const BURST_PINGS = 6
const BURST_INTERVAL_MS = 25

/** Decides when a link must ask for an answer. */
export class Pinger {
  private lastPingMs = -Infinity
  private unanswered = 0
  private burstPings = 0
  private isRequested = false

  constructor(private readonly waitsLonger: boolean) {}

  /** `need` is why an answer is wanted now; with none, only silence since `heardAtMs` calls for one. */
  dueMs(need: 'clock' | 'hello' | undefined, heardAtMs: number, answerTimeoutMs: number): number {
    if (this.isRequested) return -Infinity
    if (need !== 'clock') this.burstPings = 0
    // A busy peer answers several pings with one packet, so a burst goes on at the pace of its answers.
    else if (this.burstPings < BURST_PINGS || this.unanswered === 0)
      return this.lastPingMs + BURST_INTERVAL_MS

    // Quick while a freeze can still be averted, then slowly.
    const retryMs = Math.max(MIN_RETRY_MS, answerTimeoutMs) * Math.max(1, this.unanswered / 6)
    const retryAtMs = this.lastPingMs + Math.min(MAX_RETRY_MS, retryMs)
    if (need) return retryAtMs
    return Math.max(retryAtMs, heardAtMs + PING_AFTER_MS + (this.waitsLonger ? STAGGER_MS : 0))
  }

  pinged(localMs: number): void {
    this.lastPingMs = localMs
    // Requested pings come at their requester's pace, and must not slow the link's own.
    if (!this.isRequested) this.unanswered += 1
    this.isRequested = false
    this.burstPings += 1
  }

  answered(): void {
    this.unanswered = 0
  }

  /** Makes one ping due, whether or not the link needs it. */
  request(): void {
    this.isRequested = true
  }

  pingNow(): void {
    this.lastPingMs = -Infinity
  }
}

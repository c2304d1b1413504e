import { timestampToSeconds } from '../timestamp.js'

/** A PDU that seems older than this shows a sender whose clock has paused or been set back. */
const MAX_AGE_MS = 500

/** How much slower than ours a sender's clock may run. */
const MAX_DRIFT = 2e-4

/**
 * Maps one simulation's timestamps to local time, so that network jitter does not become position error.
 * The two clocks share no zero, so the quickest PDU so far is taken to have had no delay.
 */
export class SenderClock {
  private seconds: number | undefined
  private offsetMs = Number.POSITIVE_INFINITY
  lastArrivalMs = 0

  constructor(private readonly speed: number) {}

  /** When the PDU's state was true. Never after its arrival. */
  localTimeOf(timestamp: number, arrivalMs: number): number {
    this.seconds = timestampToSeconds(timestamp, this.seconds)
    const sentMs = (this.seconds * 1000) / this.speed
    const seenOffsetMs = arrivalMs - sentMs
    this.offsetMs = Math.min(seenOffsetMs, this.offsetMs + (arrivalMs - this.lastArrivalMs) * MAX_DRIFT)
    if (seenOffsetMs - this.offsetMs > MAX_AGE_MS) this.offsetMs = seenOffsetMs
    this.lastArrivalMs = arrivalMs
    return Math.min(arrivalMs, sentMs + this.offsetMs)
  }
}

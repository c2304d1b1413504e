import { type Ack, SEQUENCE_RANGE } from '../../protocol/packet.js'

/**
 * How long an acknowledgement waits for a packet to ride on. A packet of its own costs as much as a PDU,
 * so this is long; a packet that matters more asks for an answer at once.
 */
export const ACK_DELAY_MS = 600

const REMEMBERED = 512
const UNKNOWN_RTT_MS = 250
const MIN_RTT_MARGIN_MS = 20
/** The relay is TCP, so a missing answer is late rather than lost, and asking again would add to the queue. */
const RELAYED_TIMEOUT_MS = 1000
const MAX_RTT_MS = 5000
const MAX_BACKOFF_MS = 500

interface Flight {
  sentAtMs: number
  wantsAck: boolean
}

/** What became of this side's state packets, and how long a round trip takes. */
export class Departures {
  nextSequence = 0
  rttMs: number | undefined
  isRelayed = false
  private rttDeviationMs = 0
  private backoffMs = 0
  private readonly sentAtMs = new Float64Array(REMEMBERED)
  /** Packets whose fate someone waits for, oldest first. */
  private readonly flights = new Map<number, Flight>()

  constructor(private readonly settle: (sequence: number, delivered: boolean) => void) {}

  /** The longest that an answer sent at once should take. */
  get answerTimeoutMs(): number {
    const leastMs = this.isRelayed ? RELAYED_TIMEOUT_MS : 0
    if (this.rttMs === undefined) return Math.max(leastMs, UNKNOWN_RTT_MS)
    return Math.max(leastMs, this.rttMs + Math.max(MIN_RTT_MARGIN_MS, 4 * this.rttDeviationMs))
  }

  sent(localMs: number, awaited: boolean, wantsAck: boolean): void {
    const sequence = this.nextSequence++
    this.finish(sequence - REMEMBERED, false)
    this.sentAtMs[sequence % REMEMBERED] = localMs
    if (awaited) this.flights.set(sequence, { sentAtMs: localMs, wantsAck })
  }

  /** Returns the acknowledged packet's number and when it left, unless that is forgotten. */
  acknowledge(ack: Ack, localMs: number): { sequence: number; sentAtMs: number } | undefined {
    const newest = this.nextSequence - 1
    const age = (((newest - ack.sequence) % SEQUENCE_RANGE) + SEQUENCE_RANGE) % SEQUENCE_RANGE
    if (age > newest || age >= REMEMBERED) return undefined

    const sequence = newest - age
    this.finish(sequence, true)
    ack.earlier.forEach((arrived, index) => {
      if (arrived) this.finish(sequence - 1 - index, true)
    })
    const sentAtMs = this.sentAtMs[sequence % REMEMBERED] ?? 0
    this.measureRtt(localMs - sentAtMs - ack.heldMs)
    this.backoffMs = 0
    return { sequence, sentAtMs }
  }

  /** The peer's newest packet arrived. Whatever it should have acknowledged and did not is lost. */
  heardFromPeer(localMs: number): void {
    const shouldHaveArrivedMs = localMs - this.answerTimeoutMs
    for (const [sequence, flight] of this.flights) {
      if (flight.sentAtMs > shouldHaveArrivedMs) return
      this.finish(sequence, false)
    }
  }

  /** Gives up on packets that nothing was heard of. Returns when the next one will be due. */
  expire(localMs: number): number {
    const timeoutMs = this.answerTimeoutMs + this.backoffMs
    let nextMs = Infinity
    for (const [sequence, flight] of this.flights) {
      const dueMs = flight.sentAtMs + timeoutMs + (flight.wantsAck ? 0 : ACK_DELAY_MS)
      if (dueMs > localMs) {
        nextMs = Math.min(nextMs, dueMs)
        continue
      }
      this.finish(sequence, false)
      this.backoffMs = Math.min(MAX_BACKOFF_MS, timeoutMs / 2)
    }
    return nextMs
  }

  private finish(sequence: number, delivered: boolean): void {
    if (this.flights.delete(sequence)) this.settle(sequence, delivered)
  }

  /** The smoothing of RFC 6298. */
  private measureRtt(measuredMs: number): void {
    const sampleMs = Math.min(MAX_RTT_MS, Math.max(0, measuredMs))
    if (this.rttMs === undefined) {
      this.rttMs = sampleMs
      this.rttDeviationMs = sampleMs / 4
      return
    }
    this.rttDeviationMs += (Math.abs(sampleMs - this.rttMs) - this.rttDeviationMs) / 4
    this.rttMs += (sampleMs - this.rttMs) / 8
  }
}

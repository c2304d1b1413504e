// Both ends of acknowledging packets: what has arrived from the peer, and what became of those sent to it.
import { type Ack, MAX_ACK_SPAN, SEQUENCE_RANGE, unwrap } from '../../../protocol/packet.js'

const REMEMBERED_ARRIVALS = MAX_ACK_SPAN + 1
/** Each arrival is reported this many times, so that one lost acknowledgement causes no repair. */
const ACK_REPEATS = 2
/** With no newer packet for this long, the numbering is taken up afresh: an outage may outlast its range. */
const RENUMBER_AFTER_MS = 1000

/** Which of a peer's packets have arrived, and what to tell it about them. */
export class Arrivals {
  private readonly seen = new Float64Array(REMEMBERED_ARRIVALS).fill(Number.NaN)
  private readonly taken = new Float64Array(REMEMBERED_ARRIVALS).fill(Number.NaN)
  private newestSeen = -1
  private newestSeenAtMs = 0
  private newestTaken = -1
  private newestTakenRoomMs = 0
  /** The oldest packet taken since each of the last few acknowledgements. One that was overtaken reaches far back. */
  private readonly oldestSince: number[] = new Array(ACK_REPEATS).fill(Infinity)
  private repeatsLeft = 0

  /** Returns the packet's whole number, or undefined for a duplicate. */
  admit(low: number, localMs: number): { sequence: number; isNewest: boolean } | undefined {
    let sequence = unwrap(low, SEQUENCE_RANGE, this.newestSeen)
    if (sequence < 0 || sequence <= this.newestSeen - REMEMBERED_ARRIVALS) {
      if (this.newestSeen >= 0 && localMs - this.newestSeenAtMs < RENUMBER_AFTER_MS) return undefined
      sequence += SEQUENCE_RANGE
    }
    if (this.seen[sequence % REMEMBERED_ARRIVALS] === sequence) return undefined
    this.seen[sequence % REMEMBERED_ARRIVALS] = sequence

    const isNewest = sequence > this.newestSeen
    if (isNewest) {
      this.newestSeen = sequence
      this.newestSeenAtMs = localMs
    }
    return { sequence, isNewest }
  }

  /** Marks a packet as one to acknowledge. One that was admitted and never taken is repaired as if lost. */
  take(sequence: number, roomMs: number): void {
    this.taken[sequence % REMEMBERED_ARRIVALS] = sequence
    this.repeatsLeft = ACK_REPEATS
    for (const [index, oldest] of this.oldestSince.entries())
      this.oldestSince[index] = Math.min(oldest, sequence)
    if (sequence < this.newestTaken) return
    this.newestTaken = sequence
    this.newestTakenRoomMs = roomMs
  }

  clockStepped(stepMs: number): void {
    this.newestTakenRoomMs += stepMs
  }

  /** For a packet that is about to leave. */
  nextAck(roomMs: number): Ack | undefined {
    if (this.repeatsLeft === 0) return undefined
    this.repeatsLeft -= 1
    const sequence = this.newestTaken
    const oldest = Math.max(this.oldestSince.shift() ?? 0, sequence - MAX_ACK_SPAN, 0)
    this.oldestSince.push(Infinity)

    const earlier: boolean[] = []
    for (let each = sequence - 1; each >= oldest; each--)
      earlier.push(this.taken[each % REMEMBERED_ARRIVALS] === each)
    return { sequence, heldMs: Math.max(0, Math.round(roomMs - this.newestTakenRoomMs)), earlier }
  }
}

/**
 * How long an acknowledgement waits for a packet to ride on. A packet of its own costs as much as a PDU,
 * so this is long; a packet that matters more asks for an answer at once.
 */
export const ACK_DELAY_MS = 600
/** On a link that is relayed by design, where nothing is lost and packets are few. */
export const FAR_ACK_DELAY_MS = 2500

const REMEMBERED_DEPARTURES = 512
const UNKNOWN_RTT_MS = 250
const MIN_RTT_MARGIN_MS = 20
/** The relay is TCP, so a missing answer is late rather than lost, and asking again would add to the queue. */
const RELAYED_TIMEOUT_MS = 1000
const MAX_RTT_MS = 5000
const MAX_BACKOFF_MS = 500
const QUEUE_BYTES = 3000

/** Loss is counted as if one packet in this many had been lost already, so a new link is not trusted at once. */
const FIRST_PACKETS = 30
const LOSS_MEMORY_PACKETS = 500

/** An acknowledgement, as a measure of the path. */
export interface Echo {
  sequence: number
  sentAtMs: number
  wireBytes: number
  /** The wire bytes of all packets up to this one. */
  sentBytes: number
  /** When the answer would have come, had the peer not held it. */
  arrivedMs: number
  rttMs: number
  /** No later packet has been acknowledged. */
  isNewest: boolean
}

interface Flight {
  sentAtMs: number
  wantsAck: boolean
}

/** What became of this side's packets, and how long a round trip takes. */
export class Departures {
  nextSequence = 0
  rttMs: number | undefined
  isRelayed = false
  /** How long either end lets an acknowledgement wait. */
  ackDelayMs = ACK_DELAY_MS
  /** The share of recent packets that were given up on. */
  loss = 1 / FIRST_PACKETS
  private settled = FIRST_PACKETS
  private totalBytes = 0
  private rttDeviationMs = 0
  private backoffMs = 0
  private newestAcknowledged = -1
  private progressAtMs = 0
  private readonly sentAtMs = new Float64Array(REMEMBERED_DEPARTURES)
  private readonly sentBytes = new Float64Array(REMEMBERED_DEPARTURES)
  /** Packets whose fate someone waits for, oldest first. */
  private readonly flights = new Map<number, Flight>()

  constructor(private readonly settle: (sequence: number, delivered: boolean) => void) {}

  /** The longest that an answer sent at once should take. */
  get answerTimeoutMs(): number {
    const leastMs = this.isRelayed ? RELAYED_TIMEOUT_MS : 0
    if (this.rttMs === undefined) return Math.max(leastMs, UNKNOWN_RTT_MS)
    return Math.max(leastMs, this.rttMs + Math.max(MIN_RTT_MARGIN_MS, 4 * this.rttDeviationMs))
  }

  sent(localMs: number, awaited: boolean, wantsAck: boolean, wireBytes = 0): void {
    const sequence = this.nextSequence++
    this.finish(sequence - REMEMBERED_DEPARTURES, false)
    this.sentAtMs[sequence % REMEMBERED_DEPARTURES] = localMs
    this.totalBytes += wireBytes
    this.sentBytes[sequence % REMEMBERED_DEPARTURES] = this.totalBytes
    if (awaited) this.flights.set(sequence, { sentAtMs: localMs, wantsAck })
  }

  /** Returns nothing if the packet is forgotten. */
  acknowledge(ack: Ack, localMs: number): Echo | undefined {
    const newest = this.nextSequence - 1
    const age = (((newest - ack.sequence) % SEQUENCE_RANGE) + SEQUENCE_RANGE) % SEQUENCE_RANGE
    if (age > newest || age >= REMEMBERED_DEPARTURES) return undefined

    const sequence = newest - age
    this.finish(sequence, true)
    ack.earlier.forEach((arrived, index) => {
      if (arrived) this.finish(sequence - 1 - index, true)
    })
    const sentAtMs = this.sentAtMs[sequence % REMEMBERED_DEPARTURES] ?? 0
    // As in QUIC, one that was overtaken is not timed. A stalled relay may let out a minute's worth at once,
    // long after the direct path has taken over.
    const isNewest = sequence > this.newestAcknowledged
    const arrivedMs = localMs - ack.heldMs
    const rttMs = Math.min(MAX_RTT_MS, Math.max(0, arrivedMs - sentAtMs))
    if (sequence >= this.newestAcknowledged) this.measureRtt(rttMs)
    if (isNewest) {
      this.newestAcknowledged = sequence
      this.progressAtMs = localMs
    }
    this.backoffMs = 0
    const sentBytes = this.bytesUpTo(sequence)
    const wireBytes = Math.max(0, sentBytes - this.bytesUpTo(sequence - 1))
    return { sequence, sentAtMs, wireBytes, sentBytes, arrivedMs, rttMs, isNewest }
  }

  /** The peer's newest packet arrived. Whatever it should have acknowledged and did not is lost. */
  heardFromPeer(localMs: number): void {
    const shouldHaveArrivedMs = localMs - this.answerTimeoutMs
    for (const [sequence, flight] of this.flights) {
      if (flight.sentAtMs > shouldHaveArrivedMs || this.mayBeQueued(sequence)) return
      this.finish(sequence, false)
    }
  }

  /** Gives up on packets that nothing was heard of. Returns when the next one will be due. */
  expire(localMs: number): number {
    const timeoutMs = this.answerTimeoutMs + this.backoffMs
    let nextMs = Infinity
    for (const [sequence, flight] of this.flights) {
      const isQueued = this.mayBeQueued(sequence)
      const fromMs = isQueued ? Math.max(flight.sentAtMs, this.progressAtMs) : flight.sentAtMs
      const dueMs = fromMs + timeoutMs + (flight.wantsAck && !isQueued ? 0 : this.ackDelayMs)
      if (dueMs > localMs) {
        nextMs = Math.min(nextMs, dueMs)
        continue
      }
      this.finish(sequence, false)
      this.backoffMs = Math.min(MAX_BACKOFF_MS, timeoutMs / 2)
    }
    return nextMs
  }

  /** With much on its way and nothing later acknowledged, sending it again would most likely lengthen a queue. */
  private mayBeQueued(sequence: number): boolean {
    const { newestAcknowledged } = this
    return sequence > newestAcknowledged && this.totalBytes - this.bytesUpTo(newestAcknowledged) > QUEUE_BYTES
  }

  private bytesUpTo(sequence: number): number {
    return this.sentBytes[sequence % REMEMBERED_DEPARTURES] ?? 0
  }

  private finish(sequence: number, delivered: boolean): void {
    if (!this.flights.delete(sequence)) return
    this.settled = Math.min(this.settled + 1, LOSS_MEMORY_PACKETS)
    this.loss += (Number(!delivered) - this.loss) / this.settled
    this.settle(sequence, delivered)
  }

  /** The smoothing of RFC 6298. */
  private measureRtt(sampleMs: number): void {
    if (this.rttMs === undefined) {
      this.rttMs = sampleMs
      this.rttDeviationMs = sampleMs / 4
      return
    }
    this.rttDeviationMs += (Math.abs(sampleMs - this.rttMs) - this.rttDeviationMs) / 4
    this.rttMs += (sampleMs - this.rttMs) / 8
  }
}

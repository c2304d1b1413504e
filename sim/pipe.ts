import { estimateWireBytes } from '../peer/mesh/transport/meter.js'
import type { Agenda } from './agenda.js'
import { ChromiumTally } from './chromium-bytes.js'
import type { LinkModel } from './link-model.js'

/** SCTP's shortest retransmission timer, which doubles with each try. */
const MIN_RETRANSMISSION_MS = 400
const MAX_RETRANSMISSION_MS = 3000
/** This many later packets getting through reveal a loss before the timer does. */
const FAST_RETRANSMIT_PACKETS = 3
/** A transport with this long and no progress gives up on what it holds. */
const GIVE_UP_MS = 30_000

interface Segment {
  payload: Uint8Array
  firstSentMs: number
  tries: number
  hasArrived: boolean
  /** While it is lost: how many later packets have got through. */
  overtakenBy: number
}

export interface PipeEnds {
  /** A packet was put on the wire, for the first time or again. */
  sent(payload: Uint8Array): void
  arrived(payload: Uint8Array): void
  /** Whether the sender is still there to send again. */
  isSending(): boolean
}

/** One direction of a transport over a link: unreliable packets, and ordered ones that block behind a loss. */
export class Pipe {
  readonly tally = new ChromiumTally()
  private readonly ordered: Segment[] = []
  private readonly lost = new Set<Segment>()
  private busyUntilMs = 0

  constructor(
    private readonly agenda: Agenda,
    private readonly model: LinkModel,
    private readonly random: () => number,
    private readonly ends: PipeEnds,
  ) {}

  get bufferedBytes(): number {
    const waitMs = this.busyUntilMs - this.agenda.now
    const { bytesPerS } = this.model.link
    return waitMs > 0 && bytesPerS < Infinity ? (waitMs * bytesPerS) / 1000 : 0
  }

  sendUnreliable(payload: Uint8Array): void {
    const arrive = () => this.ends.arrived(payload)
    this.transmit(payload, arrive)
    const { duplication } = this.model.link
    if (duplication === 0 || this.random() >= duplication) return
    const delayMs = this.model.transit(this.agenda.now)
    if (delayMs !== undefined) this.agenda.after(2 * delayMs, arrive)
  }

  sendOrdered(payload: Uint8Array): void {
    const segment = { payload, firstSentMs: this.agenda.now, tries: 0, hasArrived: false, overtakenBy: 0 }
    this.ordered.push(segment)
    this.attempt(segment)
  }

  private attempt(segment: Segment): void {
    this.lost.delete(segment)
    if (!this.ends.isSending() || this.agenda.now - segment.firstSentMs > GIVE_UP_MS) {
      this.ordered.splice(this.ordered.indexOf(segment), 1)
      return
    }
    segment.tries += 1
    segment.overtakenBy = 0
    if (this.transmit(segment.payload, () => this.arrive(segment))) return
    this.lost.add(segment)
    const timerMs = Math.max(MIN_RETRANSMISSION_MS, 1.5 * this.roundTripMs) * 2 ** (segment.tries - 1)
    this.retryAfter(segment, Math.min(MAX_RETRANSMISSION_MS, timerMs))
  }

  private retryAfter(segment: Segment, delayMs: number): void {
    const { tries } = segment
    this.agenda.after(delayMs, () => {
      if (segment.tries === tries && this.lost.has(segment)) this.attempt(segment)
    })
  }

  private get roundTripMs(): number {
    return 2 * this.model.link.delayMs
  }

  /** Returns whether it will arrive. */
  private transmit(payload: Uint8Array, arrive: () => void): boolean {
    const { agenda, model } = this
    this.ends.sent(payload)
    const sendingMs = (1000 * estimateWireBytes(payload.length)) / model.link.bytesPerS
    this.busyUntilMs = Math.max(agenda.now, this.busyUntilMs) + sendingMs
    const delayMs = model.transit(agenda.now)
    this.tally.count(payload.length, delayMs !== undefined)
    if (delayMs === undefined) return false
    agenda.at(this.busyUntilMs + delayMs, arrive)
    for (const segment of this.lost) {
      segment.overtakenBy += 1
      if (segment.overtakenBy === FAST_RETRANSMIT_PACKETS) this.retryAfter(segment, this.roundTripMs)
    }
    return true
  }

  private arrive(segment: Segment): void {
    segment.hasArrived = true
    for (let first = this.ordered[0]; first?.hasArrived; first = this.ordered[0]) {
      this.ordered.shift()
      this.ends.arrived(first.payload)
    }
  }
}

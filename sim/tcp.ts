import type { Agenda } from './agenda.js'
import type { PipeEnds, Route } from './network.js'

/** The shortest wait for a retransmission, which doubles with each try. */
const MIN_RETRANSMISSION_MS = 400
const MAX_RETRANSMISSION_MS = 3000
/** This many later packets getting through reveal a loss before the timer does. */
const FAST_RETRANSMIT_PACKETS = 3
/** A transport with this long and no progress gives up on what it holds. */
const GIVE_UP_MS = 30_000

interface Segment {
  payload: Uint8Array
  wireBytes: number
  canWait: boolean
  firstSentMs: number
  tries: number
  hasArrived: boolean
  /** While it is lost: how many later packets have got through. */
  overtakenBy: number
}

/** One direction of the relay between two nodes: nothing is lost, and packets wait behind one that is sent again. */
export class TcpSender {
  private readonly ordered: Segment[] = []
  private readonly lost = new Set<Segment>()

  constructor(
    private readonly agenda: Agenda,
    private readonly route: Route,
    private readonly ends: PipeEnds,
  ) {}

  send(payload: Uint8Array, wireBytes: number, canWait: boolean): void {
    const segment = {
      payload,
      wireBytes,
      canWait,
      firstSentMs: this.agenda.now,
      tries: 0,
      hasArrived: false,
      overtakenBy: 0,
    }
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
    if (this.transmit(segment, () => this.arrive(segment))) return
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
    return 2 * this.route.returnMs
  }

  /** Returns whether it will arrive. */
  private transmit({ payload, wireBytes }: Segment, arrive: () => void): boolean {
    this.ends.sent(payload)
    const arrivalMs = this.route.cross(wireBytes)
    if (arrivalMs === Infinity) return false
    this.agenda.at(arrivalMs, arrive)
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
      this.ends.arrived(first.payload, first.canWait)
    }
  }
}

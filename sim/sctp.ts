// A data channel never resends our packets, but SCTP's congestion window still decides when they leave, and every
// loss shrinks it. This follows RFC 9260 with Chromium's constants. bench/mesh/channel.ts holds it against Chromium.
import { estimateWireBytes } from '../peer/mesh/transport/meter.js'
import type { Agenda } from './agenda.js'
import { ChromiumTally } from './chromium-bytes.js'
import type { PipeEnds, Route } from './network.js'

const MTU = 1191
const CHUNK_HEADER_BYTES = 16
const FIRST_WINDOW = 10 * MTU
/** After a loss that later packets revealed. A timeout leaves one MTU. */
const LEAST_WINDOW = 4 * MTU
/** Chromium fills a window smaller than this to the byte, with the first part of a message. */
const LEAST_UNSPLIT_WINDOW = 6 * MTU
const FAST_RETRANSMIT_PACKETS = 3
const MIN_TIMEOUT_MS = 400
const MAX_TIMEOUT_MS = 3000
const TIMEOUT_MARGIN_MS = 110
const BUFFERED_STEP_BYTES = 100 * 1024

interface Chunk {
  order: number
  bytes: number
}

interface Hole extends Chunk {
  /** How many later packets have been acknowledged. */
  overtakenBy: number
}

/** One direction of an unordered data channel with no retransmissions. */
export class SctpSender {
  readonly tally = new ChromiumTally()
  /** What `bufferedAmount` shows. Chromium lowers it only once nothing waits, or by a large step. */
  bufferedBytes = 0
  private waitingBytes = 0
  private readonly waiting: Uint8Array[] = []
  /** SACKs are not events. They are worked out when a packet leaves, and counted when the window next matters. */
  private readonly sacks: (Chunk & { atMs: number; roundTripMs: number })[] = []
  private holes: Hole[] = []
  private sentChunks = 0
  /** Bytes that arrived, and whose SACK did not. */
  private unanswered = 0
  private outstanding = 0
  private window = FIRST_WINDOW
  private slowStartUntil = Infinity
  private partlyAcked = 0
  private recoveryUntilMs = 0
  /** A lost packet is given up on with a FORWARD-TSN, and until that is answered nothing counts as progress. */
  private stuckUntilMs = 0
  private roundTripMs = 0
  private timerFromMs = 0
  private timeouts = 0
  /** Whether the first part of the next message has left. That is of no use until the rest follows. */
  private isSplit = false
  private isWakeSet = false

  constructor(
    private readonly agenda: Agenda,
    private readonly route: Route,
    private readonly ends: PipeEnds,
  ) {}

  send(payload: Uint8Array): void {
    this.catchUp()
    this.waiting.push(payload)
    this.bufferedBytes += payload.length
    this.waitingBytes += payload.length
    this.drain()
  }

  private get timeoutAtMs(): number {
    const backedOffMs = Math.max(MIN_TIMEOUT_MS, this.roundTripMs + TIMEOUT_MARGIN_MS) * 2 ** this.timeouts
    const timeoutMs = Math.min(MAX_TIMEOUT_MS, backedOffMs)
    if (this.timerFromMs + timeoutMs < this.stuckUntilMs) return this.timerFromMs + timeoutMs
    return this.holes.length > 0 || this.unanswered > 0
      ? Math.max(this.timerFromMs, this.stuckUntilMs) + timeoutMs
      : Infinity
  }

  private get nextEventMs(): number {
    return Math.min(this.sacks[0]?.atMs ?? Infinity, this.timeoutAtMs)
  }

  private catchUp(): void {
    while (this.nextEventMs <= this.agenda.now) {
      if (this.nextEventMs === this.timeoutAtMs) this.timeOut()
      else this.takeSack()
    }
  }

  private drain(): void {
    const { agenda, waiting } = this
    while (waiting[0] && this.outstanding + waiting[0].length <= this.window && this.ends.isSending()) {
      this.transmit(waiting[0])
      waiting.shift()
    }
    this.isSplit ||=
      waiting.length > 0 && this.outstanding < this.window && this.window < LEAST_UNSPLIT_WINDOW
    if (waiting.length === 0 || this.bufferedBytes - this.waitingBytes > BUFFERED_STEP_BYTES)
      this.bufferedBytes = this.waitingBytes
    if (waiting.length === 0 || this.isWakeSet || !this.ends.isSending()) return
    this.isWakeSet = true
    agenda.at(this.nextEventMs, () => {
      this.isWakeSet = false
      this.catchUp()
      this.drain()
    })
  }

  private transmit(payload: Uint8Array): void {
    const { agenda, route, ends } = this
    const [order, bytes] = [this.sentChunks++, CHUNK_HEADER_BYTES + payload.length]
    if (this.outstanding === 0) this.timerFromMs = agenda.now
    this.outstanding += bytes
    this.waitingBytes -= payload.length
    ends.sent(payload)
    const crossedMs = route.cross(estimateWireBytes(payload.length))
    const arrivalMs = this.isSplit && route.losesExtra() ? Infinity : crossedMs
    this.isSplit = false
    this.tally.count(payload.length, arrivalMs < Infinity)
    if (arrivalMs === Infinity) {
      this.holes.push({ order, bytes, overtakenBy: 0 })
      return
    }
    for (const atMs of [arrivalMs, route.duplicate()])
      if (atMs < Infinity) agenda.at(atMs, () => ends.arrived(payload))
    const atMs = Math.max(arrivalMs + route.returnMs, this.sacks.at(-1)?.atMs ?? 0)
    this.sacks.push({ order, bytes, atMs, roundTripMs: atMs - agenda.now })
  }

  private takeSack(): void {
    const sack = this.sacks.shift()
    if (!sack) return
    const wasFull = this.waiting.length > 0 || this.outstanding + MTU >= this.window
    // With room in the window, a lost SACK holds nothing up.
    if (wasFull && this.route.losesExtra()) {
      this.unanswered += sack.bytes
      return
    }
    sack.bytes += this.unanswered
    this.unanswered = 0
    this.outstanding -= sack.bytes
    this.roundTripMs = sack.roundTripMs
    this.timeouts = 0
    if ((this.holes[0]?.order ?? Infinity) < sack.order) {
      this.holes = this.holes.filter((hole) => !this.isRevealed(hole, sack))
      return
    }
    if (sack.atMs < this.stuckUntilMs) return
    this.timerFromMs = sack.atMs
    if (wasFull && sack.atMs >= this.recoveryUntilMs) this.grow(sack.bytes)
  }

  private isRevealed(hole: Hole, sack: Chunk & { atMs: number }): boolean {
    if (hole.order > sack.order || ++hole.overtakenBy < FAST_RETRANSMIT_PACKETS) return false
    this.outstanding -= hole.bytes
    if (this.stuckUntilMs <= this.timeoutAtMs)
      this.timerFromMs = Math.max(this.timerFromMs, this.stuckUntilMs)
    // The FORWARD-TSN, or its answer.
    const isLost = this.waiting.length > 0 && (this.route.losesExtra() || this.route.losesExtra())
    this.stuckUntilMs = sack.atMs + (isLost ? 2 : 1) * this.roundTripMs
    if (sack.atMs < this.recoveryUntilMs) return true
    this.recoveryUntilMs = sack.atMs + this.roundTripMs
    this.shrink()
    this.window = this.slowStartUntil
    return true
  }

  private grow(ackedBytes: number): void {
    if (this.window <= this.slowStartUntil) {
      // One SACK is one step, and past the first window it answers two packets.
      this.window += this.window < FIRST_WINDOW ? ackedBytes : ackedBytes / 2
      return
    }
    this.partlyAcked += ackedBytes
    if (this.partlyAcked < this.window) return
    this.partlyAcked -= this.window
    this.window += MTU
  }

  private timeOut(): void {
    this.timerFromMs = this.timeoutAtMs
    this.timeouts += 1
    this.stuckUntilMs = 0
    this.outstanding = this.unanswered = 0
    this.holes = []
    this.sacks.length = 0
    this.shrink()
    this.window = MTU
  }

  private shrink(): void {
    this.slowStartUntil = Math.max(this.window / 2, LEAST_WINDOW)
    this.partlyAcked = 0
  }
}

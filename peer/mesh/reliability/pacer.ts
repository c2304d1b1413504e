// What a link carries, judged by delay: a round trip longer than the shortest means a queue, and while there is a
// queue, packets arrive at the link's capacity. SCTP only backs off at a loss, when the router's queue is full and
// seconds long. Loss is left to it, and shows here as delay or as `bufferedAmount`.
import type { Echo } from './acknowledgements.js'

const FIRST_BYTES_PER_S = 64_000
/** A flow below this is not what fills a queue, and is never slowed. */
const LEAST_BYTES_PER_S = 1500
/** Acknowledgements reach back 255 packets, so no more may be on their way. */
const MAX_FLIGHT_BYTES = 200_000
const LEAST_FLIGHT_BYTES = 3000
/** The queue that is tolerated, on top of the link's own jitter. */
const TARGET_QUEUE_MS = 15
const FIRST_JITTER_MS = 10
const LEAST_ROUND_MS = 40
const SAMPLES_PER_ROUND = 3
/** A queue is drained over this many round trips, by sending a share of the capacity. */
const DRAIN_ROUND_TRIPS = 3
const LEAST_SHARE = 0.5
/** Delay that lasts this long while the sender holds back is the path's own. */
const REBASE_AFTER_MS = 2000
const BASE_MEMORY_MS = 20_000
/** The first step up after a queue. Each round without one makes it larger, until the rate doubles in a round. */
const FIRST_GROWTH = 0.002
const GROWTH_OF_GROWTH = 1.2
/** One round's measure is rough, and a little too low does less harm than a little too high. */
const MEASURED_SHARE = 0.92
/** A round that began in a quiet spell and ended in a burst shows a small part of what the link carries. */
const MAX_FALL = 3

/** Packets wait above SCTP, where they stay fresh and in order of need, once it holds this much of the link's time. */
const MAX_BUFFERED_MS = 8
export const DRAIN_CHECK_MS = 5

/** Packets that cannot wait put off those that can by this much at most, so that none waits for ever. */
const MAX_DEBT_MS = 200

const LEAST_STALL_MS = 60
const RESTART_BYTES = 2400

interface Round {
  first: Echo
  firstRttMs: number
  samples: number
  leastRttMs: number
}

/** Spaces one link's packets so that the queue on its path stays short. */
export class Pacer {
  /** The estimate, in wire bytes. Until a queue has been seen it is only what has been tried. */
  capacityBytesPerS = FIRST_BYTES_PER_S
  /** When a queue of this node's making was last seen. */
  queuedAtMs = -Infinity
  /** When the link will have sent all that it was given. */
  private freeAtMs = -Infinity
  private latestFreeMs = -Infinity
  private share = 1
  private growth = 1
  private wasHolding = false
  /** The last stretch of time in which SCTP was seen to hold packets back. */
  private buffering = { sinceMs: -Infinity, untilMs: -Infinity }
  /** The shortest round trip of the last two spans of its memory, and of the last one. */
  private base = { rttMs: Infinity, latelyMs: Infinity, sinceMs: -Infinity }
  private lastRttMs: number | undefined
  private jitterMs = FIRST_JITTER_MS
  private round: Round | undefined
  private queue: { sinceMs: number; rttMs: number; capacityBefore: number } | undefined

  get hasQueue(): boolean {
    return this.queue !== undefined
  }

  get bytesPerMs(): number {
    return (this.capacityBytesPerS * this.share) / 1000
  }

  /** Pacing needs answers. This stops a sender that gets none. */
  get maxFlightBytes(): number {
    const rttMs = this.base.rttMs < Infinity ? this.base.rttMs + 2 * this.jitterMs + LEAST_ROUND_MS : 150
    return Math.min(MAX_FLIGHT_BYTES, LEAST_FLIGHT_BYTES + (2 * this.capacityBytesPerS * rttMs) / 1000)
  }

  /** When a packet may leave that is allowed to queue for `slackMs`. Ask only if there is one. */
  allowedMs(slackMs: number, bufferedBytes: number, hasBulk: boolean, localMs: number): number {
    const pacedMs = this.freeAtMs - slackMs
    const isBuffering = bufferedBytes > MAX_BUFFERED_MS * this.bytesPerMs
    this.wasHolding ||= pacedMs > localMs
    if (isBuffering) this.noteBuffering(hasBulk, localMs)
    return isBuffering ? Math.max(pacedMs, localMs + DRAIN_CHECK_MS) : pacedMs
  }

  sent(wireBytes: number, wasPaced: boolean, localMs: number): void {
    const freeAtMs = Math.max(this.freeAtMs, localMs) + wireBytes / this.bytesPerMs
    if (wasPaced) this.latestFreeMs = freeAtMs + MAX_DEBT_MS
    this.freeAtMs = Math.min(freeAtMs, this.latestFreeMs)
  }

  echoed(echo: Echo): void {
    const { arrivedMs } = echo
    this.noteBase(echo.rttMs, arrivedMs)
    // A packet's own time on the line is no queue.
    const rttMs = Math.max(this.base.rttMs, echo.rttMs - (1000 * echo.wireBytes) / this.capacityBytesPerS)
    // A growing queue also makes one round trip differ from the last, but only upwards.
    const fallMs = Math.max(0, (this.lastRttMs ?? rttMs) - rttMs)
    if (!this.queue) this.jitterMs += (Math.min(2 * fallMs, 4 * this.jitterMs + 50) - this.jitterMs) / 16
    this.lastRttMs = rttMs

    const { round } = this
    if (round) {
      round.samples += 1
      round.leastRttMs = Math.min(round.leastRttMs, rttMs)
      const spanMs = arrivedMs - round.first.arrivedMs
      const roundMs = Math.max(LEAST_ROUND_MS, this.base.rttMs)
      // On a very thin line a few packets take seconds, and waiting for them would cost more than a wrong guess.
      if (spanMs < roundMs || (round.samples < SAMPLES_PER_ROUND && spanMs < 4 * roundMs)) return
      this.steer(round, rttMs, (1000 * (echo.sentBytes - round.first.sentBytes)) / spanMs, arrivedMs)
    }
    this.round = { first: echo, firstRttMs: rttMs, samples: 0, leastRttMs: Infinity }
    this.wasHolding = false
  }

  private noteBuffering(hasBulk: boolean, localMs: number): void {
    const { buffering, base } = this
    // Bulk keeps SCTP busy on purpose.
    if (hasBulk || localMs - buffering.untilMs > 4 * DRAIN_CHECK_MS) buffering.sinceMs = localMs
    buffering.untilMs = localMs
    // So long a stall is a timeout, after which SCTP starts again from one packet a round trip. PDUs that ran ahead of it would grow stale there.
    if (localMs - buffering.sinceMs < Math.max(LEAST_STALL_MS, base.rttMs / 2)) return
    const restartPerS = (1000 * RESTART_BYTES) / Math.max(LEAST_ROUND_MS, base.rttMs)
    this.share = Math.min(this.share, restartPerS / this.capacityBytesPerS)
  }

  private noteBase(rttMs: number, localMs: number): void {
    const { base } = this
    if (localMs - base.sinceMs > BASE_MEMORY_MS)
      this.base = { rttMs: base.latelyMs, latelyMs: rttMs, sinceMs: localMs }
    this.base.rttMs = Math.min(this.base.rttMs, rttMs)
    this.base.latelyMs = Math.min(this.base.latelyMs, rttMs)
  }

  private steer(round: Round, lastRttMs: number, deliveredPerS: number, localMs: number): void {
    const rttMs = round.leastRttMs
    // A packet that waited for SCTP's window has lost up to a round trip, in no router's queue.
    const wasBuffering = this.buffering.untilMs > round.first.sentAtMs
    const windowMs = wasBuffering ? this.base.rttMs : 0
    const queuedAboveMs = this.base.rttMs + TARGET_QUEUE_MS + 1.5 * this.jitterMs + windowMs
    // The shortest of a few round trips often lies that high by jitter alone, so a first sign of a queue must be clearer.
    const doubtMs = this.queue || this.wasHolding ? 0 : (4 * this.jitterMs) / round.samples
    const isQueued = rttMs > queuedAboveMs + doubtMs
    if (isQueued && (deliveredPerS > LEAST_BYTES_PER_S || this.wasHolding || this.queue)) {
      // Only a link that was busy for the whole round has shown its capacity.
      const isGrowing = lastRttMs - round.firstRttMs > this.jitterMs + (localMs - round.first.arrivedMs) / 20
      if (round.firstRttMs > queuedAboveMs)
        this.measure(MEASURED_SHARE * deliveredPerS, isGrowing, wasBuffering)
      this.drain(rttMs, localMs)
      return
    }
    this.queue = undefined
    this.share = Math.min(1, 2 * this.share)
    // Where packets are few, one round stands for several round trips.
    const roundTrips = (localMs - round.first.arrivedMs) / Math.max(LEAST_ROUND_MS, this.base.rttMs)
    this.growth = Math.min(
      1,
      this.growth * GROWTH_OF_GROWTH ** Math.min(roundTrips, this.wasHolding ? 1.5 : 8),
    )
    const mostPerS = this.wasHolding ? 3 * deliveredPerS : FIRST_BYTES_PER_S
    const grown = Math.min(this.capacityBytesPerS * (1 + this.growth), mostPerS)
    this.capacityBytesPerS = Math.max(this.capacityBytesPerS, grown)
  }

  private measure(deliveredPerS: number, isGrowing: boolean, wasBuffering: boolean): void {
    const { capacityBytesPerS: before } = this
    // With a steady delay the link only gave back what this node chose to send, and would have taken more.
    const pacePerS = before * this.share
    const isStuck = wasBuffering && deliveredPerS < pacePerS / 2
    const isNews = isGrowing || isStuck || deliveredPerS > pacePerS
    if (isNews) this.capacityBytesPerS = Math.min(1.1 * deliveredPerS, (before + deliveredPerS) / 2)
    const leastPerS = deliveredPerS < LEAST_BYTES_PER_S || wasBuffering ? before / MAX_FALL : 0
    this.capacityBytesPerS = Math.max(LEAST_BYTES_PER_S, leastPerS, this.capacityBytesPerS)
  }

  private drain(rttMs: number, localMs: number): void {
    this.queue ??= { sinceMs: localMs, rttMs, capacityBefore: this.capacityBytesPerS }
    const { queue, base } = this
    // A queue of this node's making grows, or shrinks, by a good part of its length.
    if (Math.abs(rttMs - queue.rttMs) > (queue.rttMs - base.rttMs) / 3)
      Object.assign(queue, { sinceMs: localMs, rttMs })
    if (localMs - queue.sinceMs > REBASE_AFTER_MS + 2 * rttMs) {
      this.base = { rttMs, latelyMs: rttMs, sinceMs: localMs }
      this.capacityBytesPerS = queue.capacityBefore
      this.share = 1
      this.queue = undefined
      return
    }
    const drainMs = DRAIN_ROUND_TRIPS * Math.max(LEAST_ROUND_MS, base.rttMs)
    this.share = Math.max(LEAST_SHARE, 1 - (rttMs - base.rttMs) / drainMs)
    this.growth = FIRST_GROWTH
    this.queuedAtMs = localMs
  }
}

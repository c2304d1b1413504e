// The sending half of the reliable streams. A message is cut into pieces, and a piece is kept until a packet that
// carried it is acknowledged. Small messages get spare copies, so that one lost packet costs milliseconds. A stream
// with a backlog is *bulk*: it gets no copies, and only what the link has left.
import type { Body } from '../../../protocol/body.js'
import {
  FOLLOWED_TOPICS,
  MAX_PIECE_BYTES,
  MAX_PIECE_HEADER_BYTES,
  type MessageHead,
  type Piece,
} from '../../../protocol/piece.js'
import { LARGE_MESSAGE_BYTES, Topic, type Urgency } from '../service.js'

/** What a message counts for in a queue's limit, besides its bytes. Else tiny ones could fill the memory. */
export const MESSAGE_OVERHEAD_BYTES = 32
const BULK_BYTES = 4096
/** How long a spare copy waits for a packet to ride on, before it takes one of its own. */
const SPARE_WAIT_MS: Readonly<Record<Urgency, number>> = { high: 25, normal: 300, low: Infinity }
const MAX_SPARES: Readonly<Record<Urgency, number>> = { high: Infinity, normal: 1, low: 0 }
/** For more than this, a prompt acknowledgement is cheaper than a copy. */
const MAX_SPARE_BYTES = 500
/** A copy that followed more closely would share the fate of the first. */
const LEAST_SPARE_GAP_MS = 5
/** A message is not begun in less room than this, unless it fits whole. */
const LEAST_CUT_BYTES = 200

interface Message extends MessageHead {
  bytes: Uint8Array
  urgency: Urgency
  /** How much of it is in pieces already. */
  cutBytes: number
}

/** A piece, until it is delivered. */
interface Parcel extends Piece {
  stream: Stream
  urgency: Urgency
  /** What it adds to `queuedBytes`. */
  weight: number
  isDelivered: boolean
  copiesInFlight: number
  sparesLeft: number
  sentAtMs: number
}

class Stream {
  /** By number, from `cutMessages` on. */
  readonly unsent = new Map<number, Message>()
  readonly lost: Parcel[] = []
  /** By topic: how many of its messages the last one here waits for. */
  readonly followed: number[] = new Array(FOLLOWED_TOPICS).fill(0)
  messages = 0
  cutMessages = 0
  /** The messages up to the last of high urgency. */
  awaitedUpTo = 0
  pieces = 0
  queuedBytes = 0
  unsentBytes = 0

  constructor(readonly topic: number) {}

  get hasWork(): boolean {
    return this.unsent.size > 0 || this.lost.length > 0
  }

  get isBulk(): boolean {
    return this.queuedBytes > BULK_BYTES
  }

  /** A lost piece, or else a new one. */
  next(roomBytes: number): Parcel | undefined {
    const [lost] = this.lost
    if (lost) return lost.bytes.length <= roomBytes ? this.lost.shift() : undefined
    const message = this.unsent.get(this.cutMessages)
    if (!message) return undefined
    const { cutBytes, length, urgency } = message
    if (roomBytes < Math.min(length - cutBytes, LEAST_CUT_BYTES)) return undefined
    const bytes = message.bytes.subarray(cutBytes, cutBytes + Math.min(roomBytes, MAX_PIECE_BYTES))
    message.cutBytes += bytes.length
    if (message.cutBytes === length) this.unsent.delete(this.cutMessages++)
    const head = cutBytes === 0 ? message : undefined
    const weight = bytes.length + (head ? MESSAGE_OVERHEAD_BYTES : 0)
    this.unsentBytes -= weight
    return {
      topic: this.topic,
      serial: this.pieces++,
      head,
      bytes,
      stream: this,
      urgency,
      weight,
      isDelivered: false,
      copiesInFlight: 0,
      sparesLeft: 0,
      sentAtMs: 0,
    }
  }
}

/** The pieces for one packet. */
export interface Load {
  pieces: Parcel[]
  bytes: number
  hasRepair: boolean
  hasBulk: boolean
  /** Somebody waits for one of them that may well be lost, and no copy of it follows. */
  isExposed: boolean
}

export class Outbox {
  /** Not acknowledged yet. */
  queuedBytes = 0
  bytesInFlight = 0
  /** Bulk streams take turns: the one served last goes to the back. */
  private readonly streams = new Map<number, Stream>()
  private readonly flights = new Map<number, Load>()
  private spares: Parcel[] = []

  streamOf(topic: number): Readonly<Pick<Stream, 'queuedBytes' | 'unsentBytes'>> | undefined {
    return this.streams.get(topic)
  }

  get hasBulk(): boolean {
    if (this.queuedBytes <= BULK_BYTES) return false
    for (const stream of this.streams.values()) if (stream.isBulk && stream.hasWork) return true
    return false
  }

  /** Whether somebody waits for a message that has yet to leave. */
  get isAwaited(): boolean {
    if (this.queuedBytes === 0) return false
    for (const stream of this.streams.values()) if (stream.awaitedUpTo > stream.cutMessages) return true
    return false
  }

  get hasRepair(): boolean {
    return [...this.streams.values()].some(({ lost }) => lost.length > 0)
  }

  /** When a small message, or a spare copy of one, needs a packet. */
  get dueMs(): number {
    if (this.queuedBytes === 0) return Infinity
    for (const stream of this.streams.values()) if (stream.hasWork && !stream.isBulk) return -Infinity
    let dueMs = Infinity
    for (const { isDelivered, sentAtMs, urgency } of this.spares)
      if (!isDelivered) dueMs = Math.min(dueMs, sentAtMs + SPARE_WAIT_MS[urgency])
    return dueMs
  }

  push(topic: number, { isJson, bytes }: Body, urgency: Urgency): void {
    const stream = this.streams.get(topic) ?? new Stream(topic)
    this.streams.set(topic, stream)
    const follows = stream.followed.map((before, other) => {
      if (this.mustFollow(topic, other)) stream.followed[other] = this.streams.get(other)?.messages ?? 0
      return (stream.followed[other] ?? 0) - before
    })
    const { length } = bytes
    stream.unsent.set(stream.messages++, { isJson, length, follows, bytes, urgency, cutBytes: 0 })
    if (urgency === 'high') stream.awaitedUpTo = stream.messages
    stream.unsentBytes += length + MESSAGE_OVERHEAD_BYTES
    this.count(stream, length + MESSAGE_OVERHEAD_BYTES)
  }

  /** Fills a packet: small messages, then spare copies, then bulk if it may go. */
  load(sequence: number, roomBytes: number, spareCopies: number, withBulk: boolean, localMs: number): Load {
    const load: Load = {
      pieces: [],
      bytes: 0,
      hasRepair: false,
      hasBulk: false,
      isExposed: false,
    }
    if (this.queuedBytes === 0) return load
    const roomLeft = (): number => roomBytes - load.bytes - MAX_PIECE_HEADER_BYTES
    const add = (parcel: Parcel): void => {
      load.bytes += parcel.bytes.length + MAX_PIECE_HEADER_BYTES
      load.pieces.push(parcel)
      const isLikelyLost = spareCopies > 1 || (spareCopies > 0 && parcel.bytes.length > MAX_SPARE_BYTES)
      load.isExposed ||= parcel.urgency === 'high' && parcel.sparesLeft === 0 && isLikelyLost
      parcel.copiesInFlight += 1
      parcel.sentAtMs = localMs
    }
    const drain = (stream: Stream, copies: number): void => {
      while (stream.hasWork) {
        const isRepair = stream.lost.length > 0
        const parcel = stream.next(roomLeft())
        if (!parcel) return
        load.hasRepair ||= isRepair
        parcel.sparesLeft =
          parcel.bytes.length > MAX_SPARE_BYTES ? 0 : Math.min(copies, MAX_SPARES[parcel.urgency])
        if (parcel.sparesLeft > 0) this.spares.push(parcel)
        add(parcel)
      }
    }

    for (const stream of this.streams.values()) if (!stream.isBulk) drain(stream, spareCopies)
    this.spares = this.spares.filter((parcel) => {
      if (parcel.isDelivered || parcel.sparesLeft === 0) return false
      if (localMs - parcel.sentAtMs < LEAST_SPARE_GAP_MS || parcel.bytes.length > roomLeft()) return true
      parcel.sparesLeft -= 1
      add(parcel)
      return parcel.sparesLeft > 0
    })
    const turn = withBulk && [...this.streams.values()].find((stream) => stream.isBulk && stream.hasWork)
    if (turn) {
      drain(turn, 0)
      load.hasBulk = true
      this.streams.delete(turn.topic)
      this.streams.set(turn.topic, turn)
    }
    if (load.pieces.length > 0) this.flights.set(sequence, load)
    this.bytesInFlight += load.bytes
    return load
  }

  settle(sequence: number, delivered: boolean): void {
    const load = this.flights.get(sequence)
    if (!load) return
    this.flights.delete(sequence)
    this.bytesInFlight -= load.bytes
    for (const parcel of load.pieces) {
      parcel.copiesInFlight -= 1
      if (parcel.isDelivered) continue
      parcel.isDelivered = delivered
      if (delivered) this.count(parcel.stream, -parcel.weight)
      else if (parcel.copiesInFlight === 0) this.requeue(parcel)
    }
    if (this.queuedBytes === 0) this.spares = []
  }

  /** Makes every spare copy due. */
  hurry(): void {
    for (const parcel of this.spares) parcel.sentAtMs = -Infinity
  }

  /** The path has changed, and what is on the old one may never arrive. */
  resendAll(): void {
    for (const sequence of this.flights.keys()) this.settle(sequence, false)
  }

  private requeue(parcel: Parcel): void {
    if (parcel.sparesLeft > 0) this.spares = this.spares.filter((other) => other !== parcel)
    parcel.stream.lost.push(parcel)
  }

  /** The order that `MeshPort.send` promises. */
  private mustFollow(topic: number, other: number): boolean {
    if (other === topic || topic === Topic.bodies) return false
    if (other === Topic.user && topic === Topic.ledger) return false
    if (other === Topic.entities || (other === Topic.user && topic === Topic.goodbye)) return true
    return (this.streams.get(other)?.queuedBytes ?? 0) <= LARGE_MESSAGE_BYTES
  }

  private count(stream: Stream, bytes: number): void {
    stream.queuedBytes += bytes
    this.queuedBytes += bytes
  }
}

import { MAX_DATAGRAM_BYTES, MAX_PACKET_BYTES } from '../../../protocol/limits.js'
import {
  endHeader,
  hasMorePdus,
  type Packet,
  roomAfter,
  startPacket,
  TIME_RANGE_MS,
  unwrap,
} from '../../../protocol/packet.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { STEP_ABOVE_MS } from '../clock/clock-sync.js'
import type { LinkContext, StateChannel } from '../link-context.js'
import { Topic } from '../service.js'
import type { PathSelector } from '../transport/path-selector.js'
import { ACK_DELAY_MS, Arrivals, Departures, FAR_ACK_DELAY_MS } from './acknowledgements.js'
import { Handshake } from './handshake.js'
import { Inbox } from './inbox.js'
import { type Load, Outbox } from './outbox.js'
import { DRAIN_CHECK_MS, Pacer } from './pacer.js'
import { Pinger } from './pinger.js'
import { Strain } from './strain.js'
import { TransitEstimator } from './transit.js'

/** Above this the connection is stuck, and is given nothing at all. */
const MAX_BUFFERED_BYTES = 16 * 1024
const MAX_PACKETS_PER_FLUSH = 64
/** How far ahead of the link's pace each may run. A frame's PDUs leave together, and bulk never delays them by much. */
const MESSAGE_SLACK_MS = 100
const MOTION_SLACK_MS = 50
const BULK_SLACK_MS = 5
/** After this much motion it is bulk's turn, so that a transfer ends however busy the link is. */
const MOTION_BYTES_PER_TURN = 3 * MAX_PACKET_BYTES
/** A packet with less room than this takes no PDUs. */
const LEAST_PDU_BYTES = 250
const RIDE_INTERVAL_MS = 30
const MOVING_FOR_MS = 1000
/** The pacer needs an answer this often, once a link carries enough to fill a queue. */
const SAMPLE_BYTES = 4000
const SAMPLE_INTERVAL_MS = 250
/** A flow that takes longer to come to that fills none. */
const SAMPLE_MEMORY_MS = 5000
/** With bulk, or on a link that has had a queue this recently, it needs several each round trip. */
const LIMITED_FOR_MS = 5000
const BUSY_SAMPLE_BYTES = 1000
const BUSY_SAMPLE_INTERVAL_MS = 15
/** The shares of lost packets above which a small message gets one spare copy, and two. */
const LOSSY = [0.002, 0.025] as const
/** How much longer a far link stays quiet before a ping. */
const FAR_PING_DELAY_MS = 1000
/** What a leaver lets pile up at once, since its page may be closing. The relay takes more, and no more after it. */
const PARTING_BYTES = { direct: MAX_BUFFERED_BYTES, relayed: 4_000_000 }
/** PDUs from a clock this wrong, or held up this long, would throw replicas about. Fresh ones follow. */
const MAX_PACKET_AGE_MS = 5000
const MAX_PACKET_LEAD_MS = 1000
/** Acknowledgements are nearly all that a spectator sends, so it is asked for a prompt one only this often. */
const SPECTATOR_PROMPT_INTERVAL_MS = 1000
/** What a datagram's envelope, length and padding may add. */
const DATAGRAM_OVERHEAD_BYTES = 4

/** What a packet takes besides acknowledgements and small messages. */
interface Content {
  isPing?: boolean
  withPdus?: boolean
  withBulk?: boolean
  /** It waited for the pacer. */
  wasPaced?: boolean
  /** Nothing in it minds the server's wait for more to share its frame. */
  canWait?: boolean
}

/**
 * One unbroken conversation with a peer, over whatever paths. Everything that both sides must agree on
 * lives here, so when one side forgets the other, both start a session of the next generation.
 */
export class Session {
  readonly handshake: Handshake
  readonly outbox = new Outbox()
  readonly inbox: Inbox
  readonly departures = new Departures((sequence, delivered) => {
    this.outbox.settle(sequence, delivered)
    this.channel?.settle(sequence, delivered)
  })
  /** Users' unreliable messages that wait for the next packet. */
  readonly datagrams: Uint8Array[] = []
  readonly strain = new Strain()
  pacer = new Pacer()
  readonly incoming = new TransitEstimator()
  readonly pinger: Pinger
  /** When the peer last acknowledged a packet, which proves that the link works both ways. */
  answeredAtMs = -Infinity
  private readonly arrivals = new Arrivals()
  private path: PathSelector['path']
  private ackDueMs = Infinity
  private isAckUrgent = false
  /** The two clocks have been seen to agree. */
  private hasAgreed = false
  /** The first packet that left after this node's clock stepped. */
  private steppedAtSequence = 0
  private unsampled = { bytes: 0, sinceMs: 0 }
  private motionBytesSinceBulk = 0
  private promptAllowedMs = -Infinity
  private lastPdusMs = -Infinity
  /** The time that the path asked to be left after that. */
  private pathIntervalMs = 0

  constructor(
    readonly generation: number,
    private readonly peerId: NodeId,
    private readonly context: LinkContext,
    private readonly selector: PathSelector,
    private readonly onOpen: () => void,
  ) {
    this.handshake = new Handshake(context)
    this.inbox = new Inbox((...progress) => context.progress(peerId, ...progress))
    this.pinger = new Pinger(context.membership.id > peerId)
  }

  private get channel(): StateChannel | undefined {
    return this.handshake.isOpen ? this.context.stateChannel(this.peerId) : undefined
  }

  /** When the cap on packets next allows PDUs. It is read anew each time, since the user may lift it. */
  private get pdusAllowedMs(): number {
    const { maxPacketsPerS } = this.context.settings
    return this.lastPdusMs + Math.max(maxPacketsPerS ? 1000 / maxPacketsPerS : 0, this.pathIntervalMs)
  }

  /** Whether the link has lately carried less than this node wanted to send. */
  isLimited(localMs: number): boolean {
    return (
      this.strain.looseness > 1 || this.outbox.hasBulk || localMs - this.pacer.queuedAtMs < LIMITED_FOR_MS
    )
  }

  clockStepped(stepMs: number): void {
    this.arrivals.clockStepped(stepMs)
    this.steppedAtSequence = this.departures.nextSequence
    this.sayHello()
  }

  sayHello(): void {
    this.handshake.renew(this.departures.nextSequence)
    this.pinger.pingNow()
  }

  /** Sends what is due, in order of need: small messages, motion, bulk. Returns when something next will be. */
  flush(heardAtMs: number, localMs: number): number {
    const { departures, selector } = this
    this.followPath()
    departures.expire(localMs)
    if (selector.path === undefined) return Infinity

    for (let packets = 0; packets < MAX_PACKETS_PER_FLUSH; packets++) {
      const next = this.plan(heardAtMs, localMs)
      if (typeof next === 'number') return Math.min(next, departures.expire(localMs))
      if (selector.bufferedBytes > MAX_BUFFERED_BYTES) break
      this.send(next, localMs)
    }
    return localMs + DRAIN_CHECK_MS
  }

  /** The packet to send now, or the time at which there will be one. */
  private plan(heardAtMs: number, localMs: number): Content | number {
    const { outbox, pacer, selector } = this
    const need = this.pingNeed(localMs)
    const quietFromMs = heardAtMs + (selector.isFar ? FAR_PING_DELAY_MS : 0)
    const pingMs = this.pinger.dueMs(need, quietFromMs, this.departures.answerTimeoutMs)
    const hasDatagrams = !this.handshake.isPending && this.datagrams.length > 0
    // On a full link, small messages lose nothing by waiting here, and then share a packet.
    const isGathering = (pacer.hasQueue || this.isLimited(localMs)) && outbox.dueMs <= localMs
    const messagesMs = isGathering ? this.freeMs(MESSAGE_SLACK_MS, localMs) : outbox.dueMs

    const wantsMotion = this.channel?.isDue ?? false
    const linkMs = wantsMotion ? this.freeMs(MOTION_SLACK_MS, localMs) : -Infinity
    if (linkMs > localMs) this.strain.held(localMs)
    const motionMs = wantsMotion ? Math.max(linkMs, this.pdusAllowedMs) : Infinity

    const hasBulk = outbox.hasBulk && outbox.bytesInFlight < pacer.maxFlightBytes
    const isBulksTurn = hasBulk && wantsMotion && this.motionBytesSinceBulk >= MOTION_BYTES_PER_TURN
    const bulkMs = isBulksTurn ? linkMs : hasBulk ? this.freeMs(BULK_SLACK_MS, localMs) : Infinity

    // For a far peer, whatever nobody waits for leaves with the next frame, as fresh as it is by then.
    const dueMs = Math.min(
      hasDatagrams ? localMs : Infinity,
      pingMs,
      this.ackDueMs,
      messagesMs,
      motionMs,
      bulkMs,
    )
    const isUrgent =
      !selector.isFar ||
      this.isAckUrgent ||
      hasBulk ||
      outbox.isAwaited ||
      (pingMs <= localMs && (need === 'clock' || this.hasArbiter))
    const leavesMs = isUrgent ? dueMs : Math.max(dueMs, this.context.relay.nextFrameMs)
    if (leavesMs > localMs) return need === 'clock' ? Math.min(leavesMs, pingMs) : leavesMs
    return {
      isPing: pingMs <= localMs,
      withPdus: linkMs <= localMs,
      withBulk: bulkMs <= localMs && (isBulksTurn || motionMs > localMs),
      wasPaced: Math.min(motionMs, bulkMs, isGathering ? messagesMs : Infinity) <= localMs,
      canWait: !isUrgent,
    }
  }

  /** Sends what waits with no regard for the pace, and spare copies with no delay. */
  flushAtOnce(localMs: number): void {
    const { outbox, selector } = this
    this.followPath()
    if (selector.path === undefined) return
    const maxBytes = PARTING_BYTES[selector.isRelaying ? 'relayed' : 'direct']
    while (selector.bufferedBytes < maxBytes && (outbox.hasBulk || outbox.dueMs < Infinity)) {
      outbox.hurry()
      this.send({ isPing: true, withBulk: true }, localMs)
    }
  }

  /** For a leaver, who waits to hear that its last messages came, and `repeat`s them until it does. */
  acknowledgeGoodbye(localMs: number, repeat?: Packet): void {
    for (const piece of repeat?.pieces ?? []) if (piece.topic !== Topic.goodbye) this.inbox.accept(piece)
    // What comes only now will never be read.
    if (repeat && this.inbox.isIncomplete) return
    const arrival = repeat && this.arrivals.admit(repeat.sequence, localMs)
    if (arrival) this.arrivals.take(arrival.sequence, this.context.clock.toRoom(localMs))
    if (typeof this.selector.path === 'object') this.send({}, localMs)
  }

  private get hasArbiter(): boolean {
    const { view, id } = this.context.membership
    return view?.arbiter === id || view?.arbiter === this.peerId
  }

  private followPath(): void {
    const { path, isRelaying, isFar } = this.selector
    this.departures.ackDelayMs = isFar ? FAR_ACK_DELAY_MS : ACK_DELAY_MS
    if (path === this.path) return
    this.path = path
    this.departures.isRelayed = isRelaying
    this.pacer = new Pacer()
    this.outbox.resendAll()
  }

  private freeMs(slackMs: number, localMs: number): number {
    // Bulk keeps a packet waiting in SCTP, and what is more urgent can do no better than to follow that one.
    const { hasBulk } = this.outbox
    const bulkBytes = hasBulk && slackMs > BULK_SLACK_MS ? MAX_PACKET_BYTES : 0
    return this.pacer.allowedMs(slackMs, this.selector.bufferedBytes - bulkBytes, hasBulk, localMs)
  }

  private pingNeed(localMs: number): 'clock' | 'hello' | undefined {
    if (this.context.clockSync.wantsSamplesFrom(this.peerId, localMs)) return 'clock'
    return this.handshake.needsAnswer() ? 'hello' : undefined
  }

  private send(content: Content, localMs: number): void {
    const { departures, context, selector } = this
    const { isPing = false, withBulk = false } = content
    const sentAtMs = Math.round(context.clock.toRoom(localMs))
    const sequence = departures.nextSequence
    // A hello and a full datagram would not fit one packet.
    const datagrams = this.handshake.isPending ? [] : this.takeDatagrams()
    const writer = startPacket({
      generation: this.generation,
      sequence,
      sentAtMs,
      ack: this.arrivals.nextAck(sentAtMs),
      wantsRelay: selector.wantsRelay,
      hello: this.handshake.hello(this.generation, sentAtMs),
      note: this.channel?.takeNote(localMs),
      datagrams,
    })
    const roomBytes = roomAfter(writer)
    // While things move, some of bulk's packets keep a place for PDUs, which makes up for the delay that it causes.
    const sinceMotionMs = localMs - this.lastPdusMs
    const keepsPlace = withBulk && sinceMotionMs > RIDE_INTERVAL_MS && sinceMotionMs < MOVING_FOR_MS
    const loadBytes = roomBytes - (keepsPlace && !this.outbox.hasRepair ? LEAST_PDU_BYTES : 0)
    const load = this.outbox.load(sequence, loadBytes, this.spareCopies, withBulk, localMs)

    // A packet whose PDUs are refused goes unacknowledged, so one that the clock or a stream depends on has none.
    const isVital = load.hasRepair || (isPing && this.pingNeed(localMs) !== undefined)
    const hasRoom = roomBytes - load.bytes >= LEAST_PDU_BYTES
    const mayCarryPdus = content.withPdus && hasRoom && !isVital && localMs >= this.pdusAllowedMs
    const channel = mayCarryPdus ? this.channel : undefined
    const wantsAck = isPing || this.wantsPromptAck(load, channel, localMs)
    endHeader(writer, load.pieces, wantsAck)
    const hasPdus = channel?.write(writer, sequence, sentAtMs) ?? false
    const packet = writer.finish()
    const wireBytes = selector.wireBytesOf(packet.length)

    departures.sent(localMs, hasPdus || load.pieces.length > 0, wantsAck, wireBytes)
    this.pacer.sent(wireBytes, content.wasPaced ?? false, localMs)
    this.ackDueMs = Infinity
    this.isAckUrgent = false
    if (wantsAck || localMs - this.unsampled.sinceMs > SAMPLE_MEMORY_MS)
      this.unsampled = { bytes: 0, sinceMs: localMs }
    else if (hasPdus || load.bytes > 0) this.unsampled.bytes += wireBytes
    if (isPing) this.pinger.pinged(localMs)
    if (withBulk) this.motionBytesSinceBulk = 0
    if (hasPdus) {
      this.lastPdusMs = localMs
      this.pathIntervalMs = selector.leastIntervalMs(localMs)
      if (this.outbox.hasBulk) this.motionBytesSinceBulk += wireBytes
    }
    if (channel) {
      this.strain.sent(channel.isDue, localMs)
      channel.loosen(this.strain.looseness)
    }
    context.tap()?.sentPacket(wireBytes, datagrams, load.bytes)
    selector.send(packet, content.canWait ?? false, localMs)
  }

  /** The relay loses nothing, a copy would lengthen a queue, and nobody waits for a spectator. */
  get spareCopies(): number {
    const isSpectator = this.context.membership.players.isSpectator(this.peerId)
    if (this.selector.isRelaying || this.pacer.hasQueue || isSpectator) return 0
    return LOSSY.filter((loss) => this.departures.loss > loss).length
  }

  /** An answer in a packet of its own costs as much as a small message, so it is asked for only where it pays. */
  private wantsPromptAck(load: Load, channel: StateChannel | undefined, localMs: number): boolean {
    const { unsampled, outbox } = this
    const isBusy = this.isLimited(localMs)
    const isSampleDue =
      unsampled.bytes + load.bytes >= (isBusy ? BUSY_SAMPLE_BYTES : SAMPLE_BYTES) &&
      (localMs - unsampled.sinceMs >= (isBusy ? BUSY_SAMPLE_INTERVAL_MS : SAMPLE_INTERVAL_MS) ||
        unsampled.bytes >= this.pacer.maxFlightBytes / 8)
    // Nothing follows the end of a transfer to reveal its loss.
    const isTail = load.hasBulk && !outbox.hasBulk
    if ((isSampleDue && load.hasBulk) || isTail || load.hasRepair || load.isExposed) return true
    const fearsLoss = channel?.wantsPromptAck && !this.selector.isFar
    if (localMs < this.promptAllowedMs || !(isSampleDue || fearsLoss)) return false
    if (this.context.membership.players.isSpectator(this.peerId))
      this.promptAllowedMs = localMs + SPECTATOR_PROMPT_INTERVAL_MS
    return true
  }

  /** As many as fit a packet. */
  private takeDatagrams(): Uint8Array[] {
    let freeBytes = MAX_DATAGRAM_BYTES + DATAGRAM_OVERHEAD_BYTES
    let count = 0
    for (const bytes of this.datagrams) {
      freeBytes -= bytes.length + DATAGRAM_OVERHEAD_BYTES - 1
      if (freeBytes < 0) break
      count += 1
    }
    return this.datagrams.splice(0, count)
  }

  receive(packet: Packet, localMs: number): void {
    const { clock, clockSync } = this.context
    const { handshake, peerId } = this
    const arrival = this.arrivals.admit(packet.sequence, localMs)
    if (!arrival) return
    const sentAtMs = packet.hello?.sentAtMs ?? unwrap(packet.sentAtMs, TIME_RANGE_MS, clock.toRoom(localMs))
    if (arrival.isNewest) {
      handshake.peer = packet.hello ?? handshake.peer
      this.selector.peerWantsRelay = packet.wantsRelay
    }

    const echoed = packet.ack && this.departures.acknowledge(packet.ack, localMs)
    if (packet.ack && echoed) {
      handshake.acknowledged(echoed.sequence)
      this.pinger.answered()
      this.answeredAtMs = localMs
      if (echoed.isNewest) this.pacer.echoed(echoed)
      // Without a hello, only the low bits of the time are sent, and those need a clock that is nearly right.
      // They also need a packet that is not so old that those bits have come round since, and a peer that has
      // seen this clock since its last step: if the two were far apart, that would have said hello.
      const isRecent =
        echoed.sequence >= this.steppedAtSequence && localMs - echoed.sentAtMs < TIME_RANGE_MS / 4
      if (packet.hello || (handshake.isOpen && isRecent)) {
        const upperMs = sentAtMs - packet.ack.heldMs - echoed.sentAtMs
        const { timeline, shiftedToMs = 0 } = packet.hello ?? handshake.peer ?? {}
        const isShift = !this.hasAgreed || shiftedToMs > clock.toRoom(localMs)
        clockSync.observe(peerId, timeline, { localMs, lowerMs: sentAtMs - localMs, upperMs }, isShift)
      }
    }
    if (arrival.isNewest) this.departures.heardFromPeer(localMs)

    const roomMs = clock.toRoom(localMs)
    const leadMs = sentAtMs - roomMs
    // The low bits of two clocks that far apart could come to agree, so both go on saying all of the time.
    if (packet.hello && Math.abs(leadMs) > TIME_RANGE_MS / 4) handshake.renew(this.departures.nextSequence)
    const hasPieces = packet.pieces.length > 0
    if (handshake.tryOpen(leadMs) || (hasPieces && handshake.openOnMessage())) this.onOpen()
    if (handshake.isOpen) clockSync.noticeTime(peerId, leadMs)

    // Until the peer has heard of a shift, the low bits of its time say nothing.
    const isUnsure = !packet.hello && handshake.isPending && clock.shiftMs > 0
    const isTimely = !isUnsure && leadMs > -MAX_PACKET_AGE_MS && leadMs < MAX_PACKET_LEAD_MS
    const agrees = isTimely && leadMs < STEP_ABOVE_MS && clock.shiftOf(sentAtMs) === 0
    if (handshake.isOpen) {
      this.hasAgreed ||= agrees
      this.incoming.add(arrival.sequence, sentAtMs, roomMs, agrees)
    }
    if (packet.note && arrival.isNewest) this.channel?.readNote(packet.note)
    const hasPdus = hasMorePdus(packet.pdus)
    if (handshake.isOpen) for (const piece of packet.pieces) this.inbox.accept(piece)
    const keptPdus = !hasPdus || (isTimely && this.channel?.read(packet.pdus, sentAtMs))
    if (keptPdus && (handshake.isOpen || !hasPieces)) this.arrivals.take(arrival.sequence, roomMs)
    if (packet.wantsAck) this.ackDueMs = localMs
    else if (hasPdus || hasPieces)
      this.ackDueMs = Math.min(this.ackDueMs, localMs + this.departures.ackDelayMs)
    // Clocks are set, and transfers paced, by how soon these are answered.
    this.isAckUrgent ||= packet.wantsAck && (hasPieces || packet.hello !== undefined || this.hasArbiter)
    if (handshake.isOpen)
      for (const bytes of packet.datagrams) this.context.deliver(peerId, Topic.user, { isJson: false, bytes })
  }
}

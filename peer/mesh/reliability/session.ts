import { MAX_DATAGRAM_BYTES } from '../../../protocol/limits.js'
import type { Datagram } from '../../../protocol/packet.js'
import {
  hasMorePdus,
  type Packet,
  startStatePacket,
  TIME_RANGE_MS,
  unwrap,
} from '../../../protocol/packet.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { LinkContext, StateChannel } from '../link-context.js'
import { Topic } from '../service.js'
import type { PathSelector } from '../transport/path-selector.js'
import { ACK_DELAY_MS, Arrivals, Departures } from './acknowledgements.js'
import { Handshake } from './handshake.js'
import { Pinger } from './pinger.js'
import { ReliableLane } from './reliable-lane.js'
import { TransitEstimator } from './transit.js'

/** Above this a slow peer is sent no PDUs, and gets the newest ones when it drains. */
const MAX_BUFFERED_BYTES = 16 * 1024
const DRAIN_CHECK_MS = 10
const MAX_PACKETS_PER_FLUSH = 64
/** PDUs from a clock this wrong, or held up this long, would throw replicas about. Fresh ones follow. */
const MAX_PACKET_AGE_MS = 5000
const MAX_PACKET_LEAD_MS = 1000
/** Acknowledgements are nearly all that a spectator sends, so it is asked for a prompt one only this often. */
const SPECTATOR_PROMPT_INTERVAL_MS = 1000
/** What a datagram's flags, length and padding may add. */
const DATAGRAM_OVERHEAD_BYTES = 3

/**
 * One unbroken conversation with a peer, over whatever paths. Everything that both sides must agree on
 * lives here, so when one side forgets the other, both start a session of the next generation.
 */
export class Session {
  readonly handshake: Handshake
  readonly reliable: ReliableLane
  readonly departures = new Departures((sequence, delivered) => this.channel?.settle(sequence, delivered))
  /** Users' unreliable messages that wait for the next packet. */
  readonly datagrams: Datagram[] = []
  readonly incoming = new TransitEstimator()
  readonly pinger: Pinger
  /** When the peer last acknowledged a packet, which proves that the link works both ways. */
  answeredAtMs = -Infinity
  private readonly arrivals = new Arrivals()
  private ackDueMs = Infinity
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
    this.reliable = new ReliableLane(selector)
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

  receive(packet: Packet, localMs: number): void {
    if (packet.lane === 'state') {
      this.receiveState(packet, localMs)
      return
    }
    if (this.handshake.openOnMessage()) this.onOpen()
    if (this.handshake.isOpen) this.reliable.receive(packet, localMs)
  }

  clockStepped(stepMs: number): void {
    this.arrivals.clockStepped(stepMs)
    this.sayHello()
  }

  sayHello(): void {
    this.handshake.renew(this.departures.nextSequence)
    this.pinger.pingNow()
  }

  /** Sends what is due, and returns when something next will be. */
  flush(heardAtMs: number, localMs: number): number {
    const { departures, reliable, selector } = this
    departures.isRelayed = selector.isRelaying
    departures.expire(localMs)
    if (selector.path === undefined) return Infinity
    const { answerTimeoutMs } = departures
    const streamMs = this.handshake.isOpen
      ? reliable.flush(this.generation, answerTimeoutMs, localMs)
      : Infinity

    for (let packets = 0; packets < MAX_PACKETS_PER_FLUSH; packets++) {
      const hasDatagrams = !this.handshake.isPending && this.datagrams.length > 0
      const pdusMs = this.channel?.isDue ? this.pdusAllowedMs : Infinity
      const pingMs = this.pinger.dueMs(this.pingNeed(localMs), heardAtMs, answerTimeoutMs)
      const dueMs = Math.min(hasDatagrams ? localMs : pdusMs, pingMs, this.ackDueMs, reliable.ackDueMs)
      if (dueMs > localMs) return Math.min(dueMs, streamMs, departures.expire(localMs))
      if (selector.bufferedBytes > MAX_BUFFERED_BYTES) break
      this.sendState(pingMs <= localMs, localMs)
    }
    return localMs + DRAIN_CHECK_MS
  }

  private pingNeed(localMs: number): 'clock' | 'hello' | undefined {
    if (this.context.clockSync.wantsSamplesFrom(this.peerId, localMs)) return 'clock'
    return this.handshake.needsAnswer() ? 'hello' : undefined
  }

  private sendState(isPing: boolean, localMs: number): void {
    const { departures, reliable } = this
    // A packet whose PDUs are refused goes unacknowledged, so a ping that the clock depends on carries none.
    const mayCarryPdus = localMs >= this.pdusAllowedMs && !(isPing && this.pingNeed(localMs))
    const channel = mayCarryPdus ? this.channel : undefined
    const sentAtMs = Math.round(this.context.clock.toRoom(localMs))
    const sequence = departures.nextSequence
    const wantsAck = isPing || (localMs >= this.promptAllowedMs && (channel?.wantsPromptAck ?? false))
    if (wantsAck && this.context.membership.players.isSpectator(this.peerId))
      this.promptAllowedMs = localMs + SPECTATOR_PROMPT_INTERVAL_MS
    // A hello and a full datagram would not fit one packet.
    const datagrams = this.handshake.isPending ? [] : this.takeDatagrams()
    const writer = startStatePacket({
      generation: this.generation,
      sequence,
      sentAtMs,
      ack: this.arrivals.nextAck(sentAtMs),
      wantsAck,
      wantsRelay: this.selector.wantsRelay,
      goodbye: false,
      hello: this.handshake.hello(this.generation, sentAtMs),
      streamAck: reliable.ackDueMs < Infinity ? reliable.takeAck() : undefined,
      note: this.channel?.takeNote(localMs),
      datagrams,
    })
    const hasPdus = channel?.write(writer, sequence, sentAtMs) ?? false

    departures.sent(localMs, hasPdus, wantsAck)
    this.ackDueMs = Infinity
    if (isPing) this.pinger.pinged(localMs)
    if (hasPdus) {
      this.lastPdusMs = localMs
      this.pathIntervalMs = this.selector.leastIntervalMs(localMs)
    }
    const packet = writer.finish()
    this.context.tap()?.sentState(packet.length, this.selector.isRelaying, datagrams)
    this.selector.send('state', packet, localMs)
  }

  /** As many as fit a packet. */
  private takeDatagrams(): Datagram[] {
    let freeBytes = MAX_DATAGRAM_BYTES + DATAGRAM_OVERHEAD_BYTES
    let count = 0
    for (const { bytes } of this.datagrams) {
      freeBytes -= bytes.length + DATAGRAM_OVERHEAD_BYTES
      if (freeBytes < 0) break
      count += 1
    }
    return this.datagrams.splice(0, count)
  }

  private receiveState(packet: Packet & { lane: 'state' }, localMs: number): void {
    const { clock, clockSync } = this.context
    const { handshake, peerId } = this
    const arrival = this.arrivals.admit(packet.sequence, localMs)
    if (!arrival) return
    const sentAtMs = packet.hello?.sentAtMs ?? unwrap(packet.sentAtMs, TIME_RANGE_MS, clock.toRoom(localMs))
    if (arrival.isNewest) {
      handshake.peer = packet.hello ?? handshake.peer
      this.selector.peerWantsRelay = packet.wantsRelay
    }
    if (packet.streamAck !== undefined) this.reliable.receiveAck(packet.streamAck, localMs)

    const echoed = packet.ack && this.departures.acknowledge(packet.ack, localMs)
    if (packet.ack && echoed) {
      handshake.acknowledged(echoed.sequence)
      this.pinger.answered()
      this.answeredAtMs = localMs
      // Without a hello, only the low bits of the time are sent, and those need a clock that is nearly right.
      // They also need a packet that is not so old that those bits have come round since.
      if (packet.hello || (handshake.isOpen && localMs - echoed.sentAtMs < TIME_RANGE_MS / 4)) {
        const upperMs = sentAtMs - packet.ack.heldMs - echoed.sentAtMs
        const timeline = (packet.hello ?? handshake.peer)?.timeline
        clockSync.observe(peerId, timeline, { localMs, lowerMs: sentAtMs - localMs, upperMs })
      }
    }
    if (arrival.isNewest) this.departures.heardFromPeer(localMs)

    const roomMs = clock.toRoom(localMs)
    const leadMs = sentAtMs - roomMs
    if (handshake.tryOpen(leadMs)) this.onOpen()
    if (handshake.isOpen) clockSync.noticeTime(peerId, leadMs)

    if (handshake.isOpen) this.incoming.add(arrival.sequence, sentAtMs, roomMs)
    if (packet.note && arrival.isNewest) this.channel?.readNote(packet.note)
    const hasPdus = hasMorePdus(packet.pdus)
    const isTimely = leadMs > -MAX_PACKET_AGE_MS && leadMs < MAX_PACKET_LEAD_MS
    if (!hasPdus || (isTimely && this.channel?.read(packet.pdus, sentAtMs))) {
      this.arrivals.take(arrival.sequence, roomMs)
    }
    if (packet.wantsAck) this.ackDueMs = localMs
    else if (hasPdus) this.ackDueMs = Math.min(this.ackDueMs, localMs + ACK_DELAY_MS)
    if (handshake.isOpen)
      for (const body of packet.datagrams)
        this.context.deliver(peerId, body.isWrapped ? Topic.wrappedUser : Topic.user, body)
  }
}

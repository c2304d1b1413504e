import { type Body, decodeBody, encodeBody } from '../../protocol/body.js'
import { MAX_STREAM_MESSAGE_BYTES } from '../../protocol/limits.js'
import { MalformedError } from '../../protocol/malformed.js'
import type { ClientMessage, NodeId, View } from '../../protocol/signaling.js'
import { fromBase64, toBase64 } from '../../protocol/text.js'
import { ReckonError } from '../api/error.js'
import type { Progress, ServerState } from '../api/events.js'
import type { Peer } from '../api/peer.js'
import type { TrafficStats } from '../api/stats.js'
import { ClockSync } from './clock/clock-sync.js'
import { RoomClock } from './clock/room-clock.js'
import type { LinkContext } from './link-context.js'
import { GoodbyeParts, splitGoodbye } from './membership/goodbye-parts.js'
import type { Link } from './membership/link.js'
import { Links } from './membership/links.js'
import { type Credentials, Membership, type MembershipEvents } from './membership/membership.js'
import { Parting } from './membership/parting.js'
import type { Players } from './membership/players.js'
import type { Platform } from './platform.js'
import { Scheduler } from './scheduler.js'
import {
  FIRST_OPTIONAL_TOPIC,
  type MeshPort,
  type Service,
  type Tap,
  Topic,
  type Transit,
  type Urgency,
} from './service.js'
import { Dials } from './transport/dials.js'
import { Neighbours, type Places } from './transport/neighbours.js'
import { Relay } from './transport/relay.js'

/** About what the headers of a packet and of its one piece take. */
const HEADER_BYTES = 9

export interface MeshOptions extends Pick<LinkContext, 'settings' | 'stateChannel'> {
  credentials: Credentials
  places: Places
  events: {
    /** Room time is known. */
    synced(): void
    /** This node's first welcome was to a room that did not exist. */
    founded(): void
    failed(error: ReckonError): void
    error(error: ReckonError): void
    server(state: ServerState): void
    progress(progress: Progress): void
    peer(change: 'join' | 'leave' | 'link', peer: Peer): void
  }
}

/** Joins the parts of the mesh to each other, and offers them to the services. It knows no entity. */
export class Mesh implements MeshPort {
  readonly clock: RoomClock
  readonly membership: Membership
  readonly links: Links
  tap: Tap | undefined
  private readonly clockSync: ClockSync
  private readonly scheduler: Scheduler
  private readonly relay: Relay
  private readonly neighbours: Neighbours
  private readonly goodbyeParts = new GoodbyeParts()
  private services: readonly Service[] = []
  private droppedFromServer = 0
  private isLeaving = false
  private parting: Parting | undefined

  constructor(
    private readonly platform: Platform,
    private readonly options: MeshOptions,
  ) {
    const { events } = options
    this.clock = new RoomClock(platform.now(), platform.trueRoomTime)
    this.clockSync = new ClockSync(this.clock, (stepMs) => this.clockStepped(stepMs))
    this.membership = new Membership(platform, options.credentials, this.membershipEvents())
    this.scheduler = new Scheduler(platform, (localMs, stalledMs) => this.poll(localMs, stalledMs))
    this.relay = new Relay(this.membership, (peerId, ...bytes) =>
      this.links.byId.get(peerId)?.meter.countPacket('sent', ...bytes),
    )
    this.neighbours = new Neighbours(this, options.places, platform.maxConnections)
    this.links = new Links(this.linkContext(), {
      joined: (peer) => events.peer('join', peer),
      changed: (peer) => events.peer('link', peer),
      left: (peer) => events.peer('leave', peer),
      opened: (peerId) => this.tellServices((service) => service.onOpen?.(peerId)),
      closed: (peerId, heardAtMs) => this.tellServices((service) => service.onClose?.(peerId, heardAtMs)),
      silence: (peerId, silent) => {
        if (silent) this.tellServer({ type: 'silent', node: peerId })
        this.tellServices((service) => service.onSilence?.(peerId, silent))
      },
      malformed: (link) => this.dropMalformed(link),
      woken: () => this.scheduler.wakeUnlessPolling(),
    })
  }

  get id(): NodeId {
    return this.membership.id
  }

  get view(): View | undefined {
    return this.membership.view
  }

  get players(): Players {
    return this.membership.players
  }

  get isSpectator(): boolean {
    return this.players.isSpectator(this.id)
  }

  get synced(): boolean {
    return this.clockSync.timeline !== undefined
  }

  get hasServer(): boolean {
    return this.membership.isConnected
  }

  get hasLeft(): boolean {
    return this.isLeaving
  }

  /** Services are polled in this order. */
  start(services: readonly Service[]): void {
    this.services = [...services, this.neighbours]
    this.membership.connect()
    this.wake()
  }

  /** For an optional part, such as the inspector. Returns a function that takes it away again. */
  add(service: Service): () => void {
    if (!this.hasLeft) this.services = [...this.services, service]
    for (const peerId of this.openPeers()) service.onOpen?.(peerId)
    this.wake()
    return () => {
      this.services = this.services.filter((other) => other !== service)
    }
  }

  /** It may be called again if it was cut short before the socket closed. */
  leave(): void {
    this.isLeaving = true
    // First, since a service may have a last message for its peers too.
    const goodbye = this.goodbye()
    this.parting = new Parting(this.links.byId.values(), this.localNow())
    this.relay.flush(this.localNow())
    this.membership.close(goodbye)
    const { services } = this
    this.services = []
    for (const service of services) service.onLeave?.()
    this.links.forgetAll()
    if (this.pollParting(this.parting, this.localNow()) < Infinity) this.wake()
  }

  localNow(): number {
    return this.platform.now()
  }

  roomNow(): number {
    return this.clock.toRoom(this.platform.now())
  }

  *openPeers(): Iterable<NodeId> {
    for (const link of this.links.byId.values()) if (link.isOpen) yield link.id
  }

  hasPeer(peerId: NodeId): boolean {
    return this.links.peers.has(peerId) || this.links.unnamed.has(peerId)
  }

  isFar(peerId: NodeId): boolean {
    return this.links.byId.get(peerId)?.selector.isFar ?? false
  }

  rttMs(peerId: NodeId): number | undefined {
    return this.links.byId.get(peerId)?.peer.rttMs
  }

  ping(peerId: NodeId): void {
    this.links.byId.get(peerId)?.session.pinger.request()
    this.links.wake(peerId)
  }

  answeredAtMs(peerId: NodeId): number {
    return this.links.byId.get(peerId)?.session.answeredAtMs ?? -Infinity
  }

  heardAtMs(peerId: NodeId): number {
    return this.links.byId.get(peerId)?.lastPacketMs ?? -Infinity
  }

  catchUpWith(roomMs: number): void {
    this.clockSync.inherit(roomMs, this.localNow(), this.links.byId.size === 0)
  }

  transitFrom(peerId: NodeId): Transit | undefined {
    return this.links.byId.get(peerId)?.session.incoming.transit
  }

  send(peerId: NodeId, topic: Topic, message: unknown, urgency: Urgency = 'high'): void {
    const link = this.links.byId.get(peerId)
    if (!link?.isOpen) return
    const body = encodeBody(message)
    if (body.bytes.length > MAX_STREAM_MESSAGE_BYTES) {
      throw new ReckonError(
        'limit-exceeded',
        `a message of ${body.bytes.length} bytes is over ${MAX_STREAM_MESSAGE_BYTES}`,
      )
    }
    if (topic === Topic.telemetry) link.meter.counts.sentTelemetryBytes += wireBytesAlone(body, link)
    link.queue(topic, body, urgency)
  }

  queuedBytes(peerId: NodeId, topic?: Topic): number {
    const outbox = this.links.byId.get(peerId)?.session.outbox
    return (topic === undefined ? outbox : outbox?.streamOf(topic))?.queuedBytes ?? 0
  }

  unsentBytes(peerId: NodeId, topic: Topic): number {
    return this.links.byId.get(peerId)?.session.outbox.streamOf(topic)?.unsentBytes ?? 0
  }

  tellServer(message: ClientMessage): void {
    this.membership.send(message)
  }

  wake(): void {
    this.scheduler.wake()
  }

  wakeLink(peerId: NodeId): void {
    this.links.wake(peerId)
  }

  /** Hands one reliable message to its service. Returns false if none is waiting. */
  readNextMessage(): boolean {
    for (const link of this.links.unread) {
      const message = link.nextMessage()
      if (message) {
        this.deliver(link.id, message.topic, message.body)
        return true
      }
      this.links.unread.delete(link)
    }
    return false
  }

  stats(): TrafficStats {
    const stats = this.links.stats()
    stats.droppedMessages += this.droppedFromServer
    return stats
  }

  private poll(localMs: number, stalledMs: number): number {
    if (this.parting) return this.pollParting(this.parting, localMs)
    let nextMs = Math.min(this.membership.poll(localMs), this.clockSync.poll(localMs))
    this.links.check(localMs, stalledMs)
    for (const service of this.services) nextMs = Math.min(nextMs, service.poll?.(localMs) ?? Infinity)
    // Services may have taken a while, and a packet's time is a clock sample.
    const flushMs = this.localNow()
    nextMs = Math.min(nextMs, this.links.flush(flushMs))
    this.relay.flush(flushMs)
    return nextMs
  }

  private pollParting(parting: Parting, localMs: number): number {
    const nextMs = parting.poll(localMs)
    if (nextMs < Infinity) return nextMs
    this.scheduler.stop()
    this.platform.close?.()
    const loss = parting.describeLoss()
    if (loss) this.options.events.error(new ReckonError('left', loss))
    return Infinity
  }

  private linkContext(): LinkContext {
    const { platform, membership, clock, clockSync } = this
    const { settings, stateChannel } = this.options
    return {
      ...{ platform, membership, clock, clockSync, settings, stateChannel },
      relay: this.relay,
      firstOffer: () => this.neighbours.firstOffer,
      isMember: (peerId) => this.links.isMember(peerId),
      canSignal: (peerId) => membership.isConnected && this.links.isMember(peerId),
      dials: new Dials(() => this.links.byId.values()),
      tap: () => this.tap,
      deliver: (peerId, topic, body) => this.deliver(peerId, topic, body),
      progress: (peerId, topic, receivedBytes, totalBytes) => {
        this.services.find((each) => each.topic === topic)?.onProgress?.(peerId, receivedBytes, totalBytes)
        const what = topic === Topic.ledger ? 'world' : topic === Topic.user ? 'message' : undefined
        if (what) this.options.events.progress({ what, from: peerId, receivedBytes, totalBytes })
      },
      wake: (peerId) => this.links.wake(peerId),
    }
  }

  private membershipEvents(): MembershipEvents {
    const { events } = this.options
    return {
      view: (view, isWelcome) => this.followView(view, isWelcome),
      players: () => this.followPlayers(),
      aboutPeer: (message) => {
        if (message.type === 'left') return this.links.goodbye(message.node)
        if (message.type === 'relay') return this.unlessMalformed(() => this.takeFrame(message.payload))
        this.links.wake(message.from)
        this.links.byId.get(message.from)?.selector.receiveSignal(message.attempt, message.data)
      },
      goodbye: (message) => this.unlessMalformed(() => this.takeGoodbye(message)),
      state: (state) => {
        this.links.wakeAll()
        events.server(state)
      },
      failed: events.failed,
      problem: events.error,
      malformed: () => {
        this.droppedFromServer += 1
      },
    }
  }

  private followView(view: View, isWelcome: boolean): void {
    const { timeline } = this.clockSync
    // Another incarnation keeps another time, so nothing said so far holds.
    if (timeline !== undefined && timeline !== view.incarnation) {
      for (const link of this.links.byId.values()) link.restart()
    }
    const { events } = this.options
    const localMs = this.localNow()
    const isFounder = isWelcome && this.membership.welcomes === 1 && view.epoch === 1
    const isAmongSpectators = view.members.every((node) => this.players.isSpectator(node))
    this.clockSync.followView(view, this.id, localMs, isAmongSpectators)
    this.neighbours.measureRoom()
    this.links.followView(view, isWelcome)
    this.tellServices((service) => service.onView?.(view))
    if (isFounder) events.founded()
    this.tellOfPlayers()
  }

  private followPlayers(): void {
    if (this.view) this.links.followView(this.view, false)
    this.tellOfPlayers()
  }

  private tellOfPlayers(): void {
    this.tellServices((service) => service.onPlayers?.())
    this.wake()
  }

  /** What this node says to the server as it leaves. */
  private goodbye(): ClientMessage[] {
    const { view, membership } = this
    const [envelope] = this.services.flatMap((service) => service.goodbye?.(membership.relayAllowed) ?? [])
    if (!view || !envelope) return [{ type: 'leave' }]
    const { bytes, large } = envelope
    const roomMs = this.synced ? Math.max(0, Math.round(this.roomNow())) : 0
    const parts = large ? [...splitGoodbye(large.to, large.bytes, roomMs)] : []
    const goodbye = { incarnation: view.incarnation, roomMs, text: toBase64(bytes) }
    return [{ type: 'leave', goodbye, partsFollow: parts.length > 0 }, ...parts]
  }

  private takeFrame(frame: Uint8Array): void {
    const { byId } = this.links
    const entries = this.relay.receive(frame, this.localNow(), (peerId, ...bytes) =>
      byId.get(peerId)?.meter.countPacket('received', ...bytes),
    )
    for (const { node, packet } of entries) byId.get(node)?.receive(packet)
  }

  private takeGoodbye(message: Parameters<MembershipEvents['goodbye']>[0]): void {
    const { from, roomMs } = message
    const bytes = message.type === 'goodbye' ? fromBase64(message.text) : this.goodbyeParts.add(message)
    if (!bytes) return
    this.catchUpWith(roomMs)
    this.tellServices((service) => service.onGoodbye?.(from, bytes, roomMs))
  }

  /** For what a peer sent by way of the server. */
  private unlessMalformed(take: () => void): void {
    try {
      take()
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error
      this.droppedFromServer += 1
    }
  }

  private clockStepped(stepMs: number): void {
    for (const link of this.links.byId.values()) link.session.clockStepped(stepMs)
    this.tellServices((service) => service.onClockStep?.())
    this.options.events.synced()
    this.links.wakeAll()
    this.wake()
  }

  private deliver(peerId: NodeId, topic: number, body: Body): void {
    const link = this.links.byId.get(peerId)
    if (!link) return
    if (topic === Topic.telemetry) link.meter.counts.receivedTelemetryBytes += wireBytesAlone(body, link)
    try {
      const service = this.services.find((each) => each.topic === topic)
      if (!service && topic < FIRST_OPTIONAL_TOPIC) throw new MalformedError(`topic ${topic} is unknown`)
      service?.onMessage?.(peerId, decodeBody(body))
    } catch (error) {
      // Caught here, so that the messages behind this one are still delivered.
      if (!(error instanceof MalformedError)) throw error
      this.dropMalformed(link)
    }
  }

  private dropMalformed(link: Link): void {
    link.meter.counts.droppedMessages += 1
  }

  private tellServices(tell: (service: Service) => void): void {
    for (const service of this.services) tell(service)
  }
}

/** What a message costs in a packet of its own. */
function wireBytesAlone(body: Body, link: Link): number {
  return link.selector.wireBytesOf(HEADER_BYTES + body.bytes.length)
}

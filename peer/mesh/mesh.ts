import { MalformedError } from '../../protocol/malformed.js'
import type { ClientMessage, NodeId, View } from '../../protocol/signaling.js'
import { fromBase64 } from '../../protocol/text.js'
import { ReckonError } from '../api/error.js'
import type { Progress, ServerState } from '../api/events.js'
import type { Peer } from '../api/peer.js'
import type { TrafficStats } from '../api/stats.js'
import { ClockSync } from './clock/clock-sync.js'
import { RoomClock } from './clock/room-clock.js'
import type { LinkContext } from './link-context.js'
import { GoodbyeParts, sealGoodbye } from './membership/goodbye-parts.js'
import { Links } from './membership/links.js'
import { type Credentials, Membership, type MembershipEvents } from './membership/membership.js'
import { Parting } from './membership/parting.js'
import type { Players } from './membership/players.js'
import { PeerPort } from './peer-port.js'
import type { Platform } from './platform.js'
import { Scheduler } from './scheduler.js'
import { type MeshPort, type Service, type Tap, Topic } from './service.js'
import { Services } from './services.js'
import { Dials } from './transport/dials.js'
import { Neighbours, type Places } from './transport/neighbours.js'
import { Relay } from './transport/relay.js'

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

/** Joins the parts of the mesh to each other, and runs them from joining to leaving. It knows no entity. */
export class Mesh extends PeerPort implements MeshPort {
  readonly clock: RoomClock
  readonly membership: Membership
  readonly links: Links
  tap: Tap | undefined
  private readonly clockSync: ClockSync
  private readonly scheduler: Scheduler
  private readonly relay: Relay
  private readonly neighbours: Neighbours
  private readonly goodbyeParts = new GoodbyeParts()
  private readonly services = new Services()
  private droppedFromServer = 0
  private isLeaving = false
  private parting: Parting | undefined

  constructor(
    private readonly platform: Platform,
    private readonly options: MeshOptions,
  ) {
    super()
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
      opened: (peerId) => this.services.tell((service) => service.onOpen?.(peerId)),
      closed: (peerId, heardAtMs) => this.services.tell((service) => service.onClose?.(peerId, heardAtMs)),
      silence: (peerId, silent) => {
        if (silent) this.tellServer({ type: 'silent', node: peerId })
        this.services.tell((service) => service.onSilence?.(peerId, silent))
      },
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

  get mayBeBehind(): boolean {
    return this.clockSync.mayBeBehind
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
    this.services.all = [...services, this.neighbours]
    this.membership.connect()
    this.wake()
  }

  /** For an optional part, such as the inspector. Returns a function that takes it away again. */
  add(service: Service): () => void {
    const { services } = this
    if (!this.hasLeft) services.all = [...services.all, service]
    for (const peerId of this.openPeers()) service.onOpen?.(peerId)
    this.wake()
    return () => {
      services.all = services.all.filter((other) => other !== service)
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
    const { all } = this.services
    this.services.all = []
    for (const service of all) service.onLeave?.()
    this.links.forgetAll()
    if (this.pollParting(this.parting, this.localNow()) < Infinity) this.wake()
  }

  localNow(): number {
    return this.platform.now()
  }

  roomNow(): number {
    return this.clock.toRoom(this.platform.now())
  }

  catchUpWith(roomMs: number, isShift = true): void {
    this.clockSync.inherit(roomMs, this.localNow(), this.links.byId.size === 0, isShift)
  }

  tellServer(message: ClientMessage): void {
    this.membership.send(message)
  }

  wake(): void {
    this.scheduler.wake()
  }

  /** Hands one reliable message to its service. Returns false if none is waiting. */
  readNextMessage(): boolean {
    for (const link of this.links.unread) {
      const message = link.nextMessage()
      if (message) {
        this.services.deliver(link, message.topic, message.body)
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
    nextMs = Math.min(nextMs, this.services.poll(localMs))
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
      deliver: (peerId, topic, body) => {
        const link = this.links.byId.get(peerId)
        if (link) this.services.deliver(link, topic, body)
      },
      progress: (peerId, topic, receivedBytes, totalBytes) => {
        this.services.of(topic)?.onProgress?.(peerId, receivedBytes, totalBytes)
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
    this.services.tell((service) => service.onView?.(view))
    if (isFounder) events.founded()
    this.tellOfPlayers()
  }

  private followPlayers(): void {
    if (this.view) this.links.followView(this.view, false)
    this.tellOfPlayers()
  }

  private tellOfPlayers(): void {
    this.services.tell((service) => service.onPlayers?.())
    this.wake()
  }

  /** What this node says to the server as it leaves. */
  private goodbye(): ClientMessage[] {
    const { view, membership } = this
    const [envelope] = this.services.all.flatMap(
      (service) => service.goodbye?.(membership.relayAllowed) ?? [],
    )
    if (!view || !envelope) return [{ type: 'leave' }]
    return sealGoodbye(envelope, view.incarnation, this.synced ? Math.max(0, Math.round(this.roomNow())) : 0)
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
    // If a peer of this node's is far ahead, this node has slept.
    this.catchUpWith(roomMs, !this.links.byId.has(from))
    this.services.tell((service) => service.onGoodbye?.(from, bytes, roomMs))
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
    this.services.tell((service) => service.onClockStep?.(this.clock.shiftMs))
    this.options.events.synced()
    this.links.wakeAll()
    this.wake()
  }
}

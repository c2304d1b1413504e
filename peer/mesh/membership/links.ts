import { RecentMap } from '../../../protocol/recent-map.js'
import type { NodeId, View } from '../../../protocol/signaling.js'
import type { Peer } from '../../api/peer.js'
import type { TrafficStats } from '../../api/stats.js'
import { Deadlines } from '../../deadlines.js'
import type { LinkContext } from '../link-context.js'
import { addStats, emptyStats } from '../transport/meter.js'
import { Link, type LinkEvents, MAX_PARTING_MS } from './link.js'

/** Departed nodes that are remembered, so that their late packets create nothing. */
const MAX_DEPARTED = 1024
const SAID_GOODBYE = Infinity

export interface LinksEvents {
  joined(peer: Peer): void
  changed(peer: Peer): void
  opened(peerId: NodeId): void
  silence(peerId: NodeId, silent: boolean): void
  closed(peerId: NodeId, heardAtMs: number): void
  left(peer: Peer): void
  /** The next poll will have work. */
  woken(): void
}

/** The set of links: one for each member of the view, and for each node that is still heard without being one. */
export class Links {
  readonly byId = new Map<NodeId, Link>()
  /** A member that timed out is still dialled, but is not listed again until it answers. */
  readonly peers = new Map<NodeId, Peer>()
  /** Members that are dialled, and are listed as soon as the server says who they are. */
  readonly unnamed = new Set<NodeId>()
  /** Links on which reliable bytes have arrived since their messages were last read. */
  readonly unread = new Set<Link>()
  /** A poll touches only the links that were woken, and those whose own deadline has come. */
  private readonly awake = new Set<Link>()
  private readonly deadlines = new Deadlines<Link>()
  /** Those of leavers that may not have heard that their goodbye came. */
  private readonly lingering = new Set<Link>()
  private members = new Set<NodeId>()
  /** The generation of each departed node's last session. */
  private readonly departed = new RecentMap<NodeId, number>(MAX_DEPARTED)
  private readonly closedStats = emptyStats()
  private readonly linkEvents: LinkEvents

  constructor(
    private readonly context: LinkContext,
    private readonly events: LinksEvents,
  ) {
    this.linkEvents = {
      opened: (link) => {
        if (this.byId.get(link.id) !== link) return
        link.heardAtMs = context.platform.now()
        if (link.refreshShown()) this.linkEvents.changed(link)
        events.opened(link.id)
        this.list(link)
      },
      changed: (link) => {
        if (this.peers.has(link.id)) events.changed(link.peer)
      },
      silence: (link) => events.silence(link.id, link.peer.silent),
      hasMessages: (link) => {
        if (this.byId.get(link.id) === link) this.unread.add(link)
      },
      timedOut: (link) => {
        this.remove(link, link.session.generation)
        if (this.members.has(link.id)) this.add(link.id)
      },
      saidGoodbye: (link) => {
        link.lingersUntilMs = context.platform.now() + MAX_PARTING_MS
        if (link.selector.openConnection) this.lingering.add(link)
        else link.close()
        this.forget(link, SAID_GOODBYE)
      },
    }
  }

  isMember(id: NodeId): boolean {
    return this.members.has(id)
  }

  wake(id: NodeId): void {
    const link = this.byId.get(id)
    if (link) this.awake.add(link)
    this.events.woken()
  }

  /** For what concerns them all: the server, the clock, the settings. */
  wakeAll(): void {
    for (const link of this.byId.values()) this.awake.add(link)
    this.events.woken()
  }

  /** The first half of a poll, before the services have their turn. */
  check(localMs: number, stalledMs: number): void {
    if (stalledMs > 0) {
      for (const link of this.byId.values()) link.discountStall(stalledMs, localMs)
      this.wakeAll()
    }
    for (const link of this.deadlines.takeDue(localMs)) this.awake.add(link)
    for (const link of this.awake) link.check(localMs)
  }

  /** The second half, which also takes in the links that the services gave work. Returns the next deadline. */
  flush(localMs: number): number {
    for (const link of this.awake) {
      this.awake.delete(link)
      this.deadlines.set(link, link.flush(localMs))
    }
    return Math.min(this.deadlines.nextMs, this.closeLingering(localMs))
  }

  followView(view: View, isWelcome: boolean): void {
    const isReturn = isWelcome && this.context.membership.welcomes > 1
    const { players, id: ownId } = this.context.membership
    const isWanted = (id: NodeId): boolean =>
      id !== ownId && !players.isKicked(id) && !(players.isSpectator(id) && players.isSpectator(ownId))
    const before = this.members
    this.members = new Set(view.members.filter(isWanted))
    for (const link of this.byId.values()) {
      link.profile = players.profileOf(link.id) ?? link.profile
      // A large room has many views, and most concern few links.
      const isMember = this.members.has(link.id)
      if (isWelcome || isMember !== before.has(link.id) || link.id === view.arbiter) this.wake(link.id)
      // A node that has lost the server plays on, unless its player is back with another.
      const playsOn = (): boolean =>
        link.heardAtMs !== undefined &&
        !view.members.some((id) => players.playerOf(id) === link.peer.playerId)
      if (players.kicked.has(link.peer.playerId) || (!isMember && !playsOn() && !link.isLeaving))
        this.remove(link, link.session.generation)
      else if (link.profile && this.unnamed.has(link.id)) this.list(link)
    }
    for (const id of this.members) {
      if (!this.byId.has(id)) this.add(id)
      const selector = this.byId.get(id)?.selector
      if (isReturn && selector?.isFar === false) selector.dialer.serverReturned()
    }
  }

  goodbye(id: NodeId): void {
    const link = this.byId.get(id)
    if (link) link.expectGoodbye()
    else this.departed.set(id, SAID_GOODBYE)
  }

  /** Their connections are left to `Parting`. */
  forgetAll(): void {
    this.closeLingering(Infinity)
    for (const link of this.byId.values()) this.forget(link, SAID_GOODBYE)
  }

  stats(): TrafficStats {
    const total = emptyStats()
    addStats(total, this.closedStats)
    for (const link of this.byId.values()) addStats(total, link.stats())
    return total
  }

  /** Unlike the measured figure, this never lags. */
  estimatedSentBytes(): number {
    let total = this.closedStats.sentWireBytes
    for (const link of this.byId.values()) total += link.meter.counts.sentWireBytes
    return total
  }

  /** A leaver that has heard closes its end. Returns when the next one is due. */
  private closeLingering(localMs: number): number {
    let nextMs = Infinity
    for (const link of this.lingering) {
      const { lingersUntilMs = 0, selector } = link
      if (localMs < lingersUntilMs && selector.openConnection) nextMs = Math.min(nextMs, lingersUntilMs)
      else {
        link.close()
        this.lingering.delete(link)
      }
    }
    return nextMs
  }

  private add(id: NodeId): void {
    const lastGeneration = this.departed.get(id)
    if (lastGeneration === SAID_GOODBYE) return
    const link = new Link(id, (lastGeneration ?? 0) + 1, this.context, this.linkEvents)
    this.byId.set(id, link)
    link.profile = this.context.membership.players.profileOf(id)
    if (lastGeneration === undefined && link.profile) this.list(link)
    else if (lastGeneration === undefined) this.unnamed.add(id)
    this.wake(id)
  }

  private list(link: Link): void {
    this.unnamed.delete(link.id)
    if (this.peers.has(link.id)) return
    this.peers.set(link.id, link.peer)
    this.events.joined(link.peer)
  }

  private remove(link: Link, generation: number): void {
    link.close()
    this.forget(link, generation)
  }

  private forget(link: Link, generation: number): void {
    this.byId.delete(link.id)
    this.unnamed.delete(link.id)
    this.awake.delete(link)
    this.unread.delete(link)
    this.deadlines.set(link, Infinity)
    this.departed.set(link.id, generation)
    addStats(this.closedStats, link.stats())
    this.context.clockSync.forget(link.id)
    const wasListed = this.peers.delete(link.id)
    this.events.closed(link.id, link.lastPacketMs)
    if (wasListed) this.events.left(link.peer)
  }
}

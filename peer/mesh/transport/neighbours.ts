// In a large room a node has WebRTC connections to its nearest peers only, and reaches the rest through the relay.
// Each end of a link says what it would like. They connect while neither refuses, and one that only accepts does so
// only while the other wants. So each node keeps to its own limit, whatever its peers do.
import { MalformedError } from '../../../protocol/malformed.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { OFFERS, type Offer } from '../link-context.js'
import type { Link } from '../membership/link.js'
import type { Links } from '../membership/links.js'
import type { Membership } from '../membership/membership.js'
import { type MeshPort, type Service, Topic } from '../service.js'

export const MAX_CONNECTIONS = 32
/**
 * A peer is wanted if its rank by distance is within a share of the limit, or within a larger share while it is close
 * enough for full detail to matter. One that is wanted already is given more room, so that links do not flap.
 */
const REACH = {
  wanted: { share: 1 / 4, closeShare: 1 / 2, closeRadii: 1.5 },
  kept: { share: 3 / 8, closeShare: 3 / 4, closeRadii: 2.5 },
} as const
const CHOOSE_INTERVAL_MS = 1000
/** A page gets only 500 peer connections, so one that is made is kept at least this long. */
const LEAST_WANTED_MS = 10_000
/** A peer that has no place by now is unlikely to get one, and is ranked without. */
const PLACE_WAIT_MS = 3000

/** Where the players are. The mesh itself knows no entity. */
export interface Places {
  /** Undefined while either node has no place. */
  distanceTo(peerId: NodeId): number | undefined
  /** Within these, peers are seen, and seen in full detail. */
  radii(): { radius: number; fullDetailRadius?: number } | undefined
}

interface Standing {
  openedAtMs: number
  wantedAtMs: number
}

export class Neighbours implements Service {
  readonly topic = Topic.path
  private readonly standings = new Map<NodeId, Standing>()
  private isLarge = false
  private nextChoiceMs = -Infinity

  constructor(
    private readonly mesh: MeshPort & { readonly links: Links; readonly membership: Membership },
    private readonly places: Places,
    private readonly limit = MAX_CONNECTIONS,
  ) {}

  /** For a link that is new. */
  get firstOffer(): Offer {
    return this.isLarge ? 'refuse' : 'want'
  }

  /** Before the links follow the view. */
  measureRoom(): void {
    const { view, membership, links } = this.mesh
    const isLarge = membership.relayAllowed && (view?.members.length ?? 0) > this.limit
    if (isLarge === this.isLarge) return
    this.isLarge = isLarge
    for (const link of links.byId.values()) {
      if (!isLarge) link.selector.offers = { own: 'want', peer: 'want' }
      // The peer may have seen other views on its way to this one.
      this.tell(link)
    }
  }

  onOpen(peerId: NodeId): void {
    const link = this.mesh.links.byId.get(peerId)
    this.standings.set(peerId, { openedAtMs: this.mesh.localNow(), wantedAtMs: -Infinity })
    if (link && this.isLarge) this.tell(link)
  }

  onClose(peerId: NodeId): void {
    this.standings.delete(peerId)
  }

  onMessage(peerId: NodeId, message: unknown): void {
    const offer = message instanceof Uint8Array ? OFFERS[message[0] ?? -1] : undefined
    if (!offer) throw new MalformedError('an offer of a connection is unknown')
    const link = this.mesh.links.byId.get(peerId)
    if (!link) return
    link.selector.offers.peer = offer
    this.mesh.wakeLink(peerId)
    if (link.selector.offers.own !== 'want') this.answer(link)
  }

  poll(localMs: number): number {
    if (!this.isLarge) return Infinity
    if (localMs < this.nextChoiceMs) return this.nextChoiceMs
    this.nextChoiceMs = localMs + CHOOSE_INTERVAL_MS
    // Without the server, a connection that is given up is the end of the link.
    if (this.mesh.hasServer) this.choose(localMs)
    return this.nextChoiceMs
  }

  private choose(localMs: number): void {
    const ranked = this.rank(localMs)
    const { radius = Infinity, fullDetailRadius = radius } = this.places.radii() ?? {}
    const wanted = ranked
      .filter(({ link, standing, distance }, rank) => {
        const isWanted = link.selector.offers.own === 'want'
        if (isWanted && localMs < standing.wantedAtMs + LEAST_WANTED_MS) return true
        const { share, closeShare, closeRadii } = REACH[isWanted ? 'kept' : 'wanted']
        // Nothing of a peer that is well out of sight is worth a connection.
        if (distance > closeRadii * radius) return false
        return rank < this.limit * (distance < closeRadii * fullDetailRadius ? closeShare : share)
      })
      .slice(0, Math.ceil(REACH.kept.closeShare * this.limit))
    for (const { link, standing } of wanted) {
      if (link.selector.offers.own === 'want') continue
      // A nearer peer takes the place of the furthest that was only accepted, once that one's connection has closed.
      if (link.selector.isConnecting || this.freePlaces > 0) {
        standing.wantedAtMs = localMs
        this.offer(link, 'want')
      } else {
        const furthest = ranked.findLast((peer) => peer.link.selector.offers.own === 'accept')
        if (furthest) this.offer(furthest.link, 'refuse')
      }
    }
    const isShort = wanted.some(({ link }) => link.selector.offers.own !== 'want')
    for (const peer of ranked) {
      const { own } = peer.link.selector.offers
      if (!wanted.includes(peer) && !(isShort && own === 'refuse')) this.answer(peer.link)
    }
  }

  /** Nearest first. Peers with no place follow, by how near they stand in the view, which both ends agree on. */
  private rank(localMs: number): { link: Link; standing: Standing; distance: number }[] {
    const { view, links, id } = this.mesh
    const { members = [], voters = [] } = view ?? {}
    // Every claim waits for the voters, so they are connected to each other wherever they are.
    const isVoter = voters.includes(id)
    const ownIndex = members.indexOf(id)
    const ranked = members.flatMap((peerId, index) => {
      const [link, standing] = [links.byId.get(peerId), this.standings.get(peerId)]
      if (!link || !standing) return []
      const distance = isVoter && voters.includes(peerId) ? 0 : this.places.distanceTo(peerId)
      const isNew = localMs < standing.openedAtMs + PLACE_WAIT_MS
      if (distance === undefined && isNew && link.selector.offers.own === 'refuse') return []
      const apart = Math.abs(index - ownIndex)
      return {
        link,
        standing,
        distance: distance ?? Number.MAX_VALUE,
        apart: Math.min(apart, members.length - apart),
      }
    })
    return ranked.sort((a, b) => a.distance - b.distance || a.apart - b.apart)
  }

  private get freePlaces(): number {
    let free = this.limit
    for (const { selector } of this.mesh.links.byId.values()) if (selector.isConnecting) free -= 1
    return free
  }

  /** For a peer that this node does not want itself. */
  private answer(link: Link): void {
    const { offers } = link.selector
    const hasPlace = (): boolean => offers.own !== 'refuse' || this.freePlaces > 0
    this.offer(link, offers.peer === 'want' && hasPlace() ? 'accept' : 'refuse')
  }

  private offer(link: Link, offer: Offer): void {
    if (link.selector.offers.own === offer) return
    link.selector.offers.own = offer
    this.tell(link)
  }

  private tell({ id, selector }: Link): void {
    this.mesh.send(id, this.topic, Uint8Array.of(OFFERS.indexOf(selector.offers.own)))
    this.mesh.wakeLink(id)
  }
}

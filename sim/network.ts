import type { NodeId } from '../protocol/signaling.js'
import type { Agenda } from './agenda.js'
import { Bottleneck } from './bottleneck.js'
import { LinkModel, type LinkOptions, resolveLink, type SimulatedLink } from './link-model.js'
import { createRandom } from './random.js'

/** A packet that a node put on the wire, directly or through the relay. */
export interface SimulatedPacket {
  from: NodeId
  to: NodeId
  payload: Uint8Array
}

export interface PipeEnds {
  /** A packet was put on the wire, for the first time or again. */
  sent(payload: Uint8Array): void
  arrived(payload: Uint8Array, canWait?: boolean): void
  /** Whether the sender is still there to send. */
  isSending(): boolean
}

/** The way from one node to another: the sender's uplink, then their link. Times are `Infinity` for never. */
export class Route {
  readonly model: LinkModel
  private readonly line = new Bottleneck(() => this.model.link.bytesPerS)

  constructor(
    private readonly agenda: Agenda,
    link: SimulatedLink,
    private readonly random: () => number,
    private readonly uplink: Bottleneck | undefined,
    private readonly extraRandom: () => number,
  ) {
    this.model = new LinkModel(link, random)
  }

  /** How long a transport's own acknowledgement takes to come back. */
  get returnMs(): number {
    return this.model.link.delayMs
  }

  /** Whether a packet that the transport adds is lost: an acknowledgement, or a fragment. */
  losesExtra(): boolean {
    return this.extraRandom() < this.model.link.loss
  }

  /** When a packet that is sent now arrives. */
  cross(wireBytes: number): number {
    const { now } = this.agenda
    const crossedMs = this.line.cross(this.uplink?.cross(now, wireBytes) ?? now, wireBytes)
    return crossedMs + (this.model.transit(now) ?? Infinity)
  }

  /** When it arrives a second time. */
  duplicate(): number {
    const { duplication } = this.model.link
    if (duplication === 0 || this.random() >= duplication) return Infinity
    return this.agenda.now + 2 * (this.model.transit(this.agenda.now) ?? Infinity)
  }
}

/** The links between nodes. Each direction has its own random numbers, so traffic on one never changes another's luck. */
export class Network {
  readonly listeners = new Set<(packet: SimulatedPacket) => void>()
  /** May replace a packet on its way. */
  tamper: ((packet: SimulatedPacket) => Uint8Array) | undefined
  private readonly uplinks = new Map<NodeId, Bottleneck>()
  private readonly routes = new Map<string, Route>()

  constructor(
    private readonly agenda: Agenda,
    private readonly seed: number,
    readonly defaultLink: SimulatedLink,
  ) {}

  linkOf(from: NodeId, to: NodeId): SimulatedLink {
    return this.route(from, to).model.link
  }

  setLink(from: NodeId, to: NodeId, link: LinkOptions): void {
    const { model } = this.route(from, to)
    model.link = resolveLink(link, model.link)
  }

  /** Before the node has sent anything. */
  limitUplink(node: NodeId, bytesPerS: number): void {
    this.uplinks.set(node, new Bottleneck(() => bytesPerS))
  }

  ends(from: NodeId, to: NodeId, isSending: () => boolean, arrived: PipeEnds['arrived']): PipeEnds {
    return {
      sent: (payload) => {
        for (const listener of this.listeners) listener({ from, to, payload })
      },
      arrived: (payload, canWait) =>
        arrived(this.tamper ? this.tamper({ from, to, payload }) : payload, canWait),
      isSending,
    }
  }

  route(from: NodeId, to: NodeId): Route {
    const key = `${from}>${to}`
    let route = this.routes.get(key)
    if (!route) {
      const random = createRandom(`${this.seed}:${key}`)
      const extraRandom = createRandom(`${this.seed}:${key}:extra`)
      route = new Route(this.agenda, this.defaultLink, random, this.uplinks.get(from), extraRandom)
      this.routes.set(key, route)
    }
    return route
  }
}

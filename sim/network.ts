import type { NodeId } from '../protocol/signaling.js'
import type { Agenda } from './agenda.js'
import { LinkModel, type LinkOptions, resolveLink, type SimulatedLink } from './link-model.js'
import { Pipe } from './pipe.js'
import { createRandom } from './random.js'

/** A packet that a node put on the wire, directly or through the relay. */
export interface SimulatedPacket {
  from: NodeId
  to: NodeId
  payload: Uint8Array
}

/** The links between nodes. Each direction has its own random numbers, so traffic on one never changes another. */
export class Network {
  readonly listeners = new Set<(packet: SimulatedPacket) => void>()
  /** May replace a packet on its way. */
  tamper: ((packet: SimulatedPacket) => Uint8Array) | undefined
  private readonly models = new Map<string, { model: LinkModel; random: () => number }>()

  constructor(
    private readonly agenda: Agenda,
    private readonly seed: number,
    readonly defaultLink: SimulatedLink,
  ) {}

  linkOf(from: NodeId, to: NodeId): SimulatedLink {
    return this.direction(from, to).model.link
  }

  setLink(from: NodeId, to: NodeId, link: LinkOptions): void {
    const { model } = this.direction(from, to)
    model.link = resolveLink(link, model.link)
  }

  createPipe(
    from: NodeId,
    to: NodeId,
    isSending: () => boolean,
    arrived: (payload: Uint8Array) => void,
  ): Pipe {
    const { model, random } = this.direction(from, to)
    return new Pipe(this.agenda, model, random, {
      sent: (payload) => {
        for (const listener of this.listeners) listener({ from, to, payload })
      },
      arrived: (payload) => arrived(this.tamper ? this.tamper({ from, to, payload }) : payload),
      isSending,
    })
  }

  private direction(from: NodeId, to: NodeId): { model: LinkModel; random: () => number } {
    const key = `${from}>${to}`
    let direction = this.models.get(key)
    if (!direction) {
      const random = createRandom(`${this.seed}:${key}`)
      direction = { model: new LinkModel(this.defaultLink, random), random }
      this.models.set(key, direction)
    }
    return direction
  }
}

import type { ClientMessage, ServerMessage, View } from '../../protocol/signaling.js'
import { PROTOCOL_VERSION, SIGNALING_VERSION } from '../../protocol/version.js'
import { SimulatedServer, type SimulatedSocket } from '../../sim/server.js'

/** The rooms logic on virtual time, with nodes that do only what a test tells them to. */
export class World {
  nowMs = 1_000_000
  readonly nodes: Node[] = []
  server: SimulatedServer

  constructor(private readonly maxRoomSize?: number) {
    this.server = this.restart()
  }

  restart(): SimulatedServer {
    for (const node of this.nodes) node.connected = false
    this.nowMs += 10
    this.server = new SimulatedServer({ now: () => this.nowMs, maxRoomSize: this.maxRoomSize })
    return this.server
  }

  advance(ms: number): void {
    const endMs = this.nowMs + ms
    while (this.server.poll() <= endMs) this.nowMs = this.server.poll()
    this.nowMs = endMs
  }

  join(fields: object = {}): Node {
    const node = new Node(this, { secret: `secret of node ${this.nodes.length}`, ...fields })
    this.nodes.push(node)
    return node.connect()
  }

  voters(count: number, fields: object = {}): Node[] {
    return Array.from({ length: count }, () => this.join(fields).vote())
  }
}

export class Node {
  id = ''
  view!: View
  connected = false
  /** Its socket stays open, but nothing arrives on it. */
  deaf = false
  readonly received: ServerMessage[] = []
  private socket!: SimulatedSocket

  constructor(
    private readonly world: World,
    private readonly fields: object,
  ) {}

  get refusal(): string | undefined {
    return this.received.findLast((message) => message.type === 'refused')?.code
  }

  connect(lastView: View | undefined = this.view): this {
    const socket = this.world.server.connect(
      (message) => this.hear(message),
      () => {
        if (this.socket === socket) this.connected = false
      },
    )
    Object.assign(this, { socket, connected: true, deaf: false })
    socket.send({
      type: 'join',
      version: SIGNALING_VERSION,
      protocol: PROTOCOL_VERSION,
      room: 'yard',
      secret: '',
      preferArbiter: false,
      lastView,
      ...this.fields,
    })
    return this
  }

  send(message: ClientMessage): this {
    if (this.connected) this.socket.send(message)
    return this
  }

  vote(): this {
    return this.send({ type: 'caught-up', incarnation: this.view.incarnation, epoch: this.view.epoch })
  }

  reportStalled(...nodes: Node[]): this {
    return this.send({ type: 'stalled', epoch: this.view.epoch, nodes: nodes.map(({ id }) => id) })
  }

  drop(): void {
    if (this.connected) this.socket.close()
    this.connected = false
  }

  private hear(message: ServerMessage): void {
    if (this.deaf) return
    this.received.push(message)
    if (message.type === 'welcome') this.id = message.id
    if ('view' in message) this.view = message.view
    if (message.type === 'probe') this.send({ type: 'alive' })
  }
}

export function ids(...nodes: Node[]): string[] {
  return nodes.map(({ id }) => id)
}

import type { Socket, SocketEvents } from '../peer/mesh/platform.js'
import { FRAME_OVERHEAD_BYTES, framedBytes } from '../peer/mesh/transport/meter.js'
import type { FrameEntry } from '../protocol/frame.js'
import type { ClientMessage, NodeId, ServerMessage, View } from '../protocol/signaling.js'
import { HOLD_MS, Sorter } from '../signaling/rooms/sorter.js'
import type { Agenda } from './agenda.js'
import type { Machine } from './machine.js'
import type { Network } from './network.js'
import { SimulatedServer, type SimulatedServerOptions, type SimulatedSocket } from './server.js'
import { TcpSender } from './tcp.js'

/** Views are numbered by the server's wall clock, which in a simulation starts on 1 January 2030. */
const WALL_CLOCK_START_MS = 1_893_456_000_000
const RECONNECT_MS = 1000
/** socket.io's pings give up on a machine that has gone quiet after about this long. */
export const SOCKET_TIMEOUT_MS = 25_000

/** The signaling server as nodes meet it: at a distance, and not always there. */
export class ServerHost {
  server: SimulatedServer | undefined
  readonly sockets = new Set<ReconnectingSocket>()
  /** Told of each view as it reaches a node. */
  onView: ((view: View) => void) | undefined
  /** The wire bytes of the frames that reach the server, and leave it. */
  readonly relayedBytes = { in: 0, out: 0 }
  private pollAtMs = Infinity

  constructor(
    readonly agenda: Agenda,
    readonly network: Network,
    private readonly options: Omit<SimulatedServerOptions, 'now'>,
  ) {
    this.start()
  }

  start(): void {
    const now = () => WALL_CLOCK_START_MS + Math.floor(this.agenda.now)
    this.server ??= new SimulatedServer({ ...this.options, now })
  }

  stop(): void {
    this.server = undefined
    for (const socket of this.sockets) socket.drop('the server stopped', false)
  }

  /** Any message may bring the server's next deadline forward. */
  poll(): void {
    const atMs = Math.ceil((this.server?.poll() ?? Infinity) - WALL_CLOCK_START_MS)
    if (atMs >= this.pollAtMs) return
    this.pollAtMs = atMs
    this.agenda.at(atMs, () => {
      if (this.pollAtMs !== atMs) return
      this.pollAtMs = Infinity
      this.poll()
    })
  }
}

/** One node's socket. Relayed packets cross the link between their two nodes, so its conditions hold on any path. */
export class ReconnectingSocket implements Socket {
  /** False while the node's network cannot reach the server. */
  isReachable = true
  private line: SimulatedSocket | undefined
  private id: NodeId = ''
  private isClosed = false
  /** `sim.join` returns a node that already has its id, so the first join takes no time. */
  private isInstant = true
  private relayPipes = new Map<NodeId, TcpSender>()
  private readonly sorter = new Sorter<SimulatedSocket>((line, payload) =>
    this.hand(line, { type: 'relay', payload }),
  )

  constructor(
    private readonly host: ServerHost,
    private readonly machine: Machine,
    private readonly events: SocketEvents,
    private readonly random: () => number,
  ) {
    host.sockets.add(this)
  }

  /** The server is half way between any two nodes. */
  private get delayMs(): number {
    return this.host.network.defaultLink.delayMs / 2
  }

  open(): void {
    const { server } = this.host
    if (this.isClosed || this.machine.state === 'off') return
    if (!server || !this.isReachable || this.machine.state === 'asleep') {
      this.reconnectLater()
    } else {
      const line: SimulatedSocket = server.connect(
        (message) => this.deliver(line, message),
        () =>
          this.host.agenda.after(
            this.delayMs,
            () => this.line === line && this.drop('the server closed it', false),
          ),
        ({ node, packet, canWait }, packetsInFrame) => {
          const wireBytes = framedBytes(packet.length) + FRAME_OVERHEAD_BYTES / packetsInFrame
          if (this.line === line) this.relayPipe(line, node).send(packet, wireBytes, canWait)
        },
      )
      this.line = line
      this.events.open()
    }
    this.isInstant = false
  }

  send(message: ClientMessage): void {
    const { line, host } = this
    if (!line || !this.isReachable || this.machine.state !== 'running') return
    const { server } = host
    const arrive = () => {
      if (host.server !== server) return
      line.send(message)
      host.poll()
    }
    if (message.type === 'relay') host.relayedBytes.in += FRAME_OVERHEAD_BYTES + message.payload.length
    if (this.isInstant || message.type === 'relay') arrive()
    else host.agenda.after(this.delayMs, arrive)
  }

  close(): void {
    this.isClosed = true
    this.host.sockets.delete(this)
    // A machine that is off says nothing, and its socket is left to time out.
    if (this.machine.state !== 'off') this.drop('it was closed', this.isReachable)
  }

  /** Ends the connection if the machine is still cut off by the time that pings would notice. */
  timeOutUnless(hasRecovered: () => boolean): void {
    const { line } = this
    this.host.agenda.after(SOCKET_TIMEOUT_MS, () => {
      if (line && this.line === line && !hasRecovered()) this.drop('ping timeout', true)
    })
  }

  drop(reason: string, serverNotices: boolean): void {
    const { line, host } = this
    const { server } = host
    if (this.machine.state === 'off') host.sockets.delete(this)
    if (!line) return
    this.line = undefined
    this.relayPipes = new Map()
    host.agenda.after(serverNotices ? this.delayMs : SOCKET_TIMEOUT_MS, () => {
      if (!server || host.server !== server) return
      line.close()
      host.poll()
    })
    if (this.isClosed) return
    this.machine.input(() => this.events.down(reason))
    this.reconnectLater()
  }

  private reconnectLater(): void {
    this.host.agenda.after(RECONNECT_MS * (0.5 + this.random()), () => this.open())
  }

  private deliver(line: SimulatedSocket, message: ServerMessage): void {
    if (message.type === 'welcome') this.id = message.id
    if (this.isInstant) this.hand(line, message)
    else this.host.agenda.after(this.delayMs, () => this.hand(line, message))
  }

  private hand(line: SimulatedSocket, message: ServerMessage): void {
    if (this.line !== line || !this.isReachable) return
    if (message.type === 'relay') this.host.relayedBytes.out += FRAME_OVERHEAD_BYTES + message.payload.length
    this.machine.input(() => {
      if (this.isClosed) return
      if ('view' in message) this.host.onView?.(message.view)
      this.events.message(message)
    }, message.type === 'relay')
  }

  /** The server's sorting is done here, at the far end, so that each packet has crossed its own link first. */
  private sort(line: SimulatedSocket, entry: FrameEntry): void {
    const { sorter, host } = this
    const wasHolding = sorter.isHolding
    sorter.add(line, entry)
    sorter.flushUrgent()
    if (sorter.isHolding && !wasHolding)
      host.agenda.after(HOLD_MS - (host.agenda.now % HOLD_MS), () => sorter.flushAll())
  }

  private relayPipe(line: SimulatedSocket, from: NodeId): TcpSender {
    let pipe = this.relayPipes.get(from)
    if (!pipe) {
      const arrived = (packet: Uint8Array, canWait = false) =>
        this.sort(line, { node: from, packet, canWait })
      const { agenda, network } = this.host
      const ends = network.ends(from, this.id, () => this.line === line, arrived)
      pipe = new TcpSender(agenda, network.route(from, this.id), ends)
      this.relayPipes.set(from, pipe)
    }
    return pipe
  }
}

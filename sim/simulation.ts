import {
  checkBoolean,
  checkProperties,
  invalid,
  nonNegative,
  numberCheck,
  oneOf,
  positive,
} from '../peer/api/check.js'
import { ReckonError } from '../peer/api/error.js'
import type { Kinds } from '../peer/api/kinds.js'
import type { Messages, Transactions } from '../peer/api/messages.js'
import type { RoomOptions } from '../peer/api/options.js'
import type { Room } from '../peer/api/room.js'
import type { Core } from '../peer/core.js'
import type { Platform } from '../peer/mesh/platform.js'
import { openRoom } from '../peer/room.js'
import { checksumOf } from '../peer/world/sealed.js'
import type { NodeId } from '../protocol/signaling.js'
import { Agenda } from './agenda.js'
import { type LinkOptions, resolveLink } from './link-model.js'
import { type ClockOptions, Machine } from './machine.js'
import { Network, type SimulatedPacket } from './network.js'
import { createRandom } from './random.js'
import { settlePromises } from './settle.js'
import { ReconnectingSocket, ServerHost } from './sockets.js'
import { SimulatedWebRtc } from './webrtc.js'

/** What `createSimulation` takes. */
export interface SimulationOptions {
  /** One seed, one outcome. Default 1. */
  seed?: number
  /** Between every two nodes, until `setLink` changes it. Default `clean`. */
  link?: LinkOptions
  /** `perfect` gives every node true room time, which is then `sim.now`. By default they estimate it. */
  clocks?: 'estimated' | 'perfect'
  /**
   * How `stats()` counts wire bytes. The default `estimate` is 117 bytes a packet plus its payload. `chromium`
   * adds what that browser really sends besides: keep-alives, and more acknowledgements under loss.
   */
  wireBytes?: 'estimate' | 'chromium'
  /** Whether the server relays. Default true. */
  relay?: boolean
  /** Default 32. */
  maxRoomSize?: number
  /** The most WebRTC connections of a node. Lower it to try a large room's paths with few nodes. Default 32. */
  maxConnections?: number
}

/** What `sim.join` takes. */
export interface SimulatedRoomOptions<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
> extends RoomOptions<K, M, T> {
  /** By default the node's own clock reads `sim.now`. */
  clock?: ClockOptions
  /** The wire bytes a second that all of the node's links share. Default unlimited. */
  uplinkBytesPerS?: number
}

/** A room from `sim.join`, whatever its kinds. */
export interface SimulatedNode {
  readonly id: NodeId
}

/** The real library and the real rooms logic, on virtual time and a virtual network. */
export interface Simulation {
  /** Virtual milliseconds since the start. */
  readonly now: number
  /** A real `Room`, with its id, at once. Its links open as time passes. Throws if the server refuses it. */
  join<K extends Kinds = Kinds, M extends Messages = Messages, T extends Transactions = Transactions>(
    options?: SimulatedRoomOptions<K, M, T>,
  ): Room<K, M, T>
  /** Lets virtual time pass. Promises settle along the way. */
  advance(ms: number): Promise<void>
  /** The same, faster, where no promise needs to settle. */
  run(ms: number): void
  /** Changes the given fields, on any path: both ways, or with `oneWay` from `a` to `b` only. */
  setLink(a: SimulatedNode, b: SimulatedNode, link: LinkOptions, options?: { oneWay?: boolean }): void
  /** Power loss: no goodbye to anyone. */
  crash(node: SimulatedNode): void
  /** Suspends a node for a time. With `stopsClock` its own clock stands still meanwhile, as a laptop's may. */
  sleep(node: SimulatedNode, ms: number, options?: { stopsClock?: boolean }): void
  /** Cuts one node off from the signaling server, or lets it reach it again. */
  setServerReachable(node: SimulatedNode, reachable: boolean): void
  stopServer(): void
  /** Starts it again, knowing nothing. */
  startServer(): void
  /** Reports each packet sent, and each resend of the relay's. Returns a function that stops it. */
  onPacket(listener: (packet: SimulatedPacket) => void): () => void
}

/** Creates a world in which any number of nodes can join rooms, with no network and no waiting. */
export function createSimulation(options: SimulationOptions = {}): Simulation {
  return new VirtualWorld(options)
}

/** For the checkers that look inside a node, which a room keeps private. */
export const CORES: WeakMap<SimulatedNode, Core> = new WeakMap()

const checkDuration = nonNegative('milliseconds')
const finite = numberCheck('a finite number', Number.isFinite)

function saltOf({
  restore,
  storage,
  room = 'default',
}: Pick<RoomOptions, 'restore' | 'storage' | 'room'>): string {
  try {
    const save = restore ?? storage?.getItem(`reckon-mesh:${room}`)
    if (save instanceof Promise) save.catch(() => {})
    return save ? `:${checksumOf(typeof save === 'string' ? save : JSON.stringify(save))}` : ''
  } catch {
    // The node itself reports what cannot be read.
    return ''
  }
}

/** The fault simulation and the fuzzers also use `network` and `host`, which are not public. */
export class VirtualWorld implements Simulation {
  readonly network: Network
  private readonly agenda = new Agenda()
  private readonly webRtc: SimulatedWebRtc
  readonly host: ServerHost
  private readonly nodes = new WeakMap<SimulatedNode, { machine: Machine; socket: ReconnectingSocket }>()
  private readonly seed: number
  private joins = 0
  /** From the first save that a node brings, which may name the nodes of another simulation with this seed. */
  private salt = ''

  constructor(private readonly options: SimulationOptions) {
    checkProperties('the simulation options', options, {
      seed: finite,
      link: (_name, link) => resolveLink(link as LinkOptions),
      clocks: oneOf(['estimated', 'perfect']),
      wireBytes: oneOf(['estimate', 'chromium']),
      relay: checkBoolean,
      maxConnections: numberCheck('a whole number, 1 or more', (size) => Number.isInteger(size) && size >= 1),
      maxRoomSize: numberCheck('a whole number, 1 or more', (size) => Number.isInteger(size) && size >= 1),
    })
    const { seed = 1, link = 'clean', relay, maxRoomSize } = options
    this.seed = seed
    this.network = new Network(this.agenda, seed, resolveLink(link))
    this.webRtc = new SimulatedWebRtc(this.agenda, this.network, options.wireBytes === 'chromium')
    this.host = new ServerHost(this.agenda, this.network, { relay, maxRoomSize })
  }

  get now(): number {
    return this.agenda.now
  }

  join<K extends Kinds = Kinds, M extends Messages = Messages, T extends Transactions = Transactions>(
    options: SimulatedRoomOptions<K, M, T> = {},
  ): Room<K, M, T> {
    const { clock = {}, uplinkBytesPerS, ...roomOptions } = options
    checkProperties('the clock', clock, { offsetMs: finite, driftPpm: finite })
    if (uplinkBytesPerS !== undefined) positive('bytes a second')('uplinkBytesPerS', uplinkBytesPerS)
    if (!this.host.server) throw new ReckonError('server-unreachable', 'the simulated server is stopped')
    const machine = new Machine(this.agenda, clock)
    this.salt ||= saltOf(roomOptions)
    const random = createRandom(`${this.seed}${this.salt}:node:${this.joins++}`)
    const sockets: ReconnectingSocket[] = []
    const platform: Platform = {
      now: () => machine.now(),
      frameTime: () => machine.now(),
      random,
      createSecret: () => `secret-${random()}-${random()}`,
      setAlarm: (atMs, callback) => machine.setAlarm(atMs, callback),
      connect: (events) => {
        const socket = new ReconnectingSocket(this.host, machine, events, random)
        sockets.push(socket)
        return socket
      },
      dial: (request, events) => this.webRtc.dial(room.id, machine, request, events),
      maxConnections: this.options.maxConnections,
      trueRoomTime:
        this.options.clocks === 'perfect' ? (localMs) => localMs + (this.now - machine.now()) : undefined,
    }
    const { room, core }: { room: Room<K, M, T>; core: Core } = openRoom(platform, roomOptions)
    // A refusal is thrown below, and leaving before the clock is known is no error here.
    core.joined.catch(() => {})
    CORES.set(room, core)

    let refusal: ReckonError | undefined
    const stopListening = room.on('close', (error) => {
      refusal = error
    })
    for (const socket of sockets) {
      this.nodes.set(room, { machine, socket })
      socket.open()
    }
    stopListening()
    if (refusal) throw refusal
    if (uplinkBytesPerS) this.network.limitUplink(room.id, uplinkBytesPerS)
    return room
  }

  async advance(ms: number): Promise<void> {
    checkDuration('ms', ms)
    const untilMs = this.now + ms
    while (this.agenda.runNext(untilMs)) {
      // Lets code that awaits the room go on at about the virtual time of its answer.
      await undefined
      await undefined
    }
    this.agenda.now = Math.max(this.now, untilMs)
    await settlePromises()
  }

  run(ms: number): void {
    checkDuration('ms', ms)
    const untilMs = this.now + ms
    while (this.agenda.runNext(untilMs));
    this.agenda.now = untilMs
  }

  setLink(a: SimulatedNode, b: SimulatedNode, link: LinkOptions, options: { oneWay?: boolean } = {}): void {
    this.find(a)
    this.find(b)
    this.network.setLink(a.id, b.id, link)
    if (!options.oneWay) this.network.setLink(b.id, a.id, link)
  }

  crash(node: SimulatedNode): void {
    const { machine, socket } = this.find(node)
    machine.powerOff()
    socket.timeOutUnless(() => false)
  }

  sleep(node: SimulatedNode, ms: number, options: { stopsClock?: boolean } = {}): void {
    checkDuration('ms', ms)
    const { machine, socket } = this.find(node)
    machine.sleep(options.stopsClock ?? false)
    socket.timeOutUnless(() => machine.state === 'running')
    this.agenda.after(ms, () => machine.wake())
  }

  setServerReachable(node: SimulatedNode, reachable: boolean): void {
    const { socket } = this.find(node)
    if (socket.isReachable === reachable) return
    socket.isReachable = reachable
    // What was sent meanwhile is lost, which TCP only allows by ending the connection.
    if (reachable) socket.drop('the connection was reset', false)
    else socket.timeOutUnless(() => socket.isReachable)
  }

  stopServer(): void {
    this.host.stop()
  }

  startServer(): void {
    this.host.start()
  }

  onPacket(listener: (packet: SimulatedPacket) => void): () => void {
    this.network.listeners.add(listener)
    return () => void this.network.listeners.delete(listener)
  }

  private find(node: SimulatedNode): { machine: Machine; socket: ReconnectingSocket } {
    const found = this.nodes.get(node)
    if (!found) throw invalid('node', "a room from this simulation's join()", node)
    return found
  }
}

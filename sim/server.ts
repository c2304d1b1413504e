import { decodeFrame, encodeFrames, type FrameEntry } from '../protocol/frame.js'
import type { ClientMessage, NodeId, ServerMessage } from '../protocol/signaling.js'
import { poolFor, standingOf } from '../signaling/rooms/matching.js'
import { forwarded, isForPeer, RELAY_OFF, route } from '../signaling/rooms/routing.js'
import {
  type ConnectionId,
  DEFAULT_MAX_ROOM_SIZE,
  type Effect,
  type JoinEvent,
  type Namesakes,
  type RoomEvent,
} from '../signaling/rooms/state.js'
import { nextDeadline, transition } from '../signaling/rooms/transition.js'

export interface SimulatedServerOptions {
  /** The server's wall clock, in ms. */
  now(): number
  relay?: boolean
  maxRoomSize?: number
}

export interface SimulatedSocket {
  send(message: ClientMessage): void
  /** The server notices that the socket is gone. */
  close(): void
}

interface Client {
  deliver(message: ServerMessage): void
  closed(): void
  relay(entry: FrameEntry, packetsInFrame: number): void
  joined?: { room: string; id: NodeId }
  /** Held back until the parts of a large hand-off have been passed on. */
  goodbye?: RoomEvent
}

/** The real rooms logic with no sockets: it answers within the call. A restart is a new instance. */
export class SimulatedServer {
  private readonly rooms = new Map<string, Namesakes>()
  private readonly clients = new Map<ConnectionId, Client>()
  private readonly outbox: (() => void)[] = []
  private connectionCount = 0
  private deadlineMs = Infinity
  private flushing = false

  constructor(private readonly options: SimulatedServerOptions) {}

  /** `closed` is called when the server ends the connection, and not after the socket's own `close`. `relay` takes packets before they are sorted. */
  connect(
    deliver: (message: ServerMessage) => void,
    closed: () => void,
    relay: Client['relay'] = (entry) => {
      for (const payload of encodeFrames([entry])) deliver({ type: 'relay', payload })
    },
  ): SimulatedSocket {
    const connection = String(this.connectionCount++)
    const client: Client = { deliver, closed, relay }
    this.clients.set(connection, client)
    return {
      send: (message) => {
        if (this.clients.has(connection)) this.receive(connection, client, message)
      },
      close: () => {
        if (!this.clients.delete(connection) || !client.joined) return
        this.apply(client.joined.room, client.goodbye ?? { type: 'closed', connection })
      },
    }
  }

  /** Runs what is due, and returns the next deadline or `Infinity`. Any message may bring that forward. */
  poll(): number {
    const nowMs = this.options.now()
    if (nowMs < this.deadlineMs) return this.deadlineMs
    for (const [name, rooms] of this.rooms) {
      if (nextDeadline(rooms) <= nowMs) this.apply(name, { type: 'tick' })
    }
    return this.deadlineMs
  }

  private receive(connection: ConnectionId, client: Client, message: ClientMessage): void {
    const { relay = true } = this.options
    if (message.type === 'join') {
      if (!client.joined) this.join(connection, client, message)
      return
    }
    if (!client.joined || message.type === 'list') return
    const { room, id } = client.joined
    if ('payload' in message && !relay) {
      client.deliver({ type: 'warning', ...RELAY_OFF })
    } else if (message.type === 'relay') {
      this.relay(connection, client.joined, message.payload)
    } else if (isForPeer(message)) {
      const target = route(this.rooms.get(room) ?? [], connection, message.to)
      if (target !== undefined) this.clients.get(target)?.deliver(forwarded(message, id))
      if (client.goodbye && 'isLast' in message && message.isLast) this.apply(room, client.goodbye)
    } else if (message.type === 'leave' && message.partsFollow) {
      client.goodbye = { ...message, connection }
    } else {
      this.apply(room, { ...message, connection })
    }
  }

  private relay(
    connection: ConnectionId,
    { room, id }: { room: string; id: NodeId },
    frame: Uint8Array,
  ): void {
    const entries = decodeFrame(frame)
    const rooms = this.rooms.get(room) ?? []
    for (const entry of entries) {
      const target = this.clients.get(route(rooms, connection, entry.node) ?? '')
      target?.relay({ ...entry, node: id }, entries.length)
    }
  }

  private join(
    connection: ConnectionId,
    client: Client,
    join: Extract<ClientMessage, { type: 'join' }>,
  ): void {
    const { relay = true, maxRoomSize = DEFAULT_MAX_ROOM_SIZE } = this.options
    const { room, match = null, secret, password: lock = '', name = '', role = 'player', playerKey } = join
    const id = idOf(secret)
    const isAnswered = (roomName: string, seeks?: JoinEvent['seeks']): boolean => {
      const playerId = playerKey === undefined ? id : idOf(JSON.stringify([roomName, playerKey]))
      const node = { connection, id, lock, roomName, seeks, profile: { name, role, playerId } }
      client.joined = { room: roomName, id }
      const terms = { lastView: join.lastView, maxRoomSize, relay, iceServers: [] }
      return !this.apply(roomName, { ...join, ...node, ...terms }).some(({ isPassed }) => isPassed)
    }
    if (room !== undefined) {
      isAnswered(room)
      return
    }
    const pool = poolFor(match, join.protocol, idOf)
    const names = [...this.rooms.values()]
      .flatMap((rooms) => standingOf(rooms) ?? [])
      .filter((standing) => standing.pool === pool)
      .sort((a, b) => (b.players ?? 0) - (a.players ?? 0))
      .map((standing) => standing.name)
    if (!names.some((each) => isAnswered(each, 'own')))
      [...names, `${pool}-${idOf(`room of ${secret}`)}`].some((each) => isAnswered(each, 'any'))
  }

  private apply(name: string, event: RoomEvent): Effect[] {
    const { rooms, effects } = transition(this.rooms.get(name) ?? [], event, this.options.now())
    if (rooms.length > 0) this.rooms.set(name, rooms)
    else this.rooms.delete(name)
    this.deadlineMs = nextDeadline([...this.rooms.values()].flat())

    for (const { connection, message, close } of effects) {
      if (message) this.outbox.push(() => this.clients.get(connection)?.deliver(message))
      if (close) this.outbox.push(() => this.hangUp(connection))
    }
    this.flush()
    return effects
  }

  /** A client may answer from within `deliver`; the queue keeps every client's views in order. */
  private flush(): void {
    if (this.flushing) return
    this.flushing = true
    try {
      while (this.outbox.length > 0) this.outbox.shift()?.()
    } finally {
      this.flushing = false
    }
  }

  private hangUp(connection: ConnectionId): void {
    const client = this.clients.get(connection)
    this.clients.delete(connection)
    client?.closed()
  }
}

/** Two FNV-1a hashes, as long together as a real id. Nobody in a simulation tries to forge one. */
function idOf(secret: string): NodeId {
  const halves = [0x811c9dc5, 0x9e3779b9].map((basis) => {
    let hash = basis
    for (let index = 0; index < secret.length; index++) {
      hash = Math.imul(hash ^ secret.charCodeAt(index), 0x01000193)
    }
    return (hash >>> 0).toString(36).padStart(6, '0').slice(-6)
  })
  return halves.join('')
}

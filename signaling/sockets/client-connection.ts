import type { IncomingHttpHeaders } from 'node:http'
import type { Socket } from 'socket.io'
import { decodeFrame } from '../../protocol/frame.js'
import { MalformedError } from '../../protocol/malformed.js'
import {
  type ClientMessage,
  type NodeId,
  type Refusal,
  type ServerMessage,
  SIGNALING_EVENT,
} from '../../protocol/signaling.js'
import type { IceDirectory } from '../ice.js'
import { digest, nodeIdOf } from '../identity.js'
import type { Limits } from '../limits.js'
import type { Metrics } from '../metrics.js'
import type { Logger } from '../options.js'
import { forwarded, isForPeer, type PeerMessage, RELAY_OFF } from '../rooms/routing.js'
import type { ConnectionId, Effect, JoinEvent, RoomEvent } from '../rooms/state.js'
import type { RoomStore } from '../stores/store.js'
import { Allowance } from './allowance.js'
import type { Buckets } from './bucket.js'
import type { Entrance, Join } from './entrance.js'
import type { GoodbyeQuota } from './goodbye-quota.js'
import type { Lobby } from './lobby.js'
import { parseClientMessage } from './parse.js'
import type { Switchboard } from './switchboard.js'
import type { Outcome, Visitor } from './visitor.js'
import type { Wire } from './wire.js'

export const JOIN_TIMEOUT_MS = 15_000
const WARNING_INTERVAL_MS = 1000
const NOT_JOINED: Refusal = { code: 'bad-message', message: 'a node must join, and be welcomed, first' }
/** Either side may have been stalled, so this is a code after which nodes of every release try again. */
const JOIN_TIMED_OUT: Refusal = {
  code: 'server-unavailable',
  message: `the join was not completed within ${JOIN_TIMEOUT_MS / 1000} s: try again`,
}
const JOINED_TWICE: Refusal = { code: 'bad-message', message: 'a socket joins once: open another' }

export interface ConnectionContext {
  store: RoomStore
  switchboard: Switchboard
  lobby: Lobby
  goodbyes: GoodbyeQuota
  /** What each room may relay. */
  roomRelays: Buckets
  ice: IceDirectory
  limits: Limits
  relay: boolean
  entrance: Entrance
  metrics: Metrics
  logger: Logger
}

interface Applicant {
  id: NodeId
  /** The room's name in the store. */
  key: string
  lock: string
}

/** One socket's conversation, from its join to its close. */
export class ClientConnection implements Visitor {
  readonly connection: ConnectionId
  private readonly allowance: Allowance
  private readonly warnedAtMs = new Map<string, number>()
  /** For the log. */
  private asked: { room: string | undefined; node: NodeId } | undefined
  /** In the room that it is in, or is trying. */
  private node: Applicant | undefined
  private settleTry: ((outcome: Outcome) => void) | undefined
  private readonly goneListeners: (() => void)[] = []
  /** Held back until the parts of a large hand-off have been passed on. */
  private goodbye: RoomEvent | undefined
  private state: 'new' | 'joining' | 'member' | 'ended' = 'new'
  /** The deadline to join. */
  private readonly timer: NodeJS.Timeout
  /** Keeps what follows a join behind it, however long `authorize` takes. */
  private turn: Promise<void> = Promise.resolve()

  constructor(
    private readonly context: ConnectionContext,
    private readonly socket: Socket,
    private readonly wire: Wire,
    readonly address: string,
  ) {
    this.connection = context.store.newConnectionId()
    this.allowance = new Allowance(context.limits)
    this.timer = setTimeout(() => this.refuse(JOIN_TIMED_OUT), JOIN_TIMEOUT_MS)
    context.switchboard.add(this.connection, this)
    socket.onAny((event, raw) => this.receive(event === SIGNALING_EVENT ? raw : undefined))
    socket.on('disconnect', (reason) => this.end(reason))
  }

  get headers(): IncomingHttpHeaders {
    return this.socket.handshake.headers
  }

  get isGone(): boolean {
    return this.state === 'ended'
  }

  onGone(listener: () => void): void {
    if (this.isGone) listener()
    else this.goneListeners.push(listener)
  }

  try(join: JoinEvent): Promise<Outcome> {
    return new Promise((resolve) => {
      if (this.isGone) return resolve({ type: 'gone' })
      const { roomName, id, lock } = join
      this.settleTry = resolve
      this.asked = { room: roomName, node: id }
      this.node = { id, lock, key: digest('room', roomName) }
      this.context.store.submit(this.node.key, join)
    })
  }

  carryOut({ message, close, isPassed }: Omit<Effect, 'connection'>): void {
    if (this.state === 'ended') return
    if (isPassed) this.settleTry?.({ type: 'passed' })
    if (message?.type === 'welcome' || message?.type === 'refused') this.settleTry?.(message)
    if (message?.type === 'welcome') this.admitted()
    if (message?.type === 'refused') {
      this.context.metrics.refusals.inc({ code: message.code })
      this.context.logger.warn({ ...this.logFields(), code: message.code }, 'refused')
    }
    if (message) this.send(message)
    if (close) this.end('closed by the server')
  }

  refuse(refusal: Refusal): void {
    this.carryOut({ message: { type: 'refused', ...refusal }, close: true })
  }

  send(message: ServerMessage): void {
    this.socket.emit(SIGNALING_EVENT, message)
  }

  private receive(raw: unknown): void {
    if (this.state === 'ended') return
    const overRate = this.allowance.chargeArrival()
    const parsed = overRate ? { refusal: overRate, wasJoin: false } : parseClientMessage(raw)
    if ('message' in parsed) this.handle(parsed.message)
    else if (parsed.wasJoin && this.state === 'new') this.refuse(parsed.refusal)
    else this.drop(parsed.refusal)
  }

  private handle(message: ClientMessage): void {
    this.context.metrics.messages.inc({ type: message.type })
    const { connection } = this
    const refusal = this.allowance.chargeContent(message)
    if (refusal) this.drop(refusal)
    else if (message.type === 'join') this.join(message)
    else if (message.type === 'list')
      void this.context.lobby
        .answer(message, this.address)
        .then((answer) => this.carryOut({ message: answer, close: this.state === 'new' }))
    else if (this.state === 'new') this.drop(NOT_JOINED)
    else if (message.type === 'relay') this.relay(message.payload)
    else if (isForPeer(message)) this.forward(message)
    else if (message.type === 'leave') this.leave(message)
    else this.submit({ ...message, connection })
  }

  private join(join: Join): void {
    if (this.state !== 'new') {
      this.drop(JOINED_TWICE)
      return
    }
    this.state = 'joining'
    this.asked = { room: join.room, node: nodeIdOf(join.secret) }
    this.turn = this.context.entrance.receive(join, this).then((refusal) => refusal && this.refuse(refusal))
  }

  private leave(message: Extract<ClientMessage, { type: 'leave' }>): void {
    const { type, partsFollow } = message
    const refusal = this.context.goodbyes.charge(message, this.address)
    if (refusal) this.drop(refusal)
    const event = { ...(refusal ? { type } : message), connection: this.connection }
    if (partsFollow) this.goodbye = event
    else this.submit(event)
  }

  private admitted(): void {
    const { node } = this
    if (!node) return
    const { switchboard, ice, metrics, logger } = this.context
    this.state = 'member'
    const mailbox = mailboxOf(node, node.id)
    switchboard.open(mailbox, this)
    void this.socket.join(mailbox)
    metrics.joins.inc()
    metrics.nodes.inc()
    logger.info(this.logFields(), 'joined')

    clearTimeout(this.timer)
    const refresh = (): void => this.send({ type: 'ice', iceServers: ice.serversFor(node.id, Date.now()) })
    this.onGone(ice.watch(refresh))
  }

  private relay(frame: Uint8Array): void {
    const { switchboard, relay, roomRelays, metrics } = this.context
    const { node } = this
    if (!node || this.state !== 'member' || !relay) {
      this.drop(relay ? NOT_JOINED : RELAY_OFF)
      return
    }
    try {
      const entries = decodeFrame(frame)
      const refusal = this.allowance.chargeFrame(entries, roomRelays.of(node.key))
      if (refusal) this.drop(refusal)
      else
        switchboard.relay(entries.map((entry) => [mailboxOf(node, entry.node), { ...entry, node: node.id }]))
      if (!refusal) metrics.relayedBytes.inc(entries.reduce((sum, { packet }) => sum + packet.length, 0))
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error
      this.drop({ code: 'bad-message', message: `a frame of relayed packets is malformed: ${error.message}` })
    }
  }

  private forward(message: PeerMessage): void {
    const { switchboard, relay, metrics } = this.context
    const { node } = this
    if (!node || this.state !== 'member') {
      this.drop(NOT_JOINED)
    } else if (message.type !== 'signal' && !relay) {
      this.drop(RELAY_OFF)
    } else {
      if (message.type !== 'signal') metrics.relayedBytes.inc(message.payload.length)
      switchboard.post(mailboxOf(node, message.to), forwarded(message, node.id))
    }
    if (this.goodbye && 'isLast' in message && message.isLast) this.submit(this.goodbye)
  }

  private submit(event: RoomEvent): void {
    this.turn = this.turn.then(() => this.node && this.context.store.submit(this.node.key, event))
  }

  private drop(refusal: Refusal): void {
    const { code } = refusal
    this.context.metrics.dropped.inc({ code })
    const nowMs = performance.now()
    if (nowMs - (this.warnedAtMs.get(code) ?? -Infinity) < WARNING_INTERVAL_MS) return
    if (!this.warnedAtMs.has(code))
      this.context.logger.warn({ ...this.logFields(), code }, 'dropped a message')
    this.warnedAtMs.set(code, nowMs)
    this.send({ type: 'warning', ...refusal })
  }

  private end(reason: string): void {
    if (this.state === 'ended') return
    const { switchboard, metrics, logger } = this.context
    const { node, connection } = this
    if (node && this.state === 'member') {
      switchboard.shut(mailboxOf(node, node.id), this)
      metrics.nodes.dec()
      logger.info({ ...this.logFields(), reason }, 'disconnected')
    }
    this.state = 'ended'
    this.settleTry?.({ type: 'gone' })
    for (const listener of this.goneListeners) listener()
    clearTimeout(this.timer)
    switchboard.remove(connection)
    this.submit(this.goodbye ?? { type: 'closed', connection })
    this.wire.close()
  }

  private logFields(): object {
    return { address: this.address, ...this.asked }
  }
}

/** Built from the sender's own room and lock, so no message can name a node outside them. */
function mailboxOf({ key, lock }: Applicant, id: NodeId): string {
  return `${key}/${lock}/${id}`
}

import type { Json } from '../../../protocol/json.js'
import type { PlayerId, Role, Terms } from '../../../protocol/players.js'
import {
  type ClientMessage,
  type IceServer,
  type NodeId,
  type ServerMessage,
  serverMessageSchema,
  type View,
} from '../../../protocol/signaling.js'
import { PROTOCOL_VERSION, SIGNALING_VERSION } from '../../../protocol/version.js'
import { ReckonError } from '../../api/error.js'
import type { ServerState } from '../../api/events.js'
import type { Platform, Socket } from '../platform.js'
import { Players } from './players.js'

const JOIN_TIMEOUT_MS = 10_000
const MAX_EARLY_GOODBYES = 64

/** What a node tells the server about itself. */
export interface Credentials {
  /** Undefined until the server has picked one for `match`. */
  room: string | undefined
  match?: Json
  maxPlayers?: number
  keepForMs?: number
  password: string | undefined
  token: string | undefined
  preferArbiter: boolean
  name?: string
  playerKey?: string
  role?: Role
  listing?: { data: Json }
}

export interface MembershipEvents {
  view(view: View, isWelcome: boolean): void
  /** Profiles, terms or kicks have come, and no new view with them. */
  players(): void
  /** Signals, relayed packets and goodbyes. */
  aboutPeer(message: Extract<ServerMessage, { type: 'signal' | 'relay' | 'left' }>): void
  goodbye(message: Extract<ServerMessage, { type: 'goodbye' | 'goodbye-part' }>): void
  state(state: ServerState): void
  /** The first join failed, or the server will not have this node back. */
  failed(error: ReckonError): void
  problem(error: ReckonError): void
  malformed(): void
}

/** This node's standing with the signaling server: joining, joining again, and the current view. */
export class Membership {
  id: NodeId = ''
  view: View | undefined
  terms: Terms | undefined
  state: ServerState = 'connecting'
  iceServers: IceServer[] = []
  relayAllowed = false
  /** Counts welcomes. What was sent under an earlier one may be lost. */
  welcomes = 0
  readonly players = new Players()
  /** Kicks that this node knows of, and the server did not when it last welcomed it. */
  forgottenKicks: PlayerId[] = []
  private joinedAtMs: number | undefined
  private socket: Socket | undefined
  private readonly secret: string
  private readonly joinDeadlineMs: number
  /** The goodbyes that the server held for this node come just ahead of its welcome. */
  private early: ServerMessage[] = []
  private lastRefusal: string | undefined
  private lastFailure = 'it did not answer'

  constructor(
    private readonly platform: Platform,
    readonly credentials: Credentials,
    private readonly events: MembershipEvents,
  ) {
    this.secret = platform.createSecret()
    this.joinDeadlineMs = platform.now() + JOIN_TIMEOUT_MS
  }

  get isConnected(): boolean {
    return this.state === 'connected'
  }

  connect(): void {
    this.socket = this.platform.connect({
      open: () => this.join(),
      message: (message) => this.receive(message),
      down: (reason) => {
        this.lastFailure = reason
        if (this.isConnected) this.setState('lost')
      },
    })
  }

  send(message: ClientMessage): void {
    if (this.isConnected) this.socket?.send(message)
  }

  relist(listing: Credentials['listing']): void {
    this.credentials.listing = listing
    this.send({ type: 'relist', listing })
  }

  keepSeat(keepForMs: number): void {
    if (keepForMs === (this.credentials.keepForMs ?? 0)) return
    this.credentials.keepForMs = keepForMs
    this.send({ type: 'keep', keepForMs })
  }

  dropKicks(playerIds: readonly PlayerId[]): void {
    for (const playerId of playerIds) this.players.kicked.delete(playerId)
    this.forgottenKicks = this.forgottenKicks.filter((playerId) => !playerIds.includes(playerId))
    this.events.players()
  }

  close(goodbye: ClientMessage[]): void {
    for (const message of goodbye) this.send(message)
    this.socket?.close()
    this.socket = undefined
    this.state = 'lost'
  }

  poll(localMs: number): number {
    if (this.state !== 'connecting') return Infinity
    if (localMs < this.joinDeadlineMs) return this.joinDeadlineMs
    const message = `cannot reach the signaling server (${this.lastFailure}); check that it is running, and the url`
    this.events.failed(new ReckonError('server-unreachable', message))
    return Infinity
  }

  private join(): void {
    const { secret, view: lastView, terms: lastTerms, joinedAtMs } = this
    const versions = { version: SIGNALING_VERSION, protocol: PROTOCOL_VERSION }
    this.socket?.send({
      type: 'join',
      ...versions,
      secret,
      lastView,
      lastTerms,
      joinedAtMs,
      ...this.credentials,
    })
  }

  private receive(unchecked: unknown): void {
    if (!this.socket) return
    const parsed = serverMessageSchema.safeParse(unchecked)
    if (!parsed.success) {
      this.events.malformed()
      return
    }
    const message = parsed.data
    switch (message.type) {
      case 'welcome':
        this.id ||= message.id
        this.credentials.room = message.room
        this.terms = message.terms
        this.iceServers = message.iceServers
        this.relayAllowed = message.relay
        this.welcomes += 1
        this.lastRefusal = undefined
        this.joinedAtMs = message.joinedAtMs
        this.meetPlayers(message)
        this.view = message.view
        this.setState('connected')
        this.events.view(message.view, true)
        for (const held of this.early.splice(0)) this.receive(held)
        break
      case 'view':
        this.players.learn(message.profiles ?? [], message.view.members)
        if (!this.adopt(message.view) && message.profiles) this.events.players()
        break
      case 'kicked':
        this.players.noteKicked(message.playerIds)
        this.forgottenKicks = this.forgottenKicks.filter((playerId) => !message.playerIds.includes(playerId))
        this.events.players()
        break
      case 'terms':
        this.terms = message.terms
        this.events.players()
        break
      case 'rooms':
        break
      case 'ice':
        this.iceServers = message.iceServers
        break
      case 'goodbye':
        if (this.isConnected) this.events.goodbye(message)
        else this.early = [...this.early, message].slice(-MAX_EARLY_GOODBYES)
        break
      case 'goodbye-part':
        this.events.goodbye(message)
        break
      case 'probe':
        this.send({ type: 'alive' })
        break
      case 'refused':
      case 'warning': {
        // Only a kick is answered so, and its promise reports that.
        if (message.type === 'warning' && message.code === 'unauthorized') break
        const error = new ReckonError(message.code, message.message, {
          detail: 'detail' in message ? message.detail : undefined,
        })
        // A member plays on and keeps trying, so that no fault of the server's ends a room.
        const isOver = message.type === 'refused' && (message.isFinal || this.state === 'connecting')
        if (isOver) this.events.failed(error)
        else if (message.type === 'warning' || message.code !== this.lastRefusal) this.events.problem(error)
        if (message.type === 'refused') this.lastRefusal = message.code
        break
      }
      default:
        if (this.isConnected) this.events.aboutPeer(message)
    }
  }

  private meetPlayers({
    view,
    profiles = [],
    kicked = [],
  }: Extract<ServerMessage, { type: 'welcome' }>): void {
    const { players } = this
    if (view.incarnation !== this.view?.incarnation) players.kicked.clear()
    players.learn(profiles, view.members)
    this.forgottenKicks = [...players.kicked].filter((playerId) => !kicked.includes(playerId))
    players.noteKicked(kicked)
  }

  /** With several servers, views can overtake each other. Returns whether this one is news. */
  private adopt(view: View): boolean {
    if (!this.view || !this.isConnected) return false
    if (view.incarnation === this.view.incarnation && view.epoch <= this.view.epoch) return false
    this.view = view
    this.events.view(view, false)
    return true
  }

  private setState(state: ServerState): void {
    if (state === this.state) return
    this.state = state
    this.events.state(state)
  }
}

import type { Json } from '../../protocol/json.js'
import type { PlayerId, Profile, Terms } from '../../protocol/players.js'
import type {
  ClientMessage,
  IceServer,
  NodeId,
  RefusalCode,
  SealedGoodbye,
  ServerMessage,
  View,
} from '../../protocol/signaling.js'

/** How long a restored room waits for its members, and a new one can give way to an older incarnation. */
export const RECOVERY_MS = 15_000
/** How long a room waits for its last voter, the only node sure to hold the whole ledger. */
export const LAST_VOTER_GRACE_MS = 15_000
/** How long a goodbye is kept, and its room with it, for a member that may return. */
export const GOODBYE_HOLD_MS = 120_000
export const PROBE_TIMEOUT_MS = 2000
/** How long a node that was kicked or replaced has to say goodbye. */
export const DISMISSAL_MS = 2000
/** Long enough to reload a page, or to connect again. */
export const RETURN_GRACE_MS = 15_000
export const DEFAULT_MAX_ROOM_SIZE = 32
export const DEFAULT_MAX_SPECTATORS = 100

/** Names one socket, and is never reused. */
export type ConnectionId = string

/** A member that has a socket. */
export interface Seat {
  id: NodeId
  connection: ConnectionId
  preferArbiter: boolean
  profile: Profile
  /** When the node was first welcomed, by this server or another. */
  joinedAtMs?: number
  /** How long its player's seat is held once it has gone. */
  keepForMs?: number
  /** It was told to leave, and loses its seat at this time. */
  dismissedUntilMs?: number
  probeUntilMs?: number
  /** It failed a probe, and has not answered since. */
  unresponsive?: boolean
}

export interface HeldGoodbye extends SealedGoodbye {
  from: NodeId
  /** Left out for a spectator. */
  playerId?: PlayerId
  atMs: number
  /** The arbiter's socket, if that has had it. */
  sentTo?: ConnectionId
}

/** Plain JSON, which servers share through Redis. Times are on the server's wall clock. */
export interface Room {
  /** Stands for the password, and is empty without one. */
  lock: string
  /** The peer protocol that its nodes speak. */
  protocol: number
  name?: string
  /** Replaced, never changed. */
  terms: Terms
  /** The host has no seat, and stays the host until then. */
  hostAwayUntilMs?: number
  /** Seats that are held for players who have gone, each with its last node. */
  reserved?: { playerId: PlayerId; id: NodeId; untilMs: number }[]
  /** Set if the room is in the lobby. */
  listing?: { data: Json }
  /** Earliest first. */
  kicked?: { playerId: PlayerId; reason: string }[]
  /** The kicks of the deserted room that this one replaced. A member that was offline can still bring that back. */
  formerKicks?: { incarnation: number; kicked: Room['kicked'] }
  /** As last announced. Replaced, never changed. */
  view: View
  seats: Seat[]
  /** No epoch below this may be issued, because an earlier server may have used it. */
  epochFloor: number
  /** Until then, a view that a returning node presents can take the room over. */
  contestableUntilMs: number
  /** The view came from a returning node, and nobody is removed while the room is contestable. */
  restoring: boolean
  /** No voter is reachable; a member is promoted at this time. */
  promoteAtMs?: number
  /** While restoring: the members that came back and have gone again. They brought their view, so they leave no gap. */
  returned?: NodeId[]
  /** Of the latest leavers, oldest first. */
  goodbyes?: HeldGoodbye[]
  /** Until then somebody may be back: a member that lost its socket without a goodbye, or players that left together. */
  awaitedUntilMs?: number
}

/**
 * Everything known under one room name: one room, as a rule. A restarted server cannot tell who had the
 * name first, so nodes that return with different passwords get rooms side by side and never meet.
 */
export type Namesakes = readonly Room[]

export interface JoinEvent {
  type: 'join'
  connection: ConnectionId
  id: NodeId
  lock: string
  preferArbiter: boolean
  protocol: number
  lastView: View | undefined
  lastTerms?: Terms
  roomName: string
  /** Set for a try at a quick match: for a place that the player has here already, or for any. */
  seeks?: 'own' | 'any'
  maxPlayers?: number
  keepForMs?: number
  profile: Profile
  joinedAtMs?: number
  listing?: Room['listing']
  maxRoomSize: number
  maxSpectators?: number
  iceServers: IceServer[]
  relay: boolean
}

/** The messages that can change a view. Those for a peer pass the rooms by. */
export type MembershipMessage = Exclude<
  ClientMessage,
  { type: 'join' | 'list' | 'signal' | 'relay' | 'goodbye-part' }
>

export type RoomEvent =
  | JoinEvent
  | (MembershipMessage & { connection: ConnectionId })
  | { type: 'closed'; connection: ConnectionId }
  | { type: 'tick' }
  /** A kick by the server's operator. */
  | { type: 'eject'; playerId: PlayerId; reason: string }

/** For the caller to carry out, in order: send the message if there is one, then close if told to. */
export interface Effect {
  connection: ConnectionId
  message?: ServerMessage
  close?: boolean
  /** The room has no place for a joiner that `seeks` one. Its socket stays open for the next try. */
  isPassed?: boolean
}

export function seatOf(room: Room, id: NodeId): Seat | undefined {
  return room.seats.find((seat) => seat.id === id)
}

/** Only a final refusal ends the room of a node that has been a member. */
export function refuse(
  connection: ConnectionId,
  code: RefusalCode,
  message: string,
  isFinal = false,
): Effect {
  return { connection, message: { type: 'refused', code, message, ...(isFinal && { isFinal }) }, close: true }
}

export function broadcast(room: Room, message: ServerMessage): Effect[] {
  return room.seats.map(({ connection }) => ({ connection, message }))
}

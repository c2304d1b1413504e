/**
 * Players, as opposed to their nodes, and who must go. A node that must go is told so, and has a
 * moment to say goodbye, because it may be the only one that holds the ledger.
 */
import { MAX_KICKED, type PlayerId } from '../../protocol/players.js'
import type { Dismissal, NodeId, ServerMessage, View } from '../../protocol/signaling.js'
import {
  broadcast,
  DISMISSAL_MS,
  type Effect,
  type JoinEvent,
  type Room,
  type Seat,
  seatOf,
} from './state.js'

const REPLACED = 'this player has joined the room again from another tab or device'

export function isSpectator(room: Room, id: NodeId): boolean {
  return seatOf(room, id)?.profile.role === 'spectator'
}

/** The seats of those who are not on their way out, oldest first. */
export function stayers(room: Room): Seat[] {
  const seats = new Map(room.seats.map((seat) => [seat.id, seat]))
  return room.view.members.flatMap((id) => seats.get(id) ?? []).filter((seat) => !seat.dismissedUntilMs)
}

export function isHost(room: Room, { profile }: Seat): boolean {
  return profile.isHost ?? room.terms.hostId === profile.playerId
}

export function isKicked(room: Room, playerId: PlayerId | undefined): boolean {
  return room.kicked?.some((each) => each.playerId === playerId) ?? false
}

/** The other nodes of a joiner's player. */
export function twinsOf(room: Room, join: JoinEvent): Seat[] {
  const { playerId } = join.profile
  return room.seats.filter((seat) => seat.id !== join.id && seat.profile.playerId === playerId)
}

/** Why a joiner's player has no place here, if it has none. */
export function findBar(room: Room, join: JoinEvent, presented: View | undefined): ServerMessage | undefined {
  const { kicked = [], formerKicks } = room
  const former = (formerKicks?.incarnation === presented?.incarnation && formerKicks?.kicked) || []
  const kick = [...kicked, ...former].find(({ playerId }) => playerId === join.profile.playerId)
  if (kick) return dismissal('kicked', kickMessage(kick.reason))
  const isNewer = ({ joinedAtMs = 0, dismissedUntilMs }: Seat): boolean =>
    !dismissedUntilMs && joinedAtMs > (join.joinedAtMs ?? Infinity)
  return twinsOf(room, join).some(isNewer) ? dismissal('replaced', REPLACED) : undefined
}

export function dismissTwins(room: Room, join: JoinEvent, nowMs: number): Effect[] {
  return dismiss(twinsOf(room, join), dismissal('replaced', REPLACED), nowMs)
}

export function kick(room: Room, playerIds: PlayerId[], reason: string, nowMs: number): Effect[] {
  const earlier = room.kicked?.filter(({ playerId }) => !playerIds.includes(playerId)) ?? []
  room.kicked = [...earlier, ...playerIds.map((playerId) => ({ playerId, reason }))].slice(-MAX_KICKED)
  const seats = room.seats.filter((seat) => playerIds.includes(seat.profile.playerId))
  return [
    ...dismiss(seats, dismissal('kicked', kickMessage(reason)), nowMs),
    ...broadcast(room, { type: 'kicked', playerIds }),
  ]
}

/** If a deserted room has been brought back, so are its kicks. */
export function renewKicks(room: Room, nowMs: number): Effect[] {
  const { formerKicks, view } = room
  if (formerKicks?.incarnation !== view.incarnation) return []
  room.formerKicks = undefined
  const playerIds = formerKicks.kicked?.map(({ playerId }) => playerId) ?? []
  return kick(room, playerIds, '', nowMs)
}

/** A kick that a node asks for. */
export function kickFrom(
  room: Room,
  seat: Seat,
  playerIds: PlayerId[],
  reason: string,
  nowMs: number,
): Effect[] {
  const hosts = room.seats.filter((other) => other === seat || other.profile.isHost)
  const isAllowed =
    !seat.dismissedUntilMs &&
    (isHost(room, seat) || mayRestate(room, seat)) &&
    !hosts.some((host) => playerIds.includes(host.profile.playerId))
  if (isAllowed) return kick(room, playerIds, reason, nowMs)
  const message = 'only the host can kick, and not a host'
  return [{ connection: seat.connection, message: { type: 'warning', code: 'unauthorized', message } }]
}

/**
 * A restarted server takes any player's word for the kicks, while it takes any for the view: such a player could as well
 * present a view in which it is the host. That cannot make it one where `authorize` names the hosts.
 */
function mayRestate(room: Room, seat: Seat): boolean {
  const { role, isHost: isNamed } = seat.profile
  return (
    room.restoring &&
    role === 'player' &&
    isNamed !== false &&
    !room.seats.some(({ profile }) => profile.isHost)
  )
}

function dismiss(seats: Seat[], message: ServerMessage, nowMs: number): Effect[] {
  for (const seat of seats) seat.dismissedUntilMs ??= nowMs + DISMISSAL_MS
  return seats.map(({ connection }) => ({ connection, message }))
}

function dismissal(detail: Dismissal, message: string): ServerMessage {
  return { type: 'refused', code: 'unauthorized', message, isFinal: true, detail }
}

function kickMessage(reason: string): string {
  return `this player was kicked from the room${reason && `: ${reason}`}`
}

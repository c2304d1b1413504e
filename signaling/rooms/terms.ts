/** Who the host is, and how many seats are free. Both outlast a player's node for a while, so that a reload costs neither. */
import type { PlayerId, Terms } from '../../protocol/players.js'
import { MAX_MEMBERS } from '../../protocol/signaling.js'
import { isKicked, stayers, twinsOf } from './players.js'
import {
  DEFAULT_MAX_SPECTATORS,
  type JoinEvent,
  RECOVERY_MS,
  RETURN_GRACE_MS,
  type Room,
  type Seat,
} from './state.js'

export function foundingTerms({ maxPlayers = Infinity, maxRoomSize }: JoinEvent): Terms {
  return { maxPlayers: Math.min(maxPlayers, maxRoomSize), isOpen: true }
}

/** A restarted server takes the terms from the node whose view it takes. */
export function restoreTerms(room: Room, { lastTerms, maxRoomSize }: JoinEvent, nowMs: number): void {
  if (!lastTerms) return
  room.terms = { ...lastTerms, maxPlayers: Math.min(lastTerms.maxPlayers, maxRoomSize) }
  room.hostAwayUntilMs = nowMs + RECOVERY_MS
}

/** For a seat that has just been given up. `holdMs` is the least that it is held for. */
export function awaitReturn(
  room: Room,
  { id, profile, keepForMs = 0 }: Seat,
  holdMs: number,
  nowMs: number,
): void {
  const { playerId, role } = profile
  // Without a key, the next page is another player.
  const canReload = playerId !== id
  if (canReload && playerId === room.terms.hostId) room.hostAwayUntilMs = nowMs + RETURN_GRACE_MS
  const untilMs = nowMs + Math.max(holdMs, canReload ? keepForMs : 0)
  if (role !== 'player' || untilMs === nowMs) return
  const others = room.reserved?.filter((each) => each.playerId !== playerId) ?? []
  room.reserved = [...others, { playerId, id, untilMs }]
}

/** Ends the waits that are over, and picks the host: one that `authorize` named, the present one, or the oldest player. */
export function settleTerms(room: Room, nowMs: number): void {
  const profiles = stayers(room).map(({ profile }) => profile)
  const isAwaited = (playerId: PlayerId | undefined, untilMs = 0): boolean =>
    nowMs < untilMs && !isKicked(room, playerId) && !profiles.some((each) => each.playerId === playerId)
  const reserved = room.reserved?.filter(({ playerId, untilMs }) => isAwaited(playerId, untilMs))
  room.reserved = reserved?.length ? reserved : undefined

  const { hostId } = room.terms
  if (hostId === undefined || !isAwaited(hostId, room.hostAwayUntilMs)) room.hostAwayUntilMs = undefined
  const named = profiles.filter(({ isHost }) => isHost)
  if (room.hostAwayUntilMs !== undefined && named.length === 0) return
  const candidates =
    named.length > 0
      ? named
      : profiles.filter(({ role, isHost }) => role === 'player' && isHost === undefined)
  const host = candidates.find(({ playerId }) => playerId === hostId) ?? candidates[0]
  room.hostAwayUntilMs = undefined
  if (host?.playerId !== hostId) room.terms = { ...room.terms, hostId: host?.playerId }
}

/** Until a node says otherwise, its player's entities are taken to be still waiting, as they are if it reloads twice. */
export function keepTimeOf(room: Room, join: JoinEvent, nowMs: number): number | undefined {
  const held = room.reserved?.find(({ playerId, id }) => playerId === join.profile.playerId && id !== join.id)
  return join.keepForMs ?? (held ? held.untilMs - nowMs : twinsOf(room, join).at(-1)?.keepForMs)
}

export function nextLapseMs({ hostAwayUntilMs = Infinity, reserved = [] }: Room): number {
  return Math.min(hostAwayUntilMs, ...reserved.map(({ untilMs }) => untilMs))
}

export function isReservedFor(room: Room, playerId: PlayerId): boolean {
  return room.reserved?.some((each) => each.playerId === playerId) ?? false
}

/** The players' seats that are taken or held. A member that is away counts, except to another that is coming back. */
export function countPlayers(room: Room, join?: JoinEvent): number {
  const { seats, view, reserved = [] } = room
  const ids = join && view.members.includes(join.id) ? seats.map(({ id }) => id) : view.members
  const twins = join ? twinsOf(room, join) : []
  const others = seats.filter(
    (each) => twins.includes(each) || each.dismissedUntilMs || each.profile.role === 'spectator',
  )
  return ids.length - others.length + reserved.filter(({ id }) => !ids.includes(id)).length
}

/** Why a node without a seat gets none. It takes the place of any other node of its player. */
export function findFullness(room: Room, join: JoinEvent): string | undefined {
  const { maxRoomSize, maxSpectators = DEFAULT_MAX_SPECTATORS, profile } = join
  const { members } = room.view
  const full = (limit: string): string => `the room is full: ${limit}`
  if (profile.role === 'spectator') {
    if (maxSpectators === 0)
      return 'this server admits no spectators: start it with --max-spectators, or limits.spectators'
    const watching = stayers(room).filter(
      (each) => each.profile.role === 'spectator' && each.profile.playerId !== profile.playerId,
    )
    if (watching.length >= maxSpectators)
      return full(`this server allows ${maxSpectators} spectators in a room`)
  } else if (!isReservedFor(room, profile.playerId)) {
    const players = countPlayers(room, join)
    const held = room.reserved ? ', and some seats are held for players who may come back' : ''
    if (players >= maxRoomSize) return full(`this server allows ${maxRoomSize} nodes in a room${held}`)
    if (players >= room.terms.maxPlayers) return full(`its maxPlayers is ${room.terms.maxPlayers}${held}`)
  }
  const isOver = members.length >= MAX_MEMBERS && !members.includes(join.id)
  return isOver ? full(`this server allows ${MAX_MEMBERS} players and spectators in a room`) : undefined
}

/**
 * The rules of a quick match. Rooms for an equal `match` form a pool, and a room's name begins with its pool's. A
 * joiner tries rooms in turn, and each try is one event of that room, so two joiners never get the same seat.
 */
import type { Json } from '../../protocol/json.js'
import { MAX_MEMBERS } from '../../protocol/signaling.js'
import { isKicked, twinsOf } from './players.js'
import type { JoinEvent, Namesakes, Room } from './state.js'
import { countPlayers, isReservedFor } from './terms.js'

const ROOM_OF_POOL = /^(match-[0-9a-z]{12,})-[0-9a-z]{12,}$/

/** The same for equal JSON, in whatever order its keys are. Nodes of different protocols never share one. */
export function poolFor(match: Json, protocol: number, shortDigest: (text: string) => string): string {
  const sorted = (_key: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  return `match-${shortDigest(JSON.stringify([protocol, match], sorted))}`
}

export function poolOf(roomName = ''): string | undefined {
  return ROOM_OF_POOL.exec(roomName)?.[1]
}

/** A room's line in its pool's index. */
export interface Standing {
  pool: string
  name: string
  /** Undefined while a match can put nobody in it. */
  players: number | undefined
}

export function standingOf(rooms: Namesakes): Standing | undefined {
  const name = rooms[0]?.name
  const pool = poolOf(name)
  if (name === undefined || pool === undefined) return undefined
  const open = rooms.find(hasOpenSeat)
  return { pool, name, players: open && countPlayers(open) }
}

/** A room that has ended is taken out of the index. */
export function standingAfter(before: Namesakes, after: Namesakes): Standing | undefined {
  const last = standingOf(before)
  return standingOf(after) ?? (last && { ...last, players: undefined })
}

/** Whether a joiner that `seeks` a place has found one under this name. */
export function hasPlaceFor(rooms: Namesakes, join: JoinEvent): boolean {
  const { seeks, id, profile, protocol } = join
  const room = rooms.find(({ lock }) => lock === '')
  if (!room) return seeks === 'any' && rooms.length === 0
  if (isKicked(room, profile.playerId) || room.protocol !== protocol) return false
  const isInside = room.seats.some((seat) => seat.id === id) || twinsOf(room, join).length > 0
  if (isInside || isReservedFor(room, profile.playerId)) return true
  return hasOpenSeat(room) && (seeks === 'any' || room.terms.hostId === profile.playerId)
}

function hasOpenSeat(room: Room): boolean {
  const { lock, terms, seats, view } = room
  const isLive = lock === '' && seats.length > 0 && view.members.length < MAX_MEMBERS
  return isLive && terms.isOpen && countPlayers(room) < terms.maxPlayers
}

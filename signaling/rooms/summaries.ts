// What the lobby and the server's own operator are told of a room.
import type { ListedRoom } from '../../protocol/lobby.js'
import type { PlayerId, Role } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import { stayers } from './players.js'
import type { Room } from './state.js'

/** A room that has nodes in it, listed or not. */
export interface RoomSummary {
  name: string
  /** Whether it has a password. */
  locked: boolean
  /** Whether it is in the lobby. */
  listed: boolean
  hostId: PlayerId | undefined
  /** Oldest first. */
  nodes: { id: NodeId; name: string; playerId: PlayerId; role: Role }[]
}

export function isListed(room: Room): boolean {
  return room.listing !== undefined && room.seats.length > 0
}

export function summarize(room: Room): RoomSummary {
  const nodes = stayers(room).map((seat) => {
    const { name, playerId, role } = seat.profile
    return { id: seat.id, name, playerId, role }
  })
  return {
    name: room.name ?? '',
    locked: room.lock !== '',
    listed: isListed(room),
    hostId: room.terms.hostId,
    nodes,
  }
}

export function toListedRoom(room: Room): ListedRoom {
  const { name, locked, nodes } = summarize(room)
  const players = nodes.filter(({ role }) => role === 'player').length
  const data = room.listing?.data ?? null
  return {
    name,
    players,
    spectators: nodes.length - players,
    maxPlayers: room.terms.maxPlayers,
    locked,
    data,
  }
}

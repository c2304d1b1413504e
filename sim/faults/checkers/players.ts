import { CORES } from '../../simulation.js'
import { viewOf } from '../inside.js'
import { isPlaying, type Run } from '../run.js'

/** Of a player's nodes at most one is left, and no node closed as replaced while an older one runs on. */
export function* oneNodePerPlayer({ players, survivors }: Run): Iterable<string> {
  for (const node of survivors) {
    const newer = players.slice(players.indexOf(node) + 1).filter(({ key }) => key && key === node.key)
    for (const twin of newer) {
      if (survivors.includes(twin)) yield `${node.name} and ${twin.name} are both nodes of one player`
      if (twin.dismissal === 'replaced' && twin === newer.at(-1) && twin.joinedAtMs > node.joinedAtMs)
        yield `${twin.name} gave way to the older ${node.name}`
    }
  }
}

/** A spectator owns nothing, has no vote while there is a player, and has no link to another spectator. */
export function* spectatorsOnlyWatch({ players, survivors, views }: Run): Iterable<string> {
  const spectatorIds = players.filter((node) => !isPlaying(node)).map(({ room }) => room.id)
  for (const { epoch, voters, restoredFrom } of views) {
    const watching = voters.filter((id) => spectatorIds.includes(id))
    if (watching.length > 0 && watching.length < voters.length && restoredFrom === undefined)
      yield `${watching} voted beside a player in view ${epoch}`
  }
  for (const { name, room } of survivors.filter((node) => !isPlaying(node))) {
    if (room.owned.size > 0) yield `${name} owns ${[...room.owned.keys()]}`
    if (viewOf(room)?.voters.includes(room.id)) yield `${name} votes`
    for (const id of CORES.get(room)?.mesh.links.byId.keys() ?? [])
      if (spectatorIds.includes(id)) yield `${name} has a link to the spectator ${id}`
  }
}

/** A kick lasts as long as the room, unless the server restarted and no player that knew of it came back in time. */
export function* kickedStayOut({ kicks, survivors }: Run): Iterable<string> {
  for (const { playerId, incarnation, knownOnlyTo } of kicks) {
    for (const { name, room } of survivors) {
      if (knownOnlyTo || viewOf(room)?.incarnation !== incarnation) continue
      if (room.playerId === playerId) yield `${name} is in the room, though its player was kicked`
      for (const peer of room.peers.values())
        if (peer.playerId === playerId) yield `${name} lists ${peer.id}, whose player was kicked`
    }
  }
}

/** All nodes name one host, which is a player in the room, and agree on who is behind each node. */
export function* oneHost({ survivors }: Run): Iterable<string> {
  const hostId = survivors[0]?.room.hostId
  if (!survivors.some((node) => isPlaying(node) && node.room.playerId === hostId))
    yield `the host is ${hostId}, who is not playing`
  for (const { name, room } of survivors) {
    if (room.hostId !== hostId) yield `${name} says that the host is ${room.hostId}, and not ${hostId}`
    for (const other of survivors) {
      const peer = room.peers.get(other.room.id)
      const { playerId, role } = other.room
      if (peer && (peer.playerId !== playerId || peer.role !== role || peer.name !== other.name))
        yield `${name} mistakes who ${other.name} is`
    }
  }
}

import type { Run } from '../run.js'

/** Nothing is shown that no node in the room owns, and nothing comes back once it is gone. */
export function* noGhost({ survivors, strays, entities }: Run): Iterable<string> {
  for (const { player, id, ownerId } of strays) {
    yield `${id} appeared on ${player.name} after its owner ${ownerId} had left`
  }
  for (const { name, room } of survivors) {
    for (const id of room.replicas.keys()) {
      if (!survivors.some((other) => other.room.owned.has(id))) yield `${name} shows ${id}, which nobody owns`
    }
    for (const id of room.owned.keys()) {
      const story = entities.get(id)
      if (story?.wasDespawned && !story.wasContested && !story.persistent)
        yield `${name} owns despawned ${id}`
    }
    for (const id of room.peers.keys()) {
      if (!survivors.some((other) => other.room.id === id)) yield `${name} lists ${id}, which is gone`
    }
  }
}

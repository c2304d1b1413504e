import type { Run } from '../run.js'

/** Nothing is shown that no node in the room owns, and nothing comes back once it is gone. */
export function* noGhost(run: Run): Iterable<string> {
  const { survivors, strays, entities } = run
  for (const { player, id, ownerId } of strays) {
    yield `${id} appeared on ${player.name} after its owner ${ownerId} had left`
  }
  for (const { name, room } of survivors) {
    for (const id of room.replicas.keys()) {
      if (!survivors.some((other) => other.room.owned.has(id))) yield `${name} shows ${id}, which nobody owns`
    }
    for (const id of room.owned.keys()) {
      const { despawned } = entities.get(id) ?? {}
      if (despawned && run.stillSpeaksOf(id, despawned.by))
        yield `${name} owns ${id}, which ${despawned.by.name} despawned`
    }
    for (const id of room.peers.keys()) {
      if (!survivors.some((other) => other.room.id === id)) yield `${name} lists ${id}, which is gone`
    }
  }
}

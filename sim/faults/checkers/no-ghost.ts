import { type EntityStory, isUnheard, type Run } from '../run.js'

/** Nothing is shown that no node in the room owns, and nothing comes back once it is gone. */
export function* noGhost({ survivors, strays, revivals, entities, eraOf }: Run): Iterable<string> {
  // A node that is gone may have been heard by nobody, or only by nodes that were then lost with the ledger.
  const mayBeUnknown = ({ player, era }: NonNullable<EntityStory['despawnedBy']>): boolean =>
    isUnheard(player) || (player.state === 'left' && survivors.some((node) => eraOf(node.era) !== eraOf(era)))

  for (const { player, id } of revivals) yield `${id} came back on ${player.name}, which had despawned it`
  for (const { player, id, ownerId } of strays) {
    yield `${id} appeared on ${player.name} after its owner ${ownerId} had left`
  }
  for (const { name, room } of survivors) {
    for (const id of room.replicas.keys()) {
      if (!survivors.some((other) => other.room.owned.has(id))) yield `${name} shows ${id}, which nobody owns`
    }
    for (const id of room.owned.keys()) {
      const { despawnedBy } = entities.get(id) ?? {}
      if (despawnedBy && !mayBeUnknown(despawnedBy))
        yield `${name} owns ${id}, which ${despawnedBy.player.name} despawned`
    }
    for (const id of room.peers.keys()) {
      if (!survivors.some((other) => other.room.id === id)) yield `${name} lists ${id}, which is gone`
    }
  }
}

import { isSceneObject } from '../../../peer/entities/context.js'
import { isPlaying, type Run } from '../run.js'

/** Every node sees every other node and all that it owns, and no entity vanishes from under its creator. */
export function* noMissingReplica({ survivors, entities }: Run): Iterable<string> {
  for (const owner of survivors) {
    const linked = survivors.filter((player) => player !== owner && (isPlaying(player) || isPlaying(owner)))
    for (const { name, room } of linked) {
      if (!room.peers.has(owner.room.id)) yield `${name} does not list ${owner.name}`
      for (const id of owner.room.owned.keys()) {
        if (!room.replicas.has(id) && !room.owned.has(id)) yield `${name} lacks ${id} of ${owner.name}`
      }
    }
  }
  for (const [id, { creator, persistent, keepForMs, wasContested, despawned }] of entities) {
    // One that ends with its wait has a checker of its own.
    if (keepForMs !== undefined && !persistent) continue
    const mustExist =
      survivors.includes(creator) && !isSceneObject(id) && !despawned && (persistent || !wasContested)
    if (mustExist && !survivors.some(({ room }) => room.owned.has(id)))
      yield `${id} of ${creator.name} was lost`
  }
}

import type { Run } from '../run.js'

/** Of simultaneous requests for an entity at most one wins. */
export function* oneOwnerPerContest(run: Run): Iterable<string> {
  for (const [id, winners] of run.contests) {
    if (winners.length > 1 && !run.mayHaveForked)
      yield `${winners.map(({ name }) => name).join(' and ')} were all given ${id}`
  }
}

/** In the end every entity has one owner, and all nodes name it. */
export function* oneOwner({ survivors }: Run): Iterable<string> {
  for (const owner of survivors) {
    for (const id of owner.room.owned.keys()) {
      for (const { name, room } of survivors.filter((player) => player !== owner)) {
        const named = (room.owned.get(id) ?? room.replicas.get(id))?.ownerId ?? owner.room.id
        if (named !== owner.room.id) yield `${owner.name} owns ${id}, and ${name} says that ${named} does`
      }
    }
  }
}

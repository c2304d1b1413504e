import { isUnheard, type Run } from '../run.js'

/**
 * An entity ends with the last field and channel that each of its owners set. An owner that goes with no goodbye can take
 * with it what it set or was handed, and after a reset the entity may go back to an earlier owner.
 */
export function* noLostWrite({ survivors, players, entities }: Run): Iterable<string> {
  const wasReset = players.some(({ resets }) => resets > 0)
  for (const { name, room } of survivors) {
    for (const [id, entity] of room.owned) {
      const marks = entities.get(id)?.marks ?? new Map()
      if ([...marks.keys()].some(isUnheard) || (wasReset && marks.size > 1)) continue
      for (const [writer, mark] of marks) {
        if (entity.fields[writer.name] !== mark)
          yield `${id} on ${name} lacks the field that ${writer.name} set`
        if (entity.channels[writer.name] !== mark)
          yield `${id} on ${name} lacks the channel that ${writer.name} set`
      }
    }
  }
}

import { isUnheard, type Run } from '../run.js'

/**
 * An entity ends with the last field and channel that each of its owners set. Two losses are forced. An owner that goes
 * with no goodbye can take with it what it set or was handed. And a reset can undo a hand-over, so what an earlier
 * owner set before it was told of that reset may be gone.
 */
export function* noLostWrite({ survivors, entities, eraOf }: Run): Iterable<string> {
  for (const { name, room, era } of survivors) {
    for (const [id, entity] of room.owned) {
      const story = entities.get(id)
      if (!story) continue
      const unheardEpochs = [...story.owners].flatMap(([owner, epoch]) => (isUnheard(owner) ? epoch : []))
      for (const [writer, mark] of story.marks) {
        if (mark.epoch <= Math.max(...unheardEpochs)) continue
        if (story.owners.size > 1 && eraOf(mark.era) !== eraOf(era)) continue
        if (entity.fields[writer.name] !== mark.value)
          yield `${id} on ${name} lacks the field that ${writer.name} set`
        if (entity.channels[writer.name] !== mark.value)
          yield `${id} on ${name} lacks the channel that ${writer.name} set`
      }
    }
  }
}

import { isSceneObject } from '../../../peer/entities/context.js'
import type { Run } from '../run.js'

/** An entity ends with the last field and channel that each of its owners set, unless no machine can still have that. */
export function* noLostWrite(run: Run): Iterable<string> {
  for (const { name, room } of run.survivors) {
    for (const [id, entity] of room.owned) {
      // A stand-in's scene object is not the world's, and gives way with all that was set on it.
      if (isSceneObject(id) && run.mayHaveForked) continue
      for (const [writer, mark] of run.entities.get(id)?.marks ?? []) {
        const isSeen = [...mark.holders].some((node) => run.survivors.includes(node))
        if (entity.fields[writer.name] !== mark.value && (isSeen || run.stillSpeaksOf(id, writer)))
          yield `${id} on ${name} lacks the field that ${writer.name} set`
        if (entity.channels[writer.name] !== mark.value && run.stillSpeaksOf(id, writer))
          yield `${id} on ${name} lacks the channel that ${writer.name} set`
      }
    }
  }
}

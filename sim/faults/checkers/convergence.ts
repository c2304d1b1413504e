import { isDeepStrictEqual } from 'node:util'
import { distance } from '../../../peer/motion/vector.js'
import { MAX_VOTERS } from '../../../protocol/signaling.js'
import { isPlaying, type Run } from '../run.js'

const MAX_CLOCK_ERROR_MS = 100

/** With everything at rest, all nodes draw the same world, keep the same time and the committee is full. */
export function* convergence({ survivors }: Run): Iterable<string> {
  const voters = survivors.filter(({ room }) => room.ledger.voting).length
  if (voters !== Math.min(survivors.filter(isPlaying).length, MAX_VOTERS)) yield `${voters} nodes have a vote`
  for (const { name, room } of survivors) {
    room.update()
    for (const other of survivors) {
      if (room.arbiterId !== other.room.arbiterId) yield `${name} and ${other.name} name different arbiters`
      const aheadMs = room.now() - other.room.now()
      if (aheadMs > MAX_CLOCK_ERROR_MS) yield `the clock of ${name} is ${aheadMs} ms ahead of ${other.name}'s`

      for (const [id, entity] of other.room.owned) {
        const replica = room.replicas.get(id)
        if (!replica) continue
        // A threshold holds in the parent's frame. In the world, the parent's own errors add to it.
        const errorM = distance(replica.localPosition, entity.localPosition)
        if (!(errorM <= entity.settings.threshold)) yield `${name} draws ${id} ${errorM} m from where it is`
        if (replica.frozen) yield `${id} is frozen on ${name}`
        if (!isDeepStrictEqual(replica.fields, entity.fields)) yield `${name} has stale fields of ${id}`
        if (!isDeepStrictEqual(replica.channels, entity.channels)) yield `${name} has stale channels of ${id}`
      }
    }
  }
}

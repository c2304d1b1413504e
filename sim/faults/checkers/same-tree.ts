import { isDeepStrictEqual } from 'node:util'
import type { Entity, Parent } from '../../../peer/api/entity.js'
import { angleBetween } from '../../../peer/motion/quaternion.js'
import { distance } from '../../../peer/motion/vector.js'
import type { Run } from '../run.js'

/** What rounding leaves of a pose at rest. */
const MAX_GAP_M = 0.01
const MAX_GAP_RAD = 0.01

/** With everything at rest, every replica has its owner's parent, place on it, channels and scale. */
export function* sameTree({ survivors }: Run): Iterable<string> {
  for (const { name, room } of survivors) {
    room.update()
    for (const entity of survivors.flatMap((owner) => [...owner.room.owned.values()])) {
      const replica = room.replicas.get(entity.id)
      if (!replica) continue
      const [drawn, truth] = [describe(replica), describe(entity)]
      if (!isDeepStrictEqual(drawn, truth))
        yield `${name} has ${entity.id} as ${JSON.stringify(drawn)}, and its owner as ${JSON.stringify(truth)}`
      const gapM = distance(replica.localPosition, entity.localPosition)
      if (!(gapM <= MAX_GAP_M)) yield `${name} has ${entity.id} ${gapM} m from its place on its parent`
      const gapRad = angleBetween(replica.localOrientation, entity.localOrientation)
      if (!(gapRad <= MAX_GAP_RAD)) yield `${name} has ${entity.id} turned ${gapRad} rad from its owner's`
    }
    for (const { id, parent } of [...room.owned.values(), ...room.replicas.values()]) {
      const isHere = !parent || ('key' in parent ? room.objects.get(parent.key) === parent : parent.present)
      if (!isHere) yield `${name} has ${id} on ${nameOf(parent)}, which is gone`
    }
  }
}

function describe({ parent, channels, scale }: Entity): unknown {
  return { parent: nameOf(parent), channels, scale: [scale.x, scale.y, scale.z] }
}

function nameOf(parent: Parent | undefined): string | undefined {
  return parent && ('key' in parent ? `the object ${parent.key}` : parent.id)
}

import type { Room } from '../../../peer/api/room.js'
import { ZERO } from '../../../peer/motion/vector.js'
import type { Run } from '../run.js'

/** Objects and collection slots. An empty room holds a few hundred. */
const BASE_ALLOWANCE = 1500
const ALLOWANCE_PER_PEER = 300
const ALLOWANCE_PER_ENTITY = 150
/** The log keeps its last 1,024 entries. */
const ALLOWANCE_PER_ENTRY = 6

/** Everything that a room reaches through properties and collections, short of the simulator's own objects. */
function reachableFrom(room: Room): Set<object> {
  // A room keeps its insides private, but an entity refers to all of them.
  const probe = room.spawn({ position: ZERO })
  const found = new Set<object>([probe])
  for (const object of found) {
    const isCollection = object instanceof Map || object instanceof Set
    const children = isCollection ? object.values() : Object.entries(object).flatMap(ownedValue)
    for (const child of children) {
      if (typeof child === 'object' && child !== null && !ArrayBuffer.isView(child)) found.add(child)
    }
  }
  probe.despawn()
  found.delete(probe)
  return found
}

function ownedValue([name, value]: [string, unknown]): unknown[] {
  return ['platform', 'socket', 'connection'].includes(name) ? [] : [value]
}

/** What a node holds depends on what is in the room now, not on what has happened in it. */
export function* boundedMemory({ survivors }: Run): Iterable<string> {
  for (const { name, room } of survivors) {
    const held = reachableFrom(room)
    const allowance =
      BASE_ALLOWANCE +
      ALLOWANCE_PER_PEER * room.peers.size +
      ALLOWANCE_PER_ENTITY * (room.owned.size + room.replicas.size) +
      ALLOWANCE_PER_ENTRY * Math.min(room.ledger.entries, 1024)
    if (held.size > allowance) yield `${name} holds ${held.size} objects, and ${allowance} should do`

    for (const object of held) {
      if (!('id' in object) || typeof object.id !== 'string') continue
      if ('present' in object && !object.present) yield `${name} still holds the entity ${object.id}`
      if ('linkReason' in object && !room.peers.has(object.id))
        yield `${name} still holds the peer ${object.id}`
    }
  }
}

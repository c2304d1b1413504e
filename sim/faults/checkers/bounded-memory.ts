import type { Room } from '../../../peer/api/room.js'
import { CORES } from '../../simulation.js'
import { worldSizeOf } from '../inside.js'
import type { Run } from '../run.js'

/** The properties through which a room holds the simulator's own objects. */
const SIMULATED = ['platform', 'socket', 'connection', 'webRtc']
/** Counts of objects. An empty room holds a few hundred. */
const BASE_ALLOWANCE = 600
const ALLOWANCE_PER_PEER = 100
const ALLOWANCE_PER_ENTITY = 80
/** A number has its tracker, its last few samples and its shadow. */
const ALLOWANCE_PER_CHANNEL = 8
/** The log keeps its last 1,024 entries, or 1 MiB. */
const ALLOWANCE_PER_LOGGED_BYTE = 0.05
const ALLOWANCE_PER_ROW = 20
/** The world keeps its last 16,384. */
const ALLOWANCE_PER_ACT = 4

/** Everything that a room reaches through properties and collections. */
function reachableFrom(room: Room): Set<object> {
  const found = new Set<object>([CORES.get(room) ?? room])
  for (const object of found) {
    for (const child of childrenOf(object)) {
      if (typeof child === 'object' && child !== null && !ArrayBuffer.isView(child)) found.add(child)
    }
  }
  return found
}

function childrenOf(object: object): unknown[] {
  if (object instanceof Map) return [...object.keys(), ...object.values()]
  if (object instanceof Set) return [...object]
  if (Array.isArray(object)) return object
  return Object.entries(object).map(([name, value]) => (SIMULATED.includes(name) ? undefined : value))
}

function channelCount({ owned, replicas }: Room): number {
  return [...owned.values(), ...replicas.values()].flatMap(({ channels }) => Object.keys(channels)).length
}

/** What a node holds depends on what is in the room now, not on what has happened in it. */
export function* boundedMemory({ survivors }: Run): Iterable<string> {
  for (const { name, room } of survivors) {
    const held = reachableFrom(room)
    const { rows, acts, loggedBytes } = worldSizeOf(room)
    const allowance =
      BASE_ALLOWANCE +
      ALLOWANCE_PER_LOGGED_BYTE * loggedBytes +
      ALLOWANCE_PER_ROW * rows +
      ALLOWANCE_PER_ACT * acts +
      ALLOWANCE_PER_PEER * room.peers.size +
      ALLOWANCE_PER_ENTITY * (room.owned.size + room.replicas.size) +
      ALLOWANCE_PER_CHANNEL * channelCount(room)
    if (held.size > allowance) yield `${name} holds ${held.size} objects, and ${allowance} should do`

    for (const object of held) {
      if (!('id' in object) || typeof object.id !== 'string') continue
      if ('present' in object && !object.present) yield `${name} still holds the entity ${object.id}`
      if ('linkReason' in object && !room.peers.has(object.id))
        yield `${name} still holds the peer ${object.id}`
    }
  }
}

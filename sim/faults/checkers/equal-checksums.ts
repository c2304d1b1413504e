import { isDeepStrictEqual } from 'node:util'
import type { Player, Run } from '../run.js'

/** All nodes end with the same world, also after a reducer went wrong, and with nothing predicted that is not final. */
export function* equalChecksums({ survivors }: Run): Iterable<string> {
  const objectsOf = ({ room }: Player): string =>
    JSON.stringify([...room.objects.values()].map(({ key, data, position }) => [key, data, position]).sort())
  const sharer = survivors.find(({ states }) => states)
  for (const player of survivors) {
    const { name, room, states } = player
    const like = survivors.find((other) => !other.states === !states) ?? player
    if (objectsOf(player) !== objectsOf(survivors[0] ?? player))
      yield `${name} shows other objects than the first node`
    if (room.ledger.checksum() !== like.room.ledger.checksum())
      yield `${name} and ${like.name} have different checksums`
    if (room.worldId !== survivors[0]?.room.worldId) yield `${name} is in another world`
    for (const key of ['red', 'green', 'blue'])
      if (room.isTaken(key) !== (room.holderOf(key) !== undefined))
        yield `${name} still predicts a claim on ${key}`
    for (const which of states ? (['order', 'tally'] as const) : []) {
      const { ready, value, predicted } = states?.[which] ?? {}
      if (!ready) yield `${name} never got the state ${which}`
      if (!isDeepStrictEqual(predicted, value))
        yield `${name} predicts another ${which} with nothing in flight`
      if (!isDeepStrictEqual(value, sharer?.states?.[which].value))
        yield `${name} and ${sharer?.name} differ in ${which}`
    }
  }
}

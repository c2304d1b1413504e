import type { Run } from '../run.js'

/** All nodes end with the same final state and the same shared state, also after a reducer went wrong. */
export function* equalChecksums({ survivors }: Run): Iterable<string> {
  const [first] = survivors
  if (!first) return
  const objectsOf = ({ room }: typeof first): string =>
    JSON.stringify([...room.objects.values()].map(({ key, data }) => [key, data]).sort())

  for (const player of survivors) {
    const { name, room, tally } = player
    if (!tally.ready) yield `${name} never got the shared state`
    if (tally.value !== first.tally.value) yield `${name} and ${first.name} have different shared states`
    if (objectsOf(player) !== objectsOf(first)) yield `${name} and ${first.name} show different objects`
    if (room.ledger.checksum() !== first.room.ledger.checksum()) {
      yield `${name} and ${first.name} have different checksums`
    }
  }
}

import type { Run } from '../run.js'

/** No two claims on a key are told true without a release between them, and the winner is not forgotten. */
export function* oneWinner(run: Run): Iterable<string> {
  for (const [key, all] of run.claims) {
    for (const [era, events] of run.byEra(all)) {
      for (const [index, { player, event }] of events.entries()) {
        const before = events[index - 1]
        if (event === 'won' && before?.event === 'won')
          yield `${before.player.name} and ${player.name} both won ${key}`
      }
      const last = events.at(-1)
      if (last?.event !== 'won') continue
      for (const { name, room } of run.byEra(run.survivors).get(era) ?? []) {
        if (room.holderOf(key) !== last.player.room.id)
          yield `${name} does not know that ${last.player.name} won ${key}`
      }
    }
  }
}

import type { Run } from '../run.js'

/** No two claims on a key are told true without a release between them, and the winner is not forgotten: unless `reset` says so. */
export function* oneWinner(run: Run): Iterable<string> {
  for (const [key, events] of run.claims) {
    // A winner that went on alone and was never heard of again has nobody to tell.
    const isOfLostBranch = run.mayHaveForked && events.some(({ player }) => !run.survivors.includes(player))
    if (isOfLostBranch || run.losses.some((loss) => loss.key === key)) continue
    for (const [index, { player, event }] of events.entries()) {
      const before = events[index - 1]
      if (event === 'won' && before?.event === 'won')
        yield `${before.player.name} and ${player.name} both won ${key}`
    }
    const last = events.at(-1)
    for (const { name, room } of last?.event === 'won' ? run.survivors : [])
      if (room.holderOf(key) !== last?.player.room.id)
        yield `${name} does not know that ${last?.player.name} won ${key}`
  }
}

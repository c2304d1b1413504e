import type { Run } from '../run.js'

/** Each node was told of each transaction once, and since its last `reset` in the order that the world ends with. */
export function* oneOrder(run: Run): Iterable<string> {
  const order = run.survivors.find(({ states }) => states)?.states?.order.value
  const ticks = new Map<number, number>()
  for (const player of run.players) {
    const { name, stretches, resets } = player
    const all = stretches.flat()
    if (new Set(all.map(({ id }) => id)).size < all.length) yield `${name} ran a transaction twice`
    // A node that has gone may have ended on a branch that gave way.
    if (run.mayHaveForked && !run.survivors.includes(player)) continue
    for (const ran of resets > 0 ? stretches.slice(-1) : stretches) {
      for (const [index, { id, tick }] of ran.entries()) {
        if (!run.mayHaveForked && (ticks.get(id) ?? tick) !== tick)
          yield `${name} ran ${id} on another tick than the others`
        ticks.set(id, tick)
        const before = ran[index - 1]
        if (!before || !order) continue
        if (tick < before.tick && !run.mayHaveForked)
          yield `${name} ran tick ${tick} after tick ${before.tick}`
        // After a reset it is not told again of those that it ran before.
        const step = order.indexOf(id) - order.indexOf(before.id)
        if (step < 1 || (step > 1 && !run.mayHaveForked))
          yield `${name} ran ${id} right after ${before.id}, and the world did not`
      }
    }
  }
}

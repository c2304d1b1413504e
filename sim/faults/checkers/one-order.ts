import type { Run } from '../run.js'

/**
 * What the nodes ran, crashed ones included, are stretches of one sequence. Every run ends with a transaction
 * from each survivor, so one that was final somewhere and then lost shows as a fork.
 */
export function* oneOrder({ players }: Run): Iterable<string> {
  const ticks = new Map<number, number>()
  const successors = new Map<number, number>()
  const predecessors = new Map<number, number>()
  const agrees = (known: Map<number, number>, id: number, value: number): boolean => {
    if (!known.has(id)) known.set(id, value)
    return known.get(id) === value
  }

  for (const { name, stretches, resets } of players) {
    if (resets > 0) yield `${name} was reset, though the room never lost its ledger`
    const ids = stretches.flat().map(({ id }) => id)
    if (new Set(ids).size < ids.length) yield `${name} ran a transaction twice`

    for (const stretch of stretches) {
      for (const [index, { id, tick }] of stretch.entries()) {
        if (!agrees(ticks, id, tick))
          yield `${name} ran ${id} on tick ${tick}, and another node on ${ticks.get(id)}`
        const before = stretch[index - 1]
        if (!before) continue
        if (tick < before.tick) yield `${name} ran tick ${tick} after tick ${before.tick}`
        if (!agrees(successors, before.id, id) || !agrees(predecessors, id, before.id)) {
          yield `${name} ran ${id} after ${before.id}, and another node did not`
        }
      }
    }
  }
}

import type { Run } from '../run.js'

/**
 * What the nodes ran, crashed ones included, are stretches of one sequence. Every run ends with a transaction
 * from each survivor, so one that was final somewhere and then lost shows as a fork.
 */
export function* oneOrder(run: Run): Iterable<string> {
  const stretches = run.players.flatMap(({ name, stretches }) =>
    stretches.map((stretch) => ({ name, ...stretch })),
  )
  for (const ofOneEra of run.byEra(stretches).values()) yield* oneSequence(ofOneEra)
}

function* oneSequence(stretches: { name: string; ran: { id: number; tick: number }[] }[]): Iterable<string> {
  const ticks = new Map<number, number>()
  const successors = new Map<number, number>()
  const predecessors = new Map<number, number>()
  const agrees = (known: Map<number, number>, id: number, value: number): boolean => {
    if (!known.has(id)) known.set(id, value)
    return known.get(id) === value
  }

  const seen = new Set<string>()
  for (const { name, ran } of stretches) {
    for (const [index, { id, tick }] of ran.entries()) {
      if (seen.has(`${name}/${id}`)) yield `${name} ran ${id} twice`
      seen.add(`${name}/${id}`)
      if (!agrees(ticks, id, tick))
        yield `${name} ran ${id} on tick ${tick}, and another node on ${ticks.get(id)}`
      const before = ran[index - 1]
      if (!before) continue
      if (tick < before.tick) yield `${name} ran tick ${tick} after tick ${before.tick}`
      if (!agrees(successors, before.id, id) || !agrees(predecessors, id, before.id)) {
        yield `${name} ran ${id} after ${before.id}, and another node did not`
      }
    }
  }
}

import type { Run } from '../run.js'

/** A scheduled event fires exactly once on every node that was in the room when it was made. */
export function* firesOnce(run: Run): Iterable<string> {
  for (const { name, fired } of run.players)
    if (new Set(fired).size < fired.length) yield `${name} fired a scheduled event twice`
  for (const [id, event] of run.agreed) {
    for (const member of run.owes(event) || !run.mayHaveForked ? event.members : [])
      if (run.survivors.includes(member) && !member.fired.includes(id))
        yield `${member.name} never fired event ${id}`
  }
}

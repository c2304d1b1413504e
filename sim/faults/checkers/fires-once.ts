import type { Run } from '../run.js'

/** A scheduled event fires exactly once on every node that was in the room when it was made. */
export function* firesOnce(run: Run): Iterable<string> {
  const { players, survivors, agreed, eraOf } = run
  for (const { name, fired } of players) {
    for (const events of run.byEra(fired).values()) {
      if (new Set(events.map(({ id }) => id)).size < events.length)
        yield `${name} fired a scheduled event twice`
    }
  }
  for (const [id, { era, members }] of agreed) {
    for (const member of members) {
      const isOwed = survivors.includes(member) && eraOf(member.era) === eraOf(era)
      if (isOwed && !member.fired.some((event) => event.id === id))
        yield `${member.name} never fired event ${id}`
    }
  }
}

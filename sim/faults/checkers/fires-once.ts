import type { Run } from '../run.js'

/** A scheduled event fires exactly once on every node that was in the room when it was made. */
export function* firesOnce({ players, survivors, agreed }: Run): Iterable<string> {
  for (const { name, fired } of players) {
    if (new Set(fired).size < fired.length) yield `${name} fired a scheduled event twice`
  }
  for (const [id, members] of agreed) {
    for (const member of members) {
      if (survivors.includes(member) && !member.fired.includes(id))
        yield `${member.name} never fired event ${id}`
    }
  }
}

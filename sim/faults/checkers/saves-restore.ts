import { isDeepStrictEqual } from 'node:util'
import { distance } from '../../../peer/motion/vector.js'
import { createSimulation } from '../../simulation.js'
import type { Run } from '../run.js'

/** Every save founds a room in a fresh simulation, which has all that its node had been told, and had set. */
export function* savesRestore({ saves, losses, loot }: Run): Iterable<string> {
  for (const { player, saved, transactions, claims, crates } of saves) {
    const sim = createSimulation()
    const room = sim.join({ restore: JSON.stringify(saved), playerKey: player.key })
    const order = room.share<number[]>('order', [], (ids, { data }) => [...ids, Number(data)])
    const lacks = (what: string): string => `a save of ${player.name} lacks ${what}`
    for (const { id, fields, position, threshold } of crates) {
      const crate = room.owned.get(id)
      if (!crate || !isDeepStrictEqual(crate.fields, fields)) yield lacks(`${id} or its fields`)
      else if (distance(crate.position, position) > 0.01) yield lacks(`the place of ${id}`)
      else if (crate.settings.threshold !== threshold) yield lacks(`the settings of ${id}`)
    }
    sim.run(1000)
    for (const id of transactions)
      if (!order.value.includes(id) && !losses.some(({ key }) => key === loot.get(id)))
        yield lacks(`transaction ${id}`)
    for (const key of claims) if (!room.isTaken(key)) yield lacks(`the claim on ${key}`)
  }
}

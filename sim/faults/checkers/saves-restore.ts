import { isDeepStrictEqual } from 'node:util'
import type { SavedRoomContent } from '../../../protocol/saved-room.js'
import { createSimulation } from '../../simulation.js'
import type { Run } from '../run.js'

/** Every save founds a room in a fresh simulation, which shows all that the save holds. */
export function* savesRestore({ saves }: Run): Iterable<string> {
  for (const { player, saved } of saves) {
    const { entities, objects, claims, states } = saved as SavedRoomContent
    const sim = createSimulation()
    const room = sim.join({ restore: JSON.stringify(saved), playerKey: player.key })
    const shown = {
      entities: [...room.owned.keys(), ...room.replicas.keys()].sort(),
      objects: [...room.objects.keys()].sort(),
      claims: claims.map(({ key }) => room.playerOf(key)),
    }
    const held = {
      entities: entities.map(({ id }) => id).sort(),
      objects: objects.map(({ key }) => key).sort(),
      claims: claims.map(({ playerId }) => playerId),
    }
    if (!isDeepStrictEqual(shown, held))
      yield `a save of ${player.name} holds ${JSON.stringify(held)}, and restores as ${JSON.stringify(shown)}`

    const tally = room.share('tally', 0, (value) => value)
    sim.run(1000)
    if (tally.value !== (states[0]?.value ?? 0))
      yield `a save of ${player.name} restores another shared state`
  }
}

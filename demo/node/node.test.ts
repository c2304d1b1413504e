import { expect, test } from 'vitest'
import { simulatedRoom } from '../testing/simulated-room.js'

/** The autopilot flies too smoothly to outweigh the game's own traffic, so the scene gets something that shakes. */
function addShaker(room) {
  const at = (timeMs) => ({ x: 0.1 * Math.sin(timeMs / 29), y: 3, z: 0.1 * Math.sin(timeMs / 37) })
  const shaker = room.spawn({ kind: 'shaker', position: at(room.localTime()) })
  room.onStep((_, timeMs) => shaker.move({ position: at(timeMs) }))
}

test.each([2, 5])(
  'the tightest threshold at least doubles every byte that each of %i nodes sends',
  async (count) => {
    const { sim, nodes, errors } = await simulatedRoom(count)
    for (const { room } of nodes) addShaker(room)
    async function bytesAt(threshold) {
      for (const { room } of nodes)
        room.configure({ threshold, angleThreshold: Math.min(0.78 * Math.sqrt(threshold), 2) })
      await sim.advance(1000)
      const before = nodes.map(({ room }) => room.stats().sentWireBytes)
      await sim.advance(10_000)
      return nodes.map(({ room }, index) => room.stats().sentWireBytes - before[index])
    }
    const loose = await bytesAt(5)
    const tight = await bytesAt(0.01)
    for (const [index, bytes] of tight.entries()) expect(bytes / loose[index]).toBeGreaterThan(2)
    expect(errors).toEqual([])
  },
)

test('nodes take different colours, and agree on them', async () => {
  const { nodes } = await simulatedRoom(4)
  const seen = nodes.map(({ roster }) => nodes.map(({ room }) => roster.colourOf(room.playerId)))
  expect(new Set(seen[0]).size).toBe(4)
  for (const colours of seen) expect(colours).toEqual(seen[0])
})

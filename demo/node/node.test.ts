import { expect, test } from 'vitest'
import { simulatedRoom } from '../testing/simulated-room.js'
import { History } from './history.js'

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
      nodes[0].settings.change({ threshold })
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

test('a setting for the whole room reaches every node and late joiners, and one for this node does not', async () => {
  const { sim, nodes, join } = await simulatedRoom(2)
  const [a, b] = nodes
  a.settings.change({ threshold: 2 })
  b.settings.change({ smoother: 'linear' })
  await sim.advance(1000)
  b.settings.scope = 'node'
  b.settings.change({ threshold: 0.05 })
  const late = await join('late')
  await sim.advance(1000)

  const settings = [a, b, late].map(({ room }) => [room.threshold, room.settings.smoother])
  expect(settings).toEqual([
    [2, 'linear'],
    [0.05, 'linear'],
    [2, 'linear'],
  ])
})

test('settings that are out of range or malformed are ignored', async () => {
  const { sim, nodes, errors } = await simulatedRoom(2)
  const chosenMs = { threshold: 1e9, smoother: 1e9 }
  for (const values of [{ threshold: -1 }, { threshold: '2' }, { smoother: 'wobbly' }, null]) {
    nodes[0].room.send({ type: 'settings', values, chosenMs })
  }
  nodes[0].room.send(new Uint8Array(3))
  await sim.advance(1000)
  expect(nodes[1].room.settings).toMatchObject({ threshold: 0.5, smoother: 'cubic' })
  expect(errors).toEqual([])
})

test('nodes take different colours, and agree on them', async () => {
  const { nodes } = await simulatedRoom(4)
  const seen = nodes.map(({ roster }) => nodes.map(({ room }) => roster.colourOf(room.id)))
  expect(new Set(seen[0]).size).toBe(4)
  for (const colours of seen) expect(colours).toEqual(seen[0])
})

test('the history holds one minute, and marks a change of threshold', async () => {
  const { sim, nodes } = await simulatedRoom(2)
  const history = new History(nodes[0].room)
  await sim.advance(65_000)
  nodes[1].settings.change({ threshold: 1 })
  await sim.advance(3000)

  expect([...history.nodes.values()].map((seconds) => seconds.size <= 62)).toEqual([true, true])
  expect(history.thresholdChanges().map(({ threshold }) => threshold)).toEqual([1])
  // 20 packets a second of 16 bytes, with 78 of headers and 39 of acknowledgement.
  expect(history.nodes.get(nodes[0].room.id).values().next().value.fixedRateBytesPerS).toBeGreaterThanOrEqual(
    2660,
  )
})

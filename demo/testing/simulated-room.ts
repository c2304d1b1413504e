import { createSimulation } from '../../sim/index.js'
import { createRandom } from '../../sim/random.js'
import { startNode } from '../node/node.js'

/** Demo nodes, with no page, on the simulator. */
export async function simulatedRoom(count: number, seed = 1) {
  const sim = createSimulation({ seed, link: { delayMs: 30, jitterMs: 5, loss: 0 } })
  const random = createRandom(seed)
  const errors: Error[] = []

  async function join(name: string) {
    const room = sim.join({ name, playerKey: name.padEnd(16, '.'), telemetry: true })
    room.on('error', (error) => errors.push(error))
    await Promise.all([room.reclaimed(), sim.advance(1000)])
    return startNode(room, name, random)
  }

  const nodes = []
  for (let index = 0; index < count; index++) nodes.push(await join(`node ${index}`))
  await sim.advance(1000)
  return { sim, nodes, join, errors }
}

// A room of characters in the simulator, who all see each other and want full detail within 15 m.
import { distance } from '../../peer/motion/vector.js'
import { createRandom } from '../../sim/random.js'
import { type SimulationOptions, VirtualWorld } from '../../sim/simulation.js'
import { SIGHT, STEP_MS, Walker } from './walker.js'

const NEAR_M = SIGHT.fullDetailRadius

interface SceneOptions extends SimulationOptions {
  fullDetailRadius?: number
}

export interface CrowdOptions extends SceneOptions {
  count: number
  warmUpS?: number
  measuredS?: number
  claimsPerS?: number
}

export const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length
export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

export function createCrowd({ fullDetailRadius = NEAR_M, ...options }: SceneOptions) {
  const sim = new VirtualWorld({ link: 'typical', maxRoomSize: 256, ...options })
  const random = createRandom(`crowd ${options.seed ?? 1}`)
  const players: ReturnType<typeof join>[] = []
  function join() {
    const walker = new Walker(random)
    const { position } = walker
    const room = sim.join({ visibility: { viewpoint: position, ...SIGHT, fullDetailRadius } })
    return { walker, room, entity: room.spawn({ position, preset: 'character' }) }
  }
  return {
    sim,
    players,
    add: (count: number) => players.push(...Array.from({ length: count }, join)),
    async step(): Promise<void> {
      await sim.advance(STEP_MS)
      for (const { walker, entity } of players) {
        walker.step()
        entity.move({ position: walker.position })
      }
    },
  }
}

/** Rates are wire bytes a second, one for each player. */
export async function measureCrowd({
  count,
  warmUpS = 12,
  measuredS = 8,
  claimsPerS = 5,
  ...options
}: CrowdOptions) {
  const { sim, players, add, step } = createCrowd(options)
  add(count)
  for (let ms = 0; ms < 1000 * warmUpS; ms += STEP_MS) await step()

  const seen = {
    missing: 0,
    nearErrorsM: [] as number[],
    nearDelaysMs: [] as number[],
    farShares: [] as number[],
    farDelaysMs: [] as number[],
  }
  function look(viewer: (typeof players)[number]): void {
    viewer.room.update()
    for (const { walker, entity } of players.filter((player) => player !== viewer)) {
      const replica = viewer.room.replicas.get(entity.id)
      if (!replica || replica.frozen) {
        seen.missing += 1
        continue
      }
      const apartM = distance(viewer.walker.position, walker.position)
      const errorM = distance(replica.position, walker.ago(replica.delayMs))
      if (apartM < NEAR_M) seen.nearErrorsM.push(errorM)
      else seen.farShares.push(errorM / apartM)
      seen[apartM < NEAR_M ? 'nearDelaysMs' : 'farDelaysMs'].push(replica.delayMs)
    }
  }

  const before = players.map(({ room }) => room.stats())
  const { relayedBytes } = sim.host
  Object.assign(relayedBytes, { in: 0, out: 0 })
  const startCpu = process.cpuUsage()
  const claimsMs: number[] = []
  let connections = 0
  for (let ms = STEP_MS; ms <= 1000 * measuredS; ms += STEP_MS) {
    await step()
    const startMs = sim.now
    const claimant = players[1 + ((ms / STEP_MS) % (count - 1))]?.room
    if ((ms * claimsPerS) % 1000 === 0 && claimsPerS > 0)
      void claimant?.claim(`${ms}`).then(() => claimsMs.push(sim.now - startMs))
    if (ms % 1000 !== 0) continue
    for (const player of players) {
      look(player)
      connections = Math.max(
        connections,
        [...player.room.peers.values()].filter(({ link }) => link === 'direct').length,
      )
    }
  }
  const { user, system } = process.cpuUsage(startCpu)
  const ratesOf = (name: 'sentWireBytes' | 'receivedWireBytes'): number[] =>
    players.map(({ room }, index) => (room.stats()[name] - (before[index]?.[name] ?? 0)) / measuredS)
  return {
    ...seen,
    connections,
    claimsMs,
    relayed: { in: relayedBytes.in / measuredS, out: relayedBytes.out / measuredS },
    uploads: ratesOf('sentWireBytes'),
    downloads: ratesOf('receivedWireBytes'),
    cpuMsPerS: (user + system) / 1000 / measuredS / count,
  }
}

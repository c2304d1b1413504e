import type { Room } from 'reckon-mesh'
import { createSimulation, type LinkOptions, type Simulation } from 'reckon-mesh/sim'

export const NODES = 8
const VOTERS = 5

export interface FullRoom {
  sim: Simulation
  /** The first is the arbiter. */
  rooms: Room[]
  /** Goes round the nodes that are not the arbiter, whose requests take the longest. */
  follower(turn: number): Room
}

/** Eight players, five of them voters, by default on the typical link: 65 ± 15 ms one way, 1% loss. */
export async function startRoom(seed: number, link: LinkOptions = 'typical'): Promise<FullRoom> {
  const sim = createSimulation({ seed, link })
  const rooms = Array.from({ length: NODES }, () => sim.join())
  while (rooms.filter((room) => room.ledger.voting).length < VOTERS) await sim.advance(500)
  await sim.advance(3000)
  return { sim, rooms, follower: (turn) => rooms[1 + (turn % (NODES - 1))] as Room }
}

/** Virtual milliseconds from now until the promise settles. */
export async function timeOf(sim: Simulation, request: Promise<unknown>): Promise<number> {
  const startMs = sim.now
  let endMs: number | undefined
  request.then(() => {
    endMs = sim.now
  })
  while (endMs === undefined) await sim.advance(100)
  return endMs - startMs
}

export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b)
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))] ?? Number.NaN
}

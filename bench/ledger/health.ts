import type { Room } from 'reckon-mesh'
import type { LinkOptions, Simulation } from 'reckon-mesh/sim'
import { quantile, startRoom, timeOf } from './room.js'

const SEEDS = 10
const FREEZES = 50
const DREADFUL = { delayMs: 800, loss: 0.2 }

/** By node: how often it has lost its vote so far. */
function countLostVotes(rooms: Room[]): { lost: number[]; look(): void } {
  const lost = rooms.map(() => 0)
  let voted = rooms.map((room) => room.ledger.voting)
  const look = (): void => {
    const votes = rooms.map((room) => room.ledger.voting)
    for (const index of votes.keys()) if (voted[index] && !votes[index]) lost[index] = (lost[index] ?? 0) + 1
    voted = votes
  }
  return { lost, look }
}

async function watch(sim: Simulation, ms: number, look: () => void): Promise<void> {
  for (let passedMs = 0; passedMs < ms; passedMs += 50) {
    await sim.advance(50)
    look()
  }
}

/** One node's links turn dreadful. The others make a claim a second, which is timed from 20 s to 120 s later. */
export async function measureSlowNode(slow: 'voter' | 'arbiter'): Promise<string> {
  const medians: number[] = []
  let lostByHealthy = 0
  let mostLostBySlow = 0
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { sim, rooms } = await startRoom(seed)
    const victim = rooms.filter((room) => room.ledger.voting)[slow === 'arbiter' ? 0 : 1 + (seed % 4)] as Room
    const healthy = rooms.filter((room) => room !== victim)
    const { lost, look } = countLostVotes([victim, ...healthy])
    for (const room of healthy) sim.setLink(victim, room, DREADFUL)
    const times: number[] = []
    for (let second = 0; second < 120; second++) {
      const askedMs = sim.now
      const asker = healthy.filter((room) => room.id !== room.arbiterId)[second % 6]
      const slot = second >= 20 ? times.push(Infinity) - 1 : undefined
      asker?.claim(`item ${second}`).then(() => {
        if (slot !== undefined) times[slot] = sim.now - askedMs
      })
      await watch(sim, 1000, look)
    }
    medians.push(quantile(times, 0.5))
    mostLostBySlow = Math.max(mostLostBySlow, lost[0] ?? 0)
    lostByHealthy += lost.slice(1).reduce((sum, count) => sum + count)
  }
  const [usual, worst] = [0.5, 1].map((share) => quantile(medians, share).toFixed(0))
  const votes = `the others lost ${lostByHealthy} votes in all, and it lost at most ${mostLostBySlow}`
  return `median claim ${usual} ms, ${worst} ms in the worst of ${SEEDS} seeds; ${votes}`
}

/** From the moment that a voter freezes until a claim made then has settled. */
export async function measureFreeze(): Promise<string> {
  const times: number[] = []
  for (let seed = 1; seed <= FREEZES; seed++) {
    const { sim, rooms, follower } = await startRoom(seed)
    await timeOf(sim, follower(seed).claim('before'))
    sim.sleep(rooms.findLast((room) => room.ledger.voting && room !== follower(seed)) as Room, 60_000)
    times.push(await timeOf(sim, follower(seed).claim('after')))
  }
  const [median, worst] = [0.5, 1].map((share) => (quantile(times, share) / 1000).toFixed(2))
  return `median ${median} s, worst ${worst} s (${FREEZES} seeds)`
}

/** Ten minutes in which no link is worse than another. */
export async function measureLostVotes(link: LinkOptions, requestsPerS: number): Promise<string> {
  const counts: number[] = []
  for (let seed = 1; seed <= SEEDS / 2; seed++) {
    const { sim, rooms, follower } = await startRoom(seed, link)
    const { lost, look } = countLostVotes(rooms)
    for (let turn = 0; turn < 600 * requestsPerS; turn++) {
      follower(turn).transact('step')
      await watch(sim, 1000 / requestsPerS, look)
    }
    counts.push(...lost)
  }
  const total = counts.reduce((sum, count) => sum + count)
  return `${total} in ${SEEDS / 2} seeds, and at most ${Math.max(...counts)} by one node`
}

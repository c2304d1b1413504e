import { quantile, startRoom, timeOf } from './room.js'

const CLAIMS = 1000
const FAILOVERS = 50

/** `transactionsPerS` run beside the claims, which then also wait behind their lost packets. */
export async function measureClaims(transactionsPerS: number): Promise<string> {
  const { sim, follower } = await startRoom(1)
  if (transactionsPerS > 0) follower(0).onStep(() => follower(0).transact('step'), transactionsPerS)
  const times: number[] = []
  for (let turn = 0; turn < CLAIMS; turn++) {
    times.push(await timeOf(sim, follower(turn).claim(`item ${turn}`)))
    await sim.advance(200)
  }
  const [median, p90, p99] = [0.5, 0.9, 0.99].map((share) => quantile(times, share).toFixed(0))
  return `median ${median} ms, p90 ${p90} ms, p99 ${p99} ms (${CLAIMS} claims)`
}

/** From the arbiter's end until a claim made at that moment has settled. */
export async function measureFailover(end: 'leave' | 'crash'): Promise<string> {
  const times: number[] = []
  for (let seed = 1; seed <= FAILOVERS; seed++) {
    const { sim, rooms, follower } = await startRoom(seed)
    // The arbiter has just been heard, so its silence takes the longest to notice.
    await timeOf(sim, follower(seed).claim('before'))
    for (const arbiter of rooms.slice(0, 1)) {
      if (end === 'leave') arbiter.leave()
      else sim.crash(arbiter)
    }
    times.push(await timeOf(sim, follower(seed).claim('after')))
  }
  const [median, worst] = [0.5, 1].map((share) => (quantile(times, share) / 1000).toFixed(2))
  return `median ${median} s, worst ${worst} s (${FAILOVERS} seeds)`
}

import { quantile, startRoom, timeOf } from './room.js'

const FAILOVERS = 50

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

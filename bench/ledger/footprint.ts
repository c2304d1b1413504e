import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { NODES, startRoom } from './room.js'

const TRANSACTIONS = 100_000
const SAMPLE_EVERY = 20_000
const BURST = 100

export async function measureMemory(): Promise<string> {
  setFlagsFromString('--expose-gc')
  const collectGarbage: () => void = runInNewContext('gc')
  const { sim, rooms, follower } = await startRoom(1)
  const counts = rooms.map((room) => room.share('count', 0, (count) => count + 1))
  const megabytes: string[] = []

  for (let sent = 1; sent <= TRANSACTIONS; sent++) {
    follower(sent).transact('step', { sent })
    if (sent % BURST === 0) await sim.advance(100)
    if (sent % SAMPLE_EVERY !== 0) continue
    await sim.advance(10_000)
    collectGarbage()
    megabytes.push((process.memoryUsage().heapUsed / 1e6).toFixed(1))
  }
  const ran = Math.min(...counts.map(({ value }) => value))
  return `${megabytes.join(', ')} MB of heap for all ${NODES} nodes, every ${SAMPLE_EVERY} of ${ran} transactions`
}

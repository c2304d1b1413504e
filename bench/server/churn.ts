// The heap after each 600 joins and leaves. Run with node --expose-gc; the clients share the process.
import { setTimeout as sleep } from 'node:timers/promises'
import { startServer } from '../../signaling/index.js'
import { member } from '../../signaling/testing/client.js'

const ROUNDS = 8
const VISITS = 600

if (!globalThis.gc) throw new Error('run this with node --expose-gc --import tsx')
const server = await startServer({ port: 0, limits: { connectsPerAddressPerS: 10_000 } })
const rows: object[] = []
for (let round = 1; round <= ROUNDS; round++) {
  for (let visit = 0; visit < VISITS; visit++) {
    const node = await member(server.url, { room: `${round}/${visit}` })
    node.send({ type: 'leave' })
    await node.closed
  }
  // The last sockets finish closing.
  await sleep(500)
  globalThis.gc()
  rows.push({ visits: round * VISITS, 'heap MB': Number((process.memoryUsage().heapUsed / 1e6).toFixed(2)) })
}
await server.close()
console.table(rows)

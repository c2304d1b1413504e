// What one client can do to the signaling latency of another room, at the default limits.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { cleanUp } from '../../e2e/testing/cleanup.js'
import { joinMessage, member } from '../../signaling/testing/client.js'
import { eventFrame, RawClient, relayFrames } from '../../signaling/testing/raw.js'
import { launch, observe } from './measure.js'

const SECONDS = 15
const STEP_MS = 50

type Load = (port: number, running: () => boolean) => Promise<void>

/** Full packets, which the node addresses to itself. */
function relaying(packetsPerS: number): Load {
  return async (port, running) => {
    const client = await RawClient.open(port)
    const packet = relayFrames(await client.join(joinMessage()), new Uint8Array(1100))
    const step = Buffer.concat(Array((packetsPerS * STEP_MS) / 1000).fill(packet))
    for (let dueMs = performance.now(); running(); dueMs += STEP_MS) {
      client.tcp.write(step)
      await sleep(dueMs + STEP_MS - performance.now())
    }
    client.tcp.destroy()
  }
}

/** As fast as TCP takes it, coming back whenever it is cut off. */
function flooding(frameTo: (id: string) => Buffer): Load {
  return async (port, running) => {
    while (running()) {
      const client = await RawClient.open(port)
      const bytes = frameTo(await client.join(joinMessage()))
      const burst = Buffer.concat(Array(Math.ceil(100_000 / bytes.length)).fill(bytes))
      while (running() && !client.tcp.destroyed) {
        if (client.tcp.write(burst)) await sleep(0)
        else await Promise.race([once(client.tcp, 'drain').catch(() => {}), client.closed])
      }
      client.tcp.destroy()
    }
  }
}

const loads: Record<string, Load> = {
  nothing: async () => {},
  'relaying 60 packets a second to 31 peers': relaying(60 * 31),
  'flooding with packets': flooding((id) => relayFrames(id, new Uint8Array(1100))),
  'flooding with small messages': flooding(() => eventFrame({ type: 'alive' })),
  'flooding with large JSON': flooding(() => eventFrame(Array(12_000).fill({ a: [] }))),
}

const rows: Record<string, object> = {}
for (const [name, load] of Object.entries(loads)) {
  try {
    const server = await launch()
    const bystander = await member(server.url, { room: 'elsewhere' })
    let running = true
    const loading = load(server.port, () => running)
    rows[name] = await observe(server, bystander, SECONDS)
    running = false
    await loading
  } finally {
    await cleanUp()
  }
}
console.table(rows)

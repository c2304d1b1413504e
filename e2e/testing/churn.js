// Joins and leaves rooms many times, beside nodes that stay, and prints what the process held before and
// after. The server runs here too, so its leaks count.
import { existsSync, readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { joinRoom } from '../../dist/peer/node.js'
import { startServer } from '../../dist/signaling/index.js'

/** Overlapping visits provoke the races between JavaScript and the native threads. */
const AT_ONCE = 50
/** Enough for V8 to compile most of what a visit runs. */
const WARM_UP = 500
/** Longer than a closed connection lingers. */
const SETTLE_MS = 1000
/** Longer than a peer that said no goodbye is waited for. A leak outlasts them all. */
const MAX_LOOKS = 30
/** Long enough for three dials. */
const LINK_TIMEOUT_MS = 40_000
const position = { x: 0, y: 0, z: 0 }

const server = await startServer({ port: 0 })
const { url } = server
const hosts = await Promise.all(
  Array.from({ length: AT_ONCE }, (_, index) => joinRoom({ url, room: `${index}` })),
)
for (const host of hosts) host.spawn({ position })
let directLinks = 0
const departed = []

async function visit(host, room) {
  const guest = await joinRoom({ url, room })
  const entity = guest.spawn({ position })
  const isLinked = () => guest.peers.get(host.id)?.link === 'direct' && host.replicas.has(entity.id)
  const deadlineMs = performance.now() + LINK_TIMEOUT_MS
  while (!isLinked()) {
    const { link, linkReason } = guest.peers.get(host.id) ?? {}
    if (performance.now() > deadlineMs) throw new Error(`a visit is stuck at ${link}: ${linkReason}`)
    await sleep(50)
  }
  directLinks++
  departed.push(new WeakRef(guest), new WeakRef(host.peers.get(guest.id)))
  guest.leave()
}

async function churn(visits) {
  directLinks = 0
  await Promise.all(
    hosts.map(async (host, index) => {
      for (let done = 0; done < visits / AT_ONCE; done++) await visit(host, `${index}`)
    }),
  )
  // On a busy machine the last visits take a while to end, so wait until nothing changes.
  for (let looks = 1, last; ; looks++) {
    const held = await look()
    const counts = JSON.stringify({ ...held, heapBytes: 0 })
    if ((counts === last && held.uncollected === 0) || looks === MAX_LOOKS) return held
    last = counts
  }
}

async function look() {
  await sleep(SETTLE_MS)
  globalThis.gc()
  await sleep(0)
  globalThis.gc()
  return {
    handles: process.getActiveResourcesInfo().sort(),
    fileDescriptors: existsSync('/dev/fd') ? readdirSync('/dev/fd').length : 0,
    heapBytes: process.memoryUsage().heapUsed,
    uncollected: departed.filter((reference) => reference.deref()).length,
    peers: hosts.reduce((sum, host) => sum + host.peers.size, 0),
    replicas: hosts.reduce((sum, host) => sum + host.replicas.size, 0),
  }
}

const before = await churn(WARM_UP)
const after = await churn(Number(process.argv[2]))
for (const host of hosts) host.leave()
await server.close()
// No `process.exit`: a native callback that was never released shows only as a process that does not end.
process.stdout.write(JSON.stringify({ before, after, directLinks }))

// A large room for real, in a network of its own: one server, two Chromium tabs, and headless nodes for the rest.
// The kernel's count of its bytes stands beside the simulator's. The argument is the room's size.
import { setTimeout as sleep } from 'node:timers/promises'
import {
  cleanUp,
  createNetwork,
  launchChromium,
  openTab,
  startPageServer,
  startProgram,
  startServer,
  type TestWindow,
  until,
} from '../../e2e/testing/index.js'
import { whole } from '../page.js'
import { mean, measureCrowd } from './crowd.js'
import { cpuSeconds, loopbackBytes } from './processes.js'
import { SIGHT } from './walker.js'

declare const window: TestWindow

const COUNT = Number(process.argv[2] ?? 48)
const PATIENCE_MS = 200_000
const SETTLE_S = 20
const MEASURED_S = 15

async function runReal() {
  const network = await createNetwork()
  const [browser, site] = await Promise.all([
    launchChromium({ network, loopback: false }),
    startPageServer({ network, host: network.address }),
  ])
  const flags = ['--host', network.address, '--origin', new URL(site.url).origin, '--max-room-size', '256']
  const { url, child } = await startServer(flags, { network })
  const shares = [Math.floor(COUNT / 2) - 1, Math.ceil(COUNT / 2) - 1]
  const crowds = shares.map((share, seed) =>
    startProgram(process.execPath, ['--import', 'tsx', 'bench/mesh/walkers.ts', url, `${share}`, `${seed}`], {
      network,
    }),
  )
  await until('the walkers', () => crowds.every((crowd) => crowd.output().includes('walking')), PATIENCE_MS)
  const tabs = [await openTab(browser, site.url), await openTab(browser, site.url)]
  for (const tab of tabs) {
    await tab.evaluate(
      async (url, sight) => {
        const position = { x: 100, y: 0, z: 100 }
        window.room = await window.reckon.joinRoom({ url, visibility: { viewpoint: position, ...sight } })
        const entity = window.room.spawn({ position, preset: 'character' })
        window.room.onStep((_, timeMs) => {
          Object.assign(position, {
            x: 100 + 8 * Math.sin(timeMs / 2000),
            z: 100 + 8 * Math.cos(timeMs / 2000),
          })
          entity.move({ position })
        }, 20)
      },
      url,
      SIGHT,
    )
  }
  await sleep(SETTLE_S * 1000)

  const read = async () => [
    await network.udpBytes(),
    loopbackBytes(child.pid),
    cpuSeconds(child.pid),
    crowds.reduce((sum, crowd) => sum + cpuSeconds(crowd.child.pid), 0),
    performance.now() / 1000,
  ]
  const before = await read()
  await sleep(MEASURED_S * 1000)
  const changes = (await read()).map((value, index) => value - (before[index] ?? 0))
  const [udp = 0, all = 0, serverCores = 0, nodeCores = 0] = changes.map(
    (change) => change / (changes.at(-1) ?? 1),
  )
  for (const tab of tabs) {
    const [seen, direct] = await tab.evaluate(() => [
      [...window.room.replicas.values()].filter(({ frozen }) => !frozen).length,
      [...window.room.peers.values()].filter(({ link }) => link === 'direct').length,
    ])
    console.log(`A tab sees ${seen} of ${COUNT - 1} others, and has ${direct} direct links.`)
  }
  console.log(
    `The server takes ${serverCores.toFixed(2)} cores, and the headless nodes ${nodeCores.toFixed(2)}.`,
  )
  console.log(
    `Kernel: ${whole(udp / 1000)} kB/s between nodes, ${whole((all - udp) / 1000)} to and from the server.`,
  )
}

await runReal().finally(cleanUp)
const link = { delayMs: 2, jitterMs: 1 }
const { uploads, relayed } = await measureCrowd({
  count: COUNT,
  link,
  claimsPerS: 0,
  warmUpS: SETTLE_S,
  wireBytes: 'chromium',
})
const [direct, framed] = [COUNT * mean(uploads) - relayed.in, relayed.in + relayed.out]
console.log(
  `Simulator: ${whole(direct / 1000)} kB/s between nodes, ${whole(framed / 1000)} to and from the server.`,
)

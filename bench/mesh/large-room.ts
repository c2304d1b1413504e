// Large rooms in the simulator, and what a player pays beside a client of Colyseus. Arguments choose the parts.
import { short, table, whole } from '../page.js'
import { measureColyseus } from './colyseus.js'
import { createCrowd, mean, measureCrowd, median } from './crowd.js'
import { SIGHT, STEP_MS } from './walker.js'

const kB = (bytes: number): string => short(bytes / 1000)

async function figures(): Promise<void> {
  const rows = []
  // Else the small room's processor time would be mostly the compiler's.
  await measureCrowd({ count: 16, measuredS: 30 })
  for (const count of [16, 128]) {
    const room = await measureCrowd({ count, measuredS: count > 32 ? 6 : 30 })
    rows.push([
      `${count}`,
      `${room.connections}`,
      kB(median(room.uploads)),
      kB(Math.max(...room.uploads)),
      `${short(100 * mean(room.nearErrorsM))} cm, ${whole(median(room.nearDelaysMs))} ms`,
      `${short(100 * mean(room.farShares))}%, ${whole(median(room.farDelaysMs))} ms`,
      whole(median(room.claimsMs)),
      short(room.cpuMsPerS),
    ])
  }
  const head = [
    'Players',
    'Connections',
    'Upload, kB/s',
    'The busiest',
    'Within 15 m',
    'Further off',
    'A claim, ms',
  ]
  console.log(table([...head, 'Processor, ms a second'], rows))
}

async function cost(): Promise<void> {
  const rows = []
  for (const count of [2, 4, 8, 16, 32, 128]) {
    const measuredS = count > 32 ? 6 : 30
    const ours = await measureCrowd({ count, measuredS, claimsPerS: 0, wireBytes: 'chromium' })
    const inFull = { count, warmUpS: 5, measuredS: 10, claimsPerS: 0, fullDetailRadius: SIGHT.radius }
    const detailed = count > 32 ? undefined : await measureCrowd({ ...inFull, wireBytes: 'chromium' })
    const rival = await measureColyseus(count, 5)
    rows.push([
      `${count}`,
      kB(mean(ours.uploads) + mean(ours.downloads)),
      detailed ? kB(mean(detailed.uploads) + mean(detailed.downloads)) : '',
      kB(rival.upload + rival.download),
      ours.relayed.out > 0 ? kB(ours.relayed.out) : '0',
      kB(count * rival.download),
      `${whole(100 * rival.serverCores)}%`,
    ])
  }
  const head = [
    'Players',
    'A player, kB/s',
    'All in full detail',
    'With Colyseus',
    'The server sends, kB/s',
    'With Colyseus',
    'Its processor',
  ]
  console.log(table(head, rows))
}

async function scene(): Promise<void> {
  const { players, add, step } = createCrowd({})
  add(1)
  for (let index = 0; index < 2000; index++) {
    const position = { x: 4 * (index % 50), y: 0, z: index / 10 }
    void players[0]?.room.addObject(`crate ${index}`, { position, data: { hp: 100 } })
  }
  for (let ms = 0; ms < 3000; ms += STEP_MS) await step()
  add(127)
  let ms = 0
  for (; players.some(({ room }) => room.objects.size < 2000); ms += STEP_MS) await step()
  const most = Math.max(...players.map(({ room }) => room.stats().sentWireBytes))
  console.log(
    `127 join 2,000 objects in ${short(ms / 1000)} s, and no node sends over ${short(most / 1e6)} MB.`,
  )
}

async function rush(): Promise<void> {
  const { sim, players, add, step } = createCrowd({ link: 'bad' })
  add(6)
  const claimsMs: number[] = []
  for (let ms = -8000; ms < 12_000; ms += STEP_MS) {
    if (ms === 0) add(58)
    const startMs = sim.now
    if (ms >= 0 && ms < 8000 && ms % 200 === 0)
      void players[1 + ((ms / 200) % 5)]?.room.claim(`${ms}`).then(() => claimsMs.push(sim.now - startMs))
    await step()
  }
  const times = `${whole(median(claimsMs))} ms, and at worst ${whole(Math.max(...claimsMs))}`
  console.log(
    `As 58 join 6 on the bad link, ${claimsMs.length} of 40 claims settle, in a median of ${times}.`,
  )
}

const parts = { figures, cost, scene, rush }
const chosen = process.argv.slice(2)
for (const [name, run] of Object.entries(parts)) if (chosen.length === 0 || chosen.includes(name)) await run()

// npm run bench:latency   times each act from the call to the screen, beside a real Colyseus server. It takes two minutes.
import { quantile } from '../ledger/room.js'
import { timeColyseus } from './colyseus.js'
import { timeMesh } from './mesh.js'
import { PLAYERS, type Timings } from './scene.js'

const ONE_WAY_MS = 65
const REAL_S = 60
const VIRTUAL_S = 180
const ACTS = {
  mine: 'My transaction, on my screen',
  others: "On the others' screens",
  final: 'Final, and run on every node',
  message: 'A message',
  claim: "A claim's answer",
  ownership: 'A request for ownership',
  damage: "Damage, on the shooter's screen",
  character: 'How late a character is drawn',
}

// The rival first, so that it has the processor to itself.
const [server, halfway] = await Promise.all([
  timeColyseus(ONE_WAY_MS, REAL_S),
  timeColyseus(ONE_WAY_MS / 2, REAL_S),
])
const columns: Record<string, Timings> = {
  'reckon-mesh': await timeMesh(PLAYERS, 'typical', VIRTUAL_S),
  Colyseus: server,
  'Colyseus, halfway': halfway,
  '32 players': await timeMesh(32, 'typical', VIRTUAL_S / 4),
  '`clean` link': await timeMesh(PLAYERS, 'clean', VIRTUAL_S),
  '`bad` link': await timeMesh(PLAYERS, 'bad', VIRTUAL_S),
}

const cell = (times?: number[]): string =>
  times ? [0.5, 0.95].map((share) => Math.round(quantile(times, share))).join('; ') : ''
console.log(`| Median; p95, in ms | ${Object.keys(columns).join(' | ')} |`)
console.log(`|---|${'--:|'.repeat(Object.keys(columns).length)}`)
for (const [act, title] of Object.entries(ACTS))
  console.log(
    `| ${title} | ${Object.values(columns)
      .map((timings) => cell(timings.get(act)))
      .join(' | ')} |`,
  )

// Chromium behind a proxy that delays and drops, beside the simulator: first a bare data channel, then the library.
// Arguments: the seconds that a row runs for, and words that choose rows.
import { setTimeout as sleep } from 'node:timers/promises'
import type { JSHandle, Page } from 'puppeteer-core'
import type { Room } from 'reckon-mesh'
import {
  cleanUp,
  launchChromium,
  openTab,
  startPageServer,
  startServer,
  type TestWindow,
  until,
} from '../../e2e/testing/index.js'
import { type PathConditions, slowDown } from '../../e2e/testing/slow-path.js'
import { Agenda } from '../../sim/agenda.js'
import { createSimulation } from '../../sim/index.js'
import { resolveLink } from '../../sim/link-model.js'
import { Network } from '../../sim/network.js'
import { SctpSender } from '../../sim/sctp.js'
import { short, table, whole } from '../page.js'
import { type Arrivals, chatter, type Load, loadChannel, openChannel, swarm, transfer } from './flows.js'

declare const window: TestWindow

const SECONDS = Number(process.argv[2] ?? 60)
const WARM_UP_S = 5
const SEEDS = [1, 2, 3, 4, 5, 6]

interface Row extends PathConditions {
  name: string
  load: Load | ((a: Room, b: Room) => Arrivals)
  /** How many run at once in Chromium. One loses too few packets for a steady figure. */
  pairs: number
}

const STEADY = { packetBytes: 500, packetsPerS: 60, maxBufferedBytes: 16_384 }
const FLOOD = { packetBytes: 1100, packetsPerS: 1000, maxBufferedBytes: 16_384 }
const [TYPICAL, LOSSY, BAD] = [
  { delayMs: 65, loss: 0.01 },
  { delayMs: 65, loss: 0.05 },
  { delayMs: 150, loss: 0.05 },
]
const ROWS: Row[] = [
  ...[LOSSY, BAD].map((path) => ({ name: 'Bare: 30 kB/s', load: STEADY, pairs: 4, ...path })),
  ...[TYPICAL, BAD].map((path) => ({ name: 'Bare: all it takes', load: FLOOD, pairs: 4, ...path })),
  { name: 'Library: small messages', load: chatter, pairs: 4, delayMs: 0, loss: 0.03 },
  { name: 'Library: 1 MB messages', load: transfer, pairs: 4, ...TYPICAL },
  { name: 'Library: motion', load: swarm, pairs: 1, delayMs: 0, loss: 0 },
  { name: 'Library: motion', load: swarm, pairs: 4, ...BAD },
]

async function startPair(
  tab: Page,
  url: string,
  { load }: Row,
  room: string,
): Promise<() => Promise<JSHandle<Arrivals>>> {
  if (typeof load === 'object') {
    const channel = await tab.evaluateHandle(openChannel)
    return () => tab.evaluateHandle(loadChannel, channel, load)
  }
  const join = () => tab.evaluateHandle((options) => window.reckon.joinRoom(options), { url, room })
  const [a, b] = [await join(), await join()]
  await until('a direct link', () => b.evaluate(({ peers }) => [...peers.values()][0]?.link === 'direct'))
  return () => tab.evaluateHandle(load, a, b)
}

async function runReal(row: Row): Promise<Arrivals[]> {
  const [browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
  const tab = await openTab(browser, site.url)
  const conditions = { delayMs: row.delayMs, loss: 0 }
  await slowDown(tab, conditions)
  const names = Array.from({ length: row.pairs }, (_, index) => `pair ${index}`)
  const starts = await Promise.all(names.map((name) => startPair(tab, url, row, name)))
  conditions.loss = row.loss
  const handles = await Promise.all(starts.map((start) => start()))
  const read = () => Promise.all(handles.map((handle) => handle.jsonValue()))
  await sleep(WARM_UP_S * 1000)
  const before = await read()
  await sleep(SECONDS * 1000)
  return (await read()).map((after, index) => since(before[index], after))
}

function runSimulated({ load, delayMs, loss }: Row, seed: number): Arrivals {
  const { arrivals, run } =
    typeof load === 'object'
      ? simulateChannel(load, { delayMs, loss }, seed)
      : simulateRoom(load, { delayMs, loss }, seed)
  run(WARM_UP_S * 1000)
  const before = structuredClone(arrivals)
  run(SECONDS * 1000)
  return since(before, arrivals)
}

function simulateChannel(load: Load, link: PathConditions, seed: number) {
  const agenda = new Agenda()
  const network = new Network(agenda, seed, resolveLink(link))
  let onPacket: (packet: Uint8Array) => void
  const ends = network.ends(
    'a',
    'b',
    () => true,
    (packet) => onPacket(packet),
  )
  const sender = new SctpSender(agenda, network.route('a', 'b'), ends)
  const every = (ms: number, step: () => void): void => {
    step()
    agenda.after(ms, () => every(ms, step))
  }
  const arrivals = loadChannel(
    {
      now: () => agenda.now,
      every,
      send: (packet) => sender.send(packet),
      bufferedBytes: () => sender.bufferedBytes,
      onPacket: (listener) => {
        onPacket = listener
      },
    },
    load,
  )
  const run = (ms: number): void => {
    for (const untilMs = agenda.now + ms; agenda.runNext(untilMs); );
  }
  return { arrivals, run }
}

function simulateRoom(load: (a: Room, b: Room) => Arrivals, link: PathConditions, seed: number) {
  const sim = createSimulation({ seed, link })
  const [a, b] = [sim.join(), sim.join()]
  sim.run(3000)
  return { arrivals: load(a as never, b as never), run: (ms: number) => sim.run(ms) }
}

function since(before: Arrivals | undefined, after: Arrivals): Arrivals {
  return { agesMs: after.agesMs.slice(before?.agesMs.length), bytes: after.bytes - (before?.bytes ?? 0) }
}

function describe(runs: Arrivals[]): string[] {
  const agesMs = runs.flatMap((run) => run.agesMs).sort((a, b) => a - b)
  const ages = [0.5, 0.95, 0.99].map((share) => whole(agesMs[Math.floor(agesMs.length * share)] ?? 0))
  const bytesPerS = runs.reduce((sum, run) => sum + run.bytes, 0) / runs.length / SECONDS
  return [agesMs.length > 0 ? ages.join(' / ') : '', bytesPerS > 1000 ? short(bytesPerS / 1000) : '']
}

const lines: string[][] = []
for (const row of ROWS) {
  const title = `${row.name}; ${row.delayMs} ms, ${100 * row.loss}% loss`
  if (!new RegExp(process.argv[3] ?? '').test(title)) continue
  const real = await runReal(row).finally(cleanUp)
  lines.push([title, ...describe(real), ...describe(SEEDS.map((seed) => runSimulated(row, seed)))])
}
console.log(table(['', 'Chromium: age, ms', 'kB/s', 'Simulator: age, ms', 'kB/s'], lines))

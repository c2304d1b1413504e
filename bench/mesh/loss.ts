// Real WebRTC in Chromium, with the kernel dropping packets and counting bytes, beside the simulator.
import { setTimeout as sleep } from 'node:timers/promises'
import { createSimulation, type SimulationOptions } from 'reckon-mesh/sim'
import { cleanUp, type TestWindow, until } from '../../e2e/testing/index.js'
import { openLan } from '../../e2e/testing/lan.js'
import { playDuet } from './duet.js'

declare const window: TestWindow

const SECONDS = Number(process.argv[2] ?? 120)
const WARM_UP_MS = 3000
const THRESHOLD_M = 0.02
const SEEDS = [1, 2, 3, 4, 5]
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', signDisplay: 'exceptZero' })

interface Outcome {
  /** Sent by one node. */
  wireBytesPerS: number
  errorsM: number[]
}

/** As many pairs of nodes at once as the simulator has seeds, since one pair loses too few packets for a p99. */
async function runReal(loss: number): Promise<Outcome & { delayMs: number }> {
  const { network, url, open } = await openLan()
  // All nodes are in one tab, so that one clock tells where an entity truly is.
  const tab = await open({})
  await tab.evaluate(() => window.room.leave())
  const join = (room: string) =>
    tab.evaluateHandle((options) => window.reckon.joinRoom(options), { url, room, threshold: THRESHOLD_M })
  const pairs = []
  for (const seed of SEEDS) {
    const [first, second] = [await join(`${seed}`), await join(`${seed}`)]
    await until('a direct link', () =>
      second.evaluate((room) => [...room.peers.values()][0]?.link === 'direct'),
    )
    pairs.push({ second, errors: await tab.evaluateHandle(playDuet, first, second) })
  }
  await network.dropUdp(loss)
  await sleep(WARM_UP_MS)

  for (const { errors } of pairs) await errors.evaluate((errorsM) => void errorsM.splice(0))
  const startBytes = await network.udpBytes()
  await sleep(SECONDS * 1000)
  const wireBytesPerS = ((await network.udpBytes()) - startBytes) / SECONDS / 2 / pairs.length
  const errorsM = await Promise.all(pairs.map(({ errors }) => errors.jsonValue()))
  const rttsMs = await Promise.all(
    pairs.map(({ second }) => second.evaluate((room) => [...room.peers.values()][0]?.rttMs ?? 0)),
  )
  return { wireBytesPerS, errorsM: errorsM.flat(), delayMs: mean(rttsMs) / 2 }
}

function runSimulated(loss: number, delayMs: number, options: SimulationOptions): Outcome {
  const sim = createSimulation({ ...options, link: { delayMs, jitterMs: 0, loss: 0 } })
  const [a, b] = [sim.join({ threshold: THRESHOLD_M }), sim.join({ threshold: THRESHOLD_M })]
  const sentBytes = (): number => a.stats().sentWireBytes + b.stats().sentWireBytes
  sim.run(1000)
  const errorsM = playDuet(a, b)
  sim.setLink(a, b, { loss })
  sim.run(WARM_UP_MS)

  errorsM.length = 0
  const startBytes = sentBytes()
  sim.run(SECONDS * 1000)
  return { wireBytesPerS: (sentBytes() - startBytes) / SECONDS / 2, errorsM }
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

function p99(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)] ?? Number.NaN
}

function printRow(loss: number, source: string, outcome: Outcome, real?: Outcome): void {
  const cell = (digits: number, read: (outcome: Outcome) => number): string => {
    const value = read(outcome)
    const difference = real ? ` (${PERCENT.format(value / read(real) - 1)})` : ''
    return value.toFixed(digits) + difference
  }
  const bytes = cell(0, ({ wireBytesPerS }) => wireBytesPerS)
  const meanError = cell(2, ({ errorsM }) => 100 * mean(errorsM))
  const p99Error = cell(1, ({ errorsM }) => 100 * p99(errorsM))
  console.log(`| ${100 * loss}% | ${source} | ${bytes} | ${meanError} | ${p99Error} |`)
}

console.log('| Loss | | Wire bytes a second | Mean error, cm | p99 error, cm |\n|---|---|---|---|---|')
for (const loss of [0, 0.05]) {
  const real = await runReal(loss).finally(cleanUp)
  printRow(loss, 'Chromium', real)
  for (const wireBytes of ['chromium', 'estimate'] as const) {
    const simulated = SEEDS.map((seed) => runSimulated(loss, real.delayMs, { seed, wireBytes }))
    const pooled = {
      wireBytesPerS: mean(simulated.map(({ wireBytesPerS }) => wireBytesPerS)),
      errorsM: simulated.flatMap(({ errorsM }) => errorsM),
    }
    printRow(loss, `Simulator, \`${wireBytes}\``, pooled, real)
  }
}

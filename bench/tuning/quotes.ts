/** Sets the inspector's quotes against what the Arena then sends, in the simulator: `npx tsx bench/tuning/quotes.ts`. */
import { startNode } from '../../demo/node/node.js'
import { coreOf } from '../../peer/core-of.js'
import { Probe } from '../../peer/inspector/probe.js'
import { conditionsOf } from '../../peer/inspector/tuner/conditions.js'
import { Quotes } from '../../peer/inspector/tuner/quotes.js'
import { record } from '../../peer/record.js'
import { createSimulation, readTrace } from '../../sim/index.js'
import { createRandom } from '../../sim/random.js'

const RECORDED_S = [40, 120]
const THRESHOLDS_M = [0.02, 0.25, 1]
const SEEDS = 8
const MEASURED_S = 60

/** By how much each of two nodes' quotes is off, as a share of what it then sends. */
async function errorsOf(
  recordedS: number,
  webRtc: boolean,
  threshold: number,
  seed: number,
): Promise<number[]> {
  const sim = createSimulation({ seed, link: { delayMs: 2, webRtc }, wireBytes: 'chromium' })
  const random = createRandom(seed)
  const probes: Probe[] = []
  for (const name of ['Ada', 'Bo']) {
    const room = sim.join({ name, playerKey: name.padEnd(16, '.') })
    await Promise.all([room.reclaimed(), sim.advance(1000)])
    startNode(room, name, random)
    probes.push(new Probe(room, coreOf(room), true))
  }
  await sim.advance(6000)
  const recorders = probes.map((probe) => ({ probe, recorder: record(probe.room, { motion: true }) }))
  await sim.advance(recordedS * 1000)
  const quotes = recorders.map(({ probe, recorder }) => {
    recorder.stop()
    const trace = readTrace(JSON.stringify(recorder), 'arena.json')
    const chosen = { nodes: undefined, link: undefined, readOptions: {} }
    const point = new Quotes(trace, conditionsOf(probe, chosen, recorder.toJSON())).at(threshold)
    return { history: probe.history, quoted: point.wireBytesPerS }
  })
  probes[0]?.settings.setThreshold(threshold)
  await sim.advance((MEASURED_S + 2) * 1000)
  return quotes.map(
    ({ history, quoted }) => quoted / history.sentSince(history.latestS - MEASURED_S).bytesPerS - 1,
  )
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`
const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length

for (const recordedS of RECORDED_S) {
  const errors: number[] = []
  let seed = 0
  for (const webRtc of [true, false])
    for (const threshold of THRESHOLDS_M)
      for (let run = 0; run < SEEDS; run++)
        errors.push(...(await errorsOf(recordedS, webRtc, threshold, ++seed)))
  console.log({
    recordedS,
    bias: percent(mean(errors)),
    meanError: percent(mean(errors.map(Math.abs))),
    worst: percent(Math.max(...errors.map(Math.abs))),
    within20Percent: `${errors.filter((error) => Math.abs(error) <= 0.2).length} of ${errors.length}`,
  })
}

import { expect, test } from 'vitest'
import { drive, stage, weaving } from '../../../sim/scenarios/testing/stage.js'
import { readTrace } from '../../../sim/traces/read-trace.js'
import { tune } from '../../../sim/tuning/tune.js'
import { coreOf } from '../../core-of.js'
import { record } from '../../record.js'
import { Probe } from '../probe.js'
import { conditionsOf } from './conditions.js'
import { Quotes } from './quotes.js'

/** A car on each node, and about as much traffic again that no threshold changes. */
function game(webRtc) {
  const { sim, rooms } = stage(2, { link: { delayMs: 20, webRtc } })
  const [probe] = rooms.map((room) => new Probe(room, coreOf(room), true))
  for (const room of rooms) {
    drive(sim, room, weaving())
    room.onStep(() => room.send('x'.repeat(200)), 2)
  }
  sim.run(15_000)
  function sentAt(threshold) {
    probe.settings.setThreshold(threshold)
    const afterS = probe.history.latestS + 2
    sim.run(22_000)
    return probe.history.sentSince(afterS).bytesPerS
  }
  return { sim, probe, sentAt }
}

test.each([
  ['a new direct', true, 0],
  ['a proven direct', true, 120_000],
  ['a relayed', false, 0],
])(
  'a quote is what is then sent on %s link, from a recording or from its motion alone',
  (_, webRtc, ageMs) => {
    const { sim, probe, sentAt } = game(webRtc)
    sim.run(ageMs)
    expect([...probe.room.peers.values()][0].link).toBe(webRtc ? 'direct' : 'relayed')
    const recorder = record(probe.room, { motion: true })
    sentAt(0.5)
    recorder.stop()
    const trace = readTrace(JSON.stringify(recorder), 'session.json')
    expect(trace.anchor.settings.threshold).toBe(0.5)
    for (const threshold of [1, 0.02]) {
      const conditions = conditionsOf(probe, { readOptions: {} }, recorder.toJSON())
      const sent = sentAt(threshold)
      for (const each of [trace, { ...trace, anchor: undefined }]) {
        const quoted = new Quotes(each, conditions).at(threshold).wireBytesPerS
        expect(Math.abs(quoted / sent - 1)).toBeLessThan(0.2)
      }
    }
  },
)

test('a recording of a game’s first seconds is quoted for when its predictors have learnt', () => {
  const { sim, rooms } = stage(2, { link: { delayMs: 5 } })
  const [room] = rooms
  const [probe] = rooms.map((each) => new Probe(each, coreOf(each), false))
  const at = (t) => ({ x: 6 * Math.sin(1.3 * t) + Math.sin(4.1 * t), y: 0, z: 5 * Math.sin(2.3 * t) })
  for (let lead = 0; lead < 16; lead++) {
    const owner = rooms[lead % 2]
    const ball = owner.spawn({ position: at(lead + owner.localTime() / 1000) })
    owner.onStep((_, timeMs) => ball.move({ position: at(lead + timeMs / 1000) }))
  }
  const recorder = record(room, { motion: true })
  probe.settings.setThreshold(0.02)
  sim.run(10_000)
  recorder.stop()
  const trace = readTrace(JSON.stringify(recorder), 'session.json')
  const quotes = new Quotes(trace, conditionsOf(probe, { readOptions: {} }, recorder.toJSON()))
  sim.run(50_000)
  const sent = probe.history.sentSince(probe.history.latestS - 30).bytesPerS
  expect(trace.anchor.bytesPerS / sent).toBeGreaterThan(1.3)
  expect(Math.abs(quotes.at(0.02).wireBytesPerS / sent - 1)).toBeLessThan(0.2)
})

test('a tuned threshold keeps a node within its budget, with all that it sends besides motion', () => {
  const { probe, sentAt } = game(true)
  probe.settings.angleFollows = false
  const recorder = record(probe.room, { motion: true })
  sentAt(0.5)
  const trace = readTrace(JSON.stringify(recorder), 'session.json')
  const { threshold, otherBytesPerS } = tune(trace, { budgetBytesPerS: 2000, link: 'clean' })
  // Two messages a second, of 200 bytes and a packet each.
  expect(otherBytesPerS).toBeGreaterThan(500)
  expect(Math.abs(sentAt(threshold) / 2000 - 1)).toBeLessThan(0.2)
})

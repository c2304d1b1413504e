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
  return { probe, sentAt }
}

test.each([
  ['direct', true],
  ['relayed', false],
])('a quote is what is then sent on a %s link, from a recording or from its motion alone', (link, webRtc) => {
  const { probe, sentAt } = game(webRtc)
  expect([...probe.room.peers.values()][0].link).toBe(link)
  const recorder = record(probe.room, { motion: true })
  sentAt(0.5)
  const trace = readTrace(JSON.stringify(recorder), 'session.json')
  const conditions = conditionsOf(probe, { readOptions: {} })
  expect(trace.anchor.settings.threshold).toBe(0.5)
  const all = [trace, { ...trace, anchor: undefined }].map((each) => new Quotes(each, conditions))
  for (const threshold of [0.02, 1]) {
    const sent = sentAt(threshold)
    for (const quotes of all) {
      const ratio = quotes.at(threshold).wireBytesPerS / sent
      // At 1 m most PDUs find a message's packet to ride in, which a replay of motion alone cannot know.
      expect(ratio).toBeLessThan(threshold === 1 ? 1.35 : 1.2)
      expect(ratio).toBeGreaterThan(0.8)
    }
  }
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

import { expect, test } from 'vitest'
import { drive, stage, weaving } from '../../../sim/scenarios/testing/stage.js'
import { readTrace } from '../../../sim/traces/read-trace.js'
import { coreOf } from '../../core-of.js'
import { Probe } from '../probe.js'
import { recordTake } from '../take.js'
import { anchorOf } from './anchor.js'
import { conditionsOf } from './conditions.js'
import { Quotes } from './quotes.js'

/** Two cars, and about as much traffic again that no threshold changes. */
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

function quotesOf(probe, recording, recorded) {
  const conditions = conditionsOf(probe, { readOptions: {} }, recorded)
  return new Quotes(
    readTrace(JSON.stringify(recording), 'take'),
    conditions,
    recorded ?? conditions.besidesMotion,
  )
}

test.each([
  ['direct', true],
  ['relayed', false],
])(
  'a quote is what is then sent on a %s link, from a take, its saved file or its motion alone',
  (link, webRtc) => {
    const { probe, sentAt } = game(webRtc)
    expect([...probe.room.peers.values()][0].link).toBe(link)
    const taking = recordTake(probe.room)
    sentAt(0.5)
    taking.stop()
    const { recording, inForce } = taking.toTake()
    const anchors = [anchorOf(recording, inForce), anchorOf(recording), undefined]
    const all = anchors.map((anchor) => quotesOf(probe, recording, anchor))
    for (const threshold of [0.02, 1]) {
      const sent = sentAt(threshold)
      for (const quotes of all)
        expect(Math.abs(quotes.at(threshold).wireBytesPerS / sent - 1)).toBeLessThan(0.2)
    }
  },
)

test('the anchor is the longest stretch with peers at one threshold, less its first row', () => {
  const row = ([threshold, peerCount, sentWireBytes], index) => {
    const timeMs = 1000 * (index + 1)
    return {
      nodeId: 'a',
      timeMs,
      durationMs: 1000,
      threshold,
      peerCount,
      sentWireBytes,
      sentTelemetryBytes: 100,
    }
  }
  const alone = Array(6).fill([1, 0, 100])
  const rows = [...alone, [1, 2, 500], [1, 2, 500], [0.1, 2, 700], ...Array(3).fill([0.1, 2, 2100])].map(row)
  const recording = { nodeId: 'a', rows, motion: [{ kind: 'car', timesMs: [0] }] }
  expect(anchorOf(recording)).toEqual({ bytesPerS: 1000, sentUnder: { threshold: 0.1 }, spanS: [9, 12] })
  expect(anchorOf({ ...recording, rows: alone.map(row) })).toBeUndefined()
})

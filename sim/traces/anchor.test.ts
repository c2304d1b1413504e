import { expect, test } from 'vitest'
import { anchorOf } from './anchor.js'

const row = ([peerCount, sentWireBytes], index) => {
  const timeMs = 1000 * (index + 1)
  return { nodeId: 'a', timeMs, durationMs: 1000, peerCount, sentWireBytes, sentTelemetryBytes: 100 }
}
const ALONE = Array(6).fill([0, 100])
const rows = [...ALONE, [2, 500], [2, 500], [2, 700], ...Array(3).fill([2, 2100])].map(row)
const [LOOSE, TIGHT] = [1, 0.1].map((threshold) => ({ threshold, angleThreshold: 0.5 }))
const motion = [
  {
    timesMs: [0],
    settings: [
      { timeMs: 0, ...LOOSE },
      { timeMs: 9000, ...TIGHT },
    ],
  },
]

test('the anchor is the longest stretch with peers at one threshold, less its first row', () => {
  expect(anchorOf({ nodeId: 'a', rows, motion })).toEqual({
    bytesPerS: 1000,
    spreadBytesPerS: 0,
    settings: TIGHT,
    spanS: [9, 12],
  })
})

test('its spread is twice the standard error of its parts', () => {
  const bursty = [1100, ...Array(5).fill(900), ...Array(5).fill(1300)].map((bytes) => [1, bytes]).map(row)
  const steady = [{ timesMs: [0], settings: [{ timeMs: 0, ...LOOSE }] }]
  expect(anchorOf({ nodeId: 'a', rows: bursty, motion: steady })).toMatchObject({
    bytesPerS: 1000,
    spreadBytesPerS: 400,
  })
})

test('a recording has none if its node was alone, or if it does not say what was in force', () => {
  expect(anchorOf({ nodeId: 'a', rows: ALONE.map(row), motion })).toBeUndefined()
  expect(anchorOf({ nodeId: 'a', rows, motion: [{ timesMs: [0] }] })).toBeUndefined()
})

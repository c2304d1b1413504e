import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeBodyNews, encodeBodyNews, isLaunchable, outranks } from './body-news.js'
import { MalformedError } from './malformed.js'

const launch = {
  position: { x: 1.5, y: 0, z: -2 },
  velocity: { x: 20, y: 0.25, z: 0 },
  angularVelocity: { x: 0, y: -3, z: 0 },
  force: { x: 0, y: 0, z: 0 },
  orientation: { x: 0.5, y: 0.5, z: -0.5, w: 0.5 },
  stepS: 1 / 64,
}
const news = { entityId: 'bäll', touchMs: 5000.125, touchedBy: 'ada', timeMs: 9e9, isJump: true, launch }

test.each([news, { ...news, touchedBy: '', isJump: false, launch: undefined }])(
  'news arrives as it was sent',
  (sent) => {
    expect(decodeBodyNews(encodeBodyNews(sent))).toEqual(sent)
  },
)

test.each([
  { launch: { ...launch, velocity: { x: Number.NaN, y: 0, z: 0 } } },
  { launch: { ...launch, position: { x: 1e20, y: 0, z: 0 } } },
  { launch: { ...launch, orientation: { x: 0, y: 0, z: 0, w: 0 } } },
  { launch: { ...launch, stepS: 1e-6 } },
  { touchMs: 1e10 },
])('what would stall or crash an engine is refused: %j', (change) => {
  expect(() => decodeBodyNews(encodeBodyNews({ ...news, ...change }))).toThrow(MalformedError)
})

test('damaged bytes are refused, or read as a launch that an engine can take', () => {
  const bytes = encodeBodyNews(news)
  const damage = fc.property(fc.nat(bytes.length - 1), fc.nat(255), (index, value) => {
    try {
      const read = decodeBodyNews(bytes.with(index, value))
      return !read.launch || isLaunchable(read.launch)
    } catch (error) {
      return error instanceof MalformedError
    }
  })
  fc.assert(damage, { seed: 1, numRuns: 2000 })
})

test('the later touch outranks a later state, and a tie has one winner', () => {
  const touch = { ...news, touchMs: 6000, timeMs: 6000, touchedBy: 'bo' }
  expect([outranks(touch, news), outranks(news, touch)]).toEqual([true, false])
  const tie = { ...touch, touchedBy: 'cy', timeMs: 5999 }
  expect(outranks(tie, touch)).toBe(!outranks(touch, tie))
})

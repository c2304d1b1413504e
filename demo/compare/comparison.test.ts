import { expect, test } from 'vitest'
import { Comparison } from './comparison.js'

test('under the conditioner every lane gets the same PDUs, and draws them differently', async () => {
  const comparison = new Comparison()
  comparison.owner.configure({ threshold: 0.1, conditioner: { loss: 0.3, jitterMs: 50 } })
  const [first, ...others] = comparison.receivers
  for (let frame = 0; frame < 600; frame++) await comparison.advanceOneFrame()
  const sent = Object.values(first.owner.stats().sentPdus).reduce((sum, count) => sum + count)
  expect(first.pdus.points.length).toBeGreaterThan(10)
  expect(first.room.stats().receivedPdus).toBeLessThan(0.9 * sent)
  for (const { pdus, drawn } of others) {
    expect(pdus.points).toEqual(first.pdus.points)
    expect(drawn.points).not.toEqual(first.drawn.points)
  }
})

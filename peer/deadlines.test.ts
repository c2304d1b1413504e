import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Deadlines } from './deadlines.js'

test('deadlines come due as a plain map says that they should', () => {
  const change = fc.tuple(fc.nat(20), fc.oneof(fc.nat(100), fc.constant(Infinity)), fc.option(fc.nat(40)))
  const property = fc.property(fc.array(change, { size: 'large' }), (changes) => {
    const deadlines = new Deadlines<number>()
    const model = new Map<number, number>()
    for (const [item, atMs, nowMs] of changes) {
      deadlines.set(item, atMs)
      model.set(item, atMs)
      expect(deadlines.nextMs).toBe(Math.min(...model.values()))
      if (nowMs === null) continue
      const due = deadlines.takeDue(nowMs)
      expect(due.map((each) => model.get(each))).toEqual(
        [...model.values()].filter((ms) => ms <= nowMs).sort((a, b) => a - b),
      )
      for (const each of due) model.delete(each)
    }
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

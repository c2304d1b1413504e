import { expect, it } from 'vitest'
import { createRandom } from '../../sim/random.js'
import { allStamped, changedKeys, fieldKey, merge, releasedIn, restamp } from './stamps.js'

const NAMES = ['a', 'b', 'c', '__proto__']

it('gives the last write to each field, whichever releases each owner had and in whatever order they come', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = createRandom(`stamps:${seed}`)
    const shuffled = (all) =>
      all
        .map((item) => [random(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item)
    const nothing = { writes: { fields: {} }, stamps: allStamped(0) }
    const releases = []
    const expected = new Map()
    for (let epoch = 0; epoch < 6; epoch++) {
      const start = shuffled(releases.filter(() => random() < 0.5)).reduce(merge, nothing)
      const fields = new Map(Object.entries(start.writes.fields))
      for (const name of NAMES.filter(() => random() < 0.3)) {
        const isDeleted = fields.has(name) && random() < 0.3
        for (const map of [fields, expected]) isDeleted ? map.delete(name) : map.set(name, epoch)
      }
      const writes = { fields: Object.fromEntries(fields) }
      const stamps = restamp(start.stamps, changedKeys(start.writes, writes), releasedIn(epoch))
      releases.push({ writes, stamps })
    }
    const { writes } = shuffled([...releases, ...releases]).reduce(merge, nothing)
    expect(new Map(Object.entries(writes.fields)), `seed ${seed}`).toEqual(expected)
  }
})

it('gives all keys the highest stamp, rather than list more than a message may hold', () => {
  const keys = Array.from({ length: 1000 }, (_, index) => fieldKey(`field ${index}`))
  expect(restamp(allStamped(2), keys, 8)).toEqual(allStamped(8))
})

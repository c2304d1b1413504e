import { expect, it } from 'vitest'
import { MAX_STAMPED_KEYS } from '../../protocol/entity-state.js'
import { createRandom } from '../../sim/random.js'
import { allStamped, asLastWord, mergeStates, withWritten } from './stamps.js'

const NAMES = ['a', 'b', 'c', '__proto__']
const place = { atMs: 0, position: { x: 0, y: 0, z: 0 } }

it('gives the last write to each field, whichever releases each owner had and in whatever order they come', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = createRandom(`stamps:${seed}`)
    const shuffled = (all) =>
      all
        .map((item) => [random(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item)
    const nothing = { id: 'a.0', place, fields: {}, stamps: allStamped(0) }
    const mergeAll = (states) => shuffled(states).reduce((all, state) => mergeStates(all, state), nothing)
    const releases = []
    const expected = new Map()
    for (let epoch = 0; epoch < 6; epoch++) {
      const start = mergeAll(releases.filter(() => random() < 0.5))
      const fields = new Map(Object.entries(start.fields))
      const names = NAMES.filter(() => random() < 0.3)
      for (const name of names) {
        const isDeleted = fields.has(name) && random() < 0.3
        for (const map of [fields, expected]) isDeleted ? map.delete(name) : map.set(name, epoch)
      }
      const stamps = withWritten(
        start.stamps,
        names.map((name) => `f${name}`),
        epoch,
      )
      releases.push(asLastWord({ ...start, fields: Object.fromEntries(fields), stamps }, epoch))
    }
    const { fields } = mergeAll([...releases, ...releases])
    expect(new Map(Object.entries(fields)), `seed ${seed}`).toEqual(expected)
  }
})

it('gives all keys the highest stamp, rather than list more than a message may hold', () => {
  const keys = Array.from({ length: MAX_STAMPED_KEYS + 1 }, (_, index) => `ffield ${index}`)
  expect(withWritten(allStamped(2), keys, 8)).toEqual(allStamped(8))
})

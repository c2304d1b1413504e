import fc from 'fast-check'
import { expect, test } from 'vitest'
import { draftOf } from './draft.js'
import { seal, summaryOf } from './sealed.js'

const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)))
const edit = fc.record({ path: fc.array(fc.nat(5), { maxLength: 3 }), how: fc.nat(6), value: json })

/** Changes a tree in place, in one of the ways that a reducer might. */
function change(root, { path, how, value }) {
  let part = root
  for (const step of path) {
    const below = Object.values(part).filter((each) => each && typeof each === 'object')
    part = below[step % below.length] ?? part
  }
  const copy = structuredClone(value)
  const [first] = Object.keys(part)
  if (Array.isArray(part)) {
    const ways = [
      () => part.push(copy),
      () => part.shift(),
      () => part.reverse(),
      () => part.splice(1, 1, copy, 0),
      () => part.sort((a, b) => JSON.stringify(a).length - JSON.stringify(b).length),
      () => Object.assign(part, { length: 0 }),
      () => part.unshift(copy),
    ]
    ways[how]()
  } else if (how < 2 && first !== undefined) delete part[first]
  else if (how < 4 && first !== undefined && first !== '__proto__' && first !== 'moved') {
    part.moved = part[first]
    delete part[first]
  } else part[`key${how}`] = copy
}

test('changes to a draft give what they give to a copy, with its size and checksum, and leave the state alone', () => {
  fc.assert(
    fc.property(json, json, fc.array(fc.array(edit, { maxLength: 3 }), { maxLength: 5 }), (a, b, turns) => {
      const plain = { a, list: [b, { c: 1 }, []] }
      let state = seal(plain, undefined, 'state')
      for (const edits of turns) {
        const [before, text] = [state, JSON.stringify(state)]
        const draft = draftOf(state)
        for (const each of edits) for (const tree of [draft, plain]) change(tree, each)
        state = seal(draft, state, 'state')
        expect(JSON.stringify(before)).toBe(text)
        expect(JSON.stringify(state)).toBe(JSON.stringify(plain))
        expect(summaryOf(state)).toEqual(summaryOf(seal(plain, undefined, 'state')))
        expect(summaryOf(state).bytes).toBe(Buffer.byteLength(JSON.stringify(plain)))
      }
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('a new state shares with the old one whatever was only read', () => {
  const state = seal({ bags: [{ coins: 1 }, { coins: 2 }], map: { size: 3 } }, undefined, 'state')
  const draft = draftOf(state)
  draft.bags.find(({ coins }) => coins === 2).coins += draft.map.size
  const next = seal({ ...draft }, state, 'state')
  expect(next).toEqual({ bags: [{ coins: 1 }, { coins: 5 }], map: { size: 3 } })
  expect(next.map).toBe(state.map)
  expect(next.bags[0]).toBe(state.bags[0])
  expect(Object.isFrozen(next.bags[1])).toBe(true)
})

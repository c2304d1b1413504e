import { expect, it } from 'vitest'
import { MalformedError } from '../../../protocol/malformed.js'
import { GoodbyeParts, splitGoodbye } from './goodbye-parts.js'

const BYTES = Uint8Array.from({ length: 150_000 }, (_, index) => index % 251)
const partsFrom = (from) => [...splitGoodbye('b', BYTES, 0)].map((part) => ({ ...part, from }))

it('a goodbye is whole again', () => {
  const parts = new GoodbyeParts()
  expect(partsFrom('a').map((part) => parts.add(part))).toEqual([undefined, undefined, BYTES])
})

it('a part that follows a lost one, or comes from another node, is refused', () => {
  const parts = new GoodbyeParts()
  parts.add(partsFrom('a')[0])
  expect(() => parts.add(partsFrom('a')[2])).toThrow(MalformedError)
  expect(() => parts.add(partsFrom('c')[1])).toThrow(MalformedError)
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compress, expand } from './compress.js'
import { MalformedError } from './malformed.js'

test('what is compressed expands to what it was', () => {
  const runs = fc.array(fc.tuple(fc.uint8Array({ maxLength: 20 }), fc.nat(30)), {
    maxLength: 20,
    size: 'max',
  })
  fc.assert(
    fc.property(runs, (parts) => {
      const bytes = Uint8Array.from(
        parts.flatMap(([run, times]) =>
          Array(times)
            .fill([...run])
            .flat(),
        ),
      )
      expect([...expand(compress(bytes))]).toEqual([...bytes])
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('a table of claims shrinks to under a tenth', () => {
  const claims = Array.from({ length: 2000 }, (_, index) => [
    `coin-${index}`,
    { holder: 'wv1zi10hdjfp', releaseOnLeave: false },
  ])
  const bytes = new TextEncoder().encode(JSON.stringify(claims))
  expect(compress(bytes).length).toBeLessThan(bytes.length / 10)
})

test('one short announcement of a new owner shrinks by half', () => {
  const taken = { id: 'wv1zi10hdjfp.12', epoch: 6098, stamps: { fields: [0.5, 0], motion: [0.5, 0] } }
  const bytes = new TextEncoder().encode(JSON.stringify({ taken, entering: true }))
  expect(compress(bytes).length).toBeLessThan(bytes.length / 2)
})

test('noise grows by one byte, and nothing expands past the limit given', () => {
  const [noise] = fc.sample(fc.uint8Array({ minLength: 500, maxLength: 500 }), { seed: 1, unbiased: true })
  expect(compress(noise).length).toBe(501)
  expect(() => expand(compress(new Uint8Array(1001)), 1000)).toThrow(MalformedError)
})

test('damaged bytes expand, or are refused as malformed', () => {
  const good = compress(new TextEncoder().encode('a rose is a rose, '.repeat(40)))
  let refused = 0
  for (let bit = 0; bit < good.length * 8; bit++) {
    const damaged = good.map((byte, index) => (index === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte))
    try {
      expand(damaged)
    } catch (error) {
      expect(error).toBeInstanceOf(MalformedError)
      refused++
    }
  }
  expect(refused).toBeGreaterThan(0)
})

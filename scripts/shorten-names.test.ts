import { expect, test } from 'vitest'
import { shorten, shortNamesFor } from './shorten-names.js'

const core = (code: string) => ({ path: 'peer/mesh/a.ts', code })
const renamed = (...sources) => [...shortNamesFor(sources, ['push']).keys()]

test('a name that only the core uses is shortened', () => {
  expect(renamed(core('queue.waiting.push(1)'))).toEqual(['waiting'])
})

test.each([
  ['is public', { path: 'peer/api/room.ts', code: 'interface Room { waiting: number }' }],
  [
    'is read by a part that is bundled by itself',
    { path: 'peer/inspector/a.ts', code: 'const { waiting } = core' },
  ],
  ['is on the wire', { path: 'protocol/a.ts', code: 'const message = { waiting: 1 }' }],
  ['is in a schema', core("import * as z from 'zod/mini'; z.object({ waiting: z.int() })")],
  ['is also a string', core("const has = 'waiting' in queue")],
  ['is also a type of string', core("type Key = 'waiting'")],
  ['is also an export', core('export const waiting = 1')],
])('a name stays if it %s', (_, source) => {
  expect(renamed(core('queue.waiting'), source)).toEqual([])
})

test('a short name is none that is in use', () => {
  expect([...shortNamesFor([core('point.e + point.waiting')], ['t']).values()]).toEqual(['n'])
})

test('a shortened module does what it did, and keeps its comments', () => {
  const code = `class Queue {
      waiting; limit; unset
      // Höchstens — so viele.
      constructor(limit) { this.waiting = []; this.limit = limit }
      offer({ item, times = 2 }) { while (times-- && this.waiting.length < this.limit) this.waiting.push(item) }
    }
    const queue = new Queue(3), item = 7
    queue.offer({ item }); queue?.offer({ item: 8, times: 5 })
    Object.values(queue)`
  const short = shorten(code, shortNamesFor([core(code)], ['push', 'length', 'values', 'constructor']))
  expect(short).not.toMatch(/waiting|offer|unset/)
  expect(short).toContain('// Höchstens — so viele.')
  // biome-ignore lint/security/noGlobalEval: the code is the test's own
  expect(eval(short)).toEqual([undefined, [7, 7, 8], 3])
})

import { expect, test } from 'vitest'
import { shortenMembers } from './shorten-members.js'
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
  expect(shortNamesFor([core('point.ee + point.waiting')], ['et']).get('waiting')).toBe('en')
  expect(shortNamesFor([core('class One { e; waiting }')], []).get('waiting')).toBe('t')
  expect(members('class One { a = 1; private size = 2 }')).toBe('class One { a = 1; b = 2 }')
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

const members = (source: string) => shortenMembers(source.replaceAll('private ', ''), source, ['a', 'b'])

test('private members get letters, in their order, and each class the same ones', () => {
  const source = `class One { private few = 1; private many = 2; open() { const { many } = this; return { few: this.few + this.many + many } } }
    export class Two { private run() { return () => this.run } }`
  expect(
    members(source),
  ).toBe(`class One { a = 1; b = 2; open() { const { b: many } = this; return { few: this.a + this.b + many } } }
    export class Two { a /* private */() { return () => this.a } }`)
})

test.each([
  [
    'is read from another instance',
    'class One { private size = 1; equals(other) { return other.size === this.size } }',
  ],
  [
    'is taken out of another instance',
    'class One { private size = 1; equals({ size }) { return size === this.size } }',
  ],
  ['is in a subclass', 'class One extends Base { private size = 1 }'],
  [
    'shares `this` with an object',
    'class One { private size = 1; make() { return { size: 2, read() { return this.size } } } }',
  ],
])('a private member keeps its name if it %s', (_, source) => {
  expect(members(source)).toBe(source.replace('private ', ''))
})

test('members of different classes share a letter, and those of one class never do', () => {
  const code =
    'class One { first() {} second() {} } class Two { third() {} second() {} } class Three { fourth() {} }'
  const names = shortNamesFor([core(code)], [])
  expect(Object.fromEntries(names)).toEqual({ second: 'e', first: 't', third: 't', fourth: 'e' })
})

test.each([
  ['is optional in an interface', 'interface Service { first?(): void }'],
  ['is also in a literal', 'const plain = { first: 1 }'],
  ['is also in a subclass', 'class Two extends Base { first() {} }'],
])('a member has a name of its own if it %s', (_, other) => {
  expect(shortNamesFor([core(`class One { first() {} } ${other}`)], []).get('first')).toHaveLength(2)
})

test('a private member takes no letter that another member of its class is to get', () => {
  const source = 'class One { private size = 1; open() {} }'
  const names = new Map([['open', 'a']])
  expect(shortenMembers(source.replace('private ', ''), source, ['a', 'b'], names)).toBe(
    'class One { b = 1; open() {} }',
  )
})

import { expect, test } from 'vitest'
import { inlineMethods } from './inline-methods.js'
import { PRIVATE_MARK } from './shorten-members.js'

const marked = (code: string) => code.replaceAll('§', PRIVATE_MARK)

test('a private method with one caller moves there, with those that it calls, and does what it did', () => {
  const code = inlineMethods(
    marked(`class Sum {
      base = 1
      outer§({ by }, more = this.fallback()) { return this.inner(by) + more }
      run(by) { return [this.outer({ by: by * 2 }), by] }
      inner§(by) { return this.base + by }
      fallback§() { return 100 }
    }
    new Sum().run(5)`),
  )
  expect(code).not.toMatch(/outer|inner|fallback/)
  // biome-ignore lint/security/noGlobalEval: the code is the test's own
  expect(eval(code)).toEqual([111, 5])
})

test.each([
  ['is public', 'class One { run() { this.step() } step() {} other§() {} }'],
  ['has two callers', 'class One { run() { this.step(); this.step() } step§() {} }'],
  ['is handed on', 'class One { run() { return this.step.bind(this) } step§() {} }'],
  ['is taken out', 'class One { run() { const { step } = this; this.step() } step§() {} }'],
  ['is a generator', 'class One { run() { this.step() } *step§() {} }'],
  [
    'uses a name that its caller hides',
    'const size = 1; class One { run(size) { this.step() } step§() { return size } }',
  ],
])('a method stays if it %s', (_, code) => {
  expect(inlineMethods(marked(code))).toBe(marked(code))
})

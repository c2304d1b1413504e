import { expect, test } from 'vitest'
import { toArrows } from './to-arrows.js'

test('functions become arrows, and are there by the time that loading calls them', () => {
  const code = toArrows(`var later = () => last();
    var four = sum(...pair());
    function sum(a, b) { return same(a) + b }
    function pair() { return [2, 2] }
    function same(a) { return a }
    function last() { return four }
    later()`)
  expect(code).not.toContain('function')
  // biome-ignore lint/security/noGlobalEval: the code is the test's own
  expect(eval(code)).toBe(4)
})

test.each([
  'function size() { return this.length }',
  'function count() { return arguments.length }',
  'function* each() { yield 1 }',
  'function Empty() {} new Empty()',
])('%s stays', (code) => {
  expect(toArrows(code)).toBe(code)
})

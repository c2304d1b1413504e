import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { applyRules, methods } from './trim.js'
import { NEEDS_ALL_OF_ZOD } from './zod.js'

const trimmed = (code: string, rules) => applyRules(code, 'a/index.js', { files: /^a/, ...rules })

test('a known expression is replaced where it is read, and nowhere else', () => {
  const code = 'let fast = 1; fast = other.fast; run({ fast }, fast, (fast) => 0, isFast)'
  expect(trimmed(code, { known: [[/fast/, 'a || b']] })).toBe(
    'let fast = 1; fast = other.fast; run({ fast }, (a || b), (fast) => 0, isFast)',
  )
})

test('dead statements, methods and properties go', () => {
  const code =
    'class A { send(data) { log(data); return { note: 1, data } } sendAll() { if (x) log(x) } get size() {} }'
  expect(trimmed(code, { dead: [/log\(/, /note:/, ...methods('size send_')] })).toBe(
    'class A { send(data) { ; return {  data } } sendAll() { if (x) ; } ; }',
  )
})

test('a function is replaced, and its calls are not', () => {
  const code = 'export function size(list) { return list.length } size([])'
  expect(trimmed(code, { functions: { size: '() { return 0 }' } })).toBe(
    'export function size() { return 0 } size([])',
  )
})

test('an internal property is renamed, and a variable of its name is not', () => {
  expect(trimmed('const { queue } = a; b.queue = { queue, [queue]: 1 }', { internal: 'other queue' })).toBe(
    'const { _1: queue } = a; b._1 = { _1: queue, [queue]: 1 }',
  )
})

test('no schema of the browser’s needs a part of zod that is removed', () => {
  const needy = ['protocol', 'peer', 'sim', 'dis']
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`))
    .filter((path) => /(?<!\.test)\.ts$/.test(path) && NEEDS_ALL_OF_ZOD.test(readFileSync(path, 'utf8')))
  expect(needy).toEqual([])
})

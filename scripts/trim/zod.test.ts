import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import fc from 'fast-check'
import { build } from 'vite'
import { expect, onTestFinished, test } from 'vitest'
import { trim } from './trim.js'
import { ZOD } from './zod.js'

const FILES = readdirSync('protocol')
  .map((name) => resolve('protocol', name))
  .filter((path) => /(?<!\.test)\.ts$/.test(path) && readFileSync(path, 'utf8').includes("'zod/mini'"))
const odd = fc.constantFrom(undefined, null, -1, 0.5, 2 ** 60, NaN, '', 'é😀'.repeat(40), true, [], {})

/** Values that fit a schema, but for an odd one here and there. */
function valuesOf({ def }) {
  const fitting = {
    object: () =>
      fc.record(Object.fromEntries(Object.entries(def.shape).map(([key, each]) => [key, valuesOf(each)]))),
    array: () => fc.array(valuesOf(def.element), { maxLength: 2 }),
    tuple: () => fc.tuple(...def.items.map(valuesOf)),
    record: () => fc.dictionary(fc.constantFrom('a', '7', '__proto__'), valuesOf(def.valueType)),
    union: () => fc.oneof(...def.options.map(valuesOf)),
    optional: () => fc.option(valuesOf(def.innerType), { nil: undefined }),
    nullable: () => fc.option(valuesOf(def.innerType)),
    literal: () => fc.constantFrom(...def.values),
    enum: () => fc.constantFrom(...Object.values(def.entries)),
    string: () => fc.constantFrom('a1', 'b'.repeat(16)),
    number: () => fc.constantFrom(1, 2),
    boolean: () => fc.boolean(),
  }[def.type]
  return fc.oneof({ weight: 30, arbitrary: fitting?.() ?? fc.constantFrom({}, 'a', new Uint8Array(1)) }, odd)
}

const outcome = ({ data, error }) =>
  error?.issues.map(({ code, path, expected }) => ({ code, path, expected })) ?? { data }

test('the browser’s zod gives what the whole of zod gives, for every schema of the protocol', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'zod-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const entry = join(folder, 'entry.js')
  writeFileSync(entry, FILES.map((path, at) => `export * as m${at} from ${JSON.stringify(path)}`).join('\n'))
  await build({
    configFile: false,
    logLevel: 'error',
    plugins: [trim(ZOD)],
    build: { lib: { entry, formats: ['es'], fileName: () => 'built.mjs' }, outDir: folder, minify: false },
  })
  const built = await import(pathToFileURL(join(folder, 'built.mjs')).href)
  const accepted = []
  for (const [at, path] of FILES.entries())
    for (const [name, whole] of Object.entries(await import(path)))
      for (const value of whole?.safeParse ? fc.sample(valuesOf(whole), { numRuns: 150, seed: 1 }) : []) {
        const expected = whole.safeParse(value)
        expect(outcome(built[`m${at}`][name].safeParse(value)), name).toEqual(outcome(expected))
        accepted.push(expected.success)
      }
  expect(accepted.filter(Boolean).length).toBeGreaterThan(1000)
  expect(accepted.filter((each) => !each).length).toBeGreaterThan(1000)
}, 60_000)

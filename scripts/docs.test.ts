import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from './run.js'

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8')
const prose = (page: string) => read(page).replace(/^```[\s\S]*?^```/gm, '')

function filesIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path))
}

/** As GitHub makes them from headings. */
function anchorsOf(page: string): string[] {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

test('every link in the docs leads to a file, and to a heading in it', () => {
  const broken = ['README.md', 'examples/README.md', ...filesIn('docs', /\.md$/)].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const target = path === '' ? page : join(dirname(page), path)
        return !existsSync(join(ROOT, target)) || (anchor !== '' && !anchorsOf(target).includes(anchor))
      })
      .map(([link]) => `${page}: ${link}`),
  )
  expect(broken).toEqual([])
})

test('every message that the troubleshooting page quotes is in the code', () => {
  const code = ['peer', 'signaling']
    .flatMap((folder) => filesIn(folder, /(?<!\.test)\.ts$/))
    .map(read)
    .join('\n')
  const pieces = [...read('docs/troubleshooting.md').matchAll(/"([^"]+)"/g)].flatMap(([, quote]) =>
    quote.split(' … '),
  )
  expect(pieces.length).toBeGreaterThan(20)
  expect(pieces.filter((piece) => !code.includes(piece))).toEqual([])
})

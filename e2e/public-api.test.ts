import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, it } from 'vitest'
import { LISTING, listApi } from '../scripts/api.js'
import { ROOT } from '../scripts/run.js'
import { temporaryFolder } from './testing/index.js'

describe('the public API', () => {
  let listing: string
  beforeAll(() => {
    listing = listApi()
  })

  it('is as listed in docs/api.md; after a deliberate change, run `npm run api`', () => {
    expect(listing).toBe(readFileSync(LISTING, 'utf8'))
  })

  it('has a doc comment on every export, and no `any`', () => {
    expect(listing.match(/\(undocumented\)\n.*/g) ?? []).toEqual([])
    expect(listing.match(/.*\bany\b.*/g) ?? []).toEqual([])
  })
})

describe('the code in the docs', () => {
  it('type-checks against the built package', () => {
    const folder = temporaryFolder()
    mkdirSync(join(folder, 'node_modules'))
    symlinkSync(ROOT, join(folder, 'node_modules/reckon-mesh'), 'junction')
    for (const name of readdirSync(join(ROOT, 'node_modules'))) {
      if (!name.startsWith('.'))
        symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), 'junction')
    }

    const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
      (page) => page.endsWith('.md'),
    )
    const blocks = pages.flatMap((page) => {
      const text = readFileSync(join(ROOT, page), 'utf8')
      return [...text.matchAll(/^```(?:ts|js)(x?)\n([\s\S]*?)^```/gm)].map((match) => {
        const line = text.slice(0, match.index).split('\n').length
        return { file: `${page.replace('/', '-')}-line-${line}.ts${match[1]}`, code: match[2] }
      })
    })
    for (const { file, code } of blocks) writeFileSync(join(folder, file), code)
    const compilerOptions = {
      strict: true,
      noEmit: true,
      module: 'NodeNext',
      moduleDetection: 'force',
      target: 'ES2022',
      jsx: 'react-jsx',
      types: ['node'],
      skipLibCheck: true,
    }
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
    writeFileSync(join(folder, 'package.json'), '{"type": "module"}')

    const tsc = spawnSync(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], {
      cwd: folder,
      encoding: 'utf8',
    })
    expect(blocks.length).toBeGreaterThan(10)
    expect([tsc.stdout, tsc.status]).toEqual(['', 0])
  })
})

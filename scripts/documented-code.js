import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './run.js'

const TUTORIAL = 'docs/tutorial.md'

/** The files of the tutorial's project. A block's first line names its file, and blocks of one file are joined. */
export function tutorialFiles() {
  const text = readFileSync(join(ROOT, TUTORIAL), 'utf8')
  const files = {}
  for (const [, code] of text.matchAll(/^```(?:ts|html)\n([\s\S]*?)^```/gm)) {
    const name = code.match(/^(?:\/\/|<!--) ([\w.]+\.(?:ts|html))\b/)?.[1]
    if (!name) throw new Error(`a block of ${TUTORIAL} does not start with its file's name:\n${code}`)
    files[name] = (files[name] ?? '') + code
  }
  return files
}

/** Each block of TypeScript or JavaScript in the README and the docs, by a file name that says where it is. */
export function documentedCode() {
  const docs = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)
  const pages = ['README.md', ...docs].filter((page) => page.endsWith('.md') && page !== TUTORIAL)
  const blocks = pages.flatMap((page) => {
    const text = readFileSync(join(ROOT, page), 'utf8')
    return [...text.matchAll(/^```(?:ts|js)(x?)\n([\s\S]*?)^```/gm)].map((match) => {
      const line = text.slice(0, match.index).split('\n').length
      return [`${page.replace('/', '-')}-line-${line}.ts${match[1]}`, match[2]]
    })
  })
  const tutorial = Object.entries(tutorialFiles())
    .filter(([name]) => name.endsWith('.ts'))
    .map(([name, code]) => [`docs-tutorial.md-${name}`, code])
  return Object.fromEntries([...blocks, ...tutorial])
}

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './run.js'

/** Each block of TypeScript or JavaScript in the README and the docs, by a file name that says where it is. */
export function documentedCode() {
  const docs = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)
  const pages = ['README.md', ...docs].filter((page) => page.endsWith('.md'))
  const blocks = pages.flatMap((page) => {
    const text = readFileSync(join(ROOT, page), 'utf8')
    return [...text.matchAll(/^```(?:ts|js)(x?)\n([\s\S]*?)^```/gm)].map((match) => {
      const line = text.slice(0, match.index).split('\n').length
      return [`${page.replace('/', '-')}-line-${line}.ts${match[1]}`, match[2]]
    })
  })
  return Object.fromEntries(blocks)
}

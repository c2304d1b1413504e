// Writes benchmarks' tables into docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs'

export const DOCS = new URL('../docs/', import.meta.url)
const PAGE = new URL('performance.md', DOCS)

export const whole = (value: number): string => Math.round(value).toLocaleString('en-US')
export const short = (value: number): string => (value >= 10 ? whole(value) : value.toPrecision(2))

export function table(head: string[], rows: string[][]): string {
  const rule = head.map((_, index) => (index === 0 ? '---' : '--:'))
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** Prints a section, and puts it between its two markers on the page. */
export function publish(name: string, section: string, options: { write: boolean }): void {
  console.log(`\n${section}\n`)
  if (!options.write) return
  const page = readFileSync(PAGE, 'utf8')
  const opening = `<!-- ${name} -->`
  const start = page.indexOf(opening)
  const end = page.indexOf(`<!-- /${name} -->`)
  if (start < 0 || end < start) throw new Error(`docs/performance.md has lost its ${opening} markers`)
  writeFileSync(PAGE, `${page.slice(0, start)}${opening}\n\n${section}\n\n${page.slice(end)}`)
}

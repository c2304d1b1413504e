import { printable } from '../sim/traces/file-error.js'
import type { Fact } from '../sim/tuning/describe.js'

const CLEAR_LINE = '\r\x1b[K'

export type ShowProgress = (replay: number, share: number) => void

/** Runs long work with one line of progress, if stderr is a terminal, and takes the line away again. */
export function withProgress<T>(title: string, work: (show: ShowProgress | undefined) => T): T {
  if (!process.stderr.isTTY) return work(undefined)
  try {
    return work((replay, share) => {
      process.stderr.write(`${CLEAR_LINE}${title}: replay ${replay}, ${Math.floor(share * 100)}%`)
    })
  } finally {
    process.stderr.write(CLEAR_LINE)
  }
}

/** Two columns. Lines are wrapped only on a terminal, so that a script finds each fact on one. */
export function printFacts(facts: Fact[]): void {
  const indent = Math.max(...facts.map(([label]) => label.length)) + 2
  const width = process.stdout.isTTY ? Math.max(30, (process.stdout.columns || 80) - indent) : Infinity
  for (const [label, text] of facts) {
    console.log(label.padEnd(indent) + wrap(printable(text), width).join(`\n${' '.repeat(indent)}`))
  }
}

export function printJson(value: object): void {
  console.log(JSON.stringify(value, undefined, 2))
}

function wrap(text: string, width: number): string[] {
  const lines: string[] = []
  for (const word of text.split(' ')) {
    const last = lines.at(-1)
    if (last === undefined || last.length + 1 + word.length > width) lines.push(word)
    else lines[lines.length - 1] = `${last} ${word}`
  }
  return lines
}

import { mkdirSync, writeFileSync } from 'node:fs'
import { Command, InvalidArgumentError } from 'commander'
import { DOCS, publish } from '../page.js'
import { chartOf } from './chart.js'
import { compare } from './compare.js'
import { recordedSubjects, type Subject, syntheticSubjects } from './subjects.js'
import { comparisonSection } from './tables.js'

interface Options {
  traces?: string
  seconds: number
  write: boolean
}

function parseSeconds(text: string): number {
  if (Number(text) >= 2) return Number(text)
  throw new InvalidArgumentError('Expected a number, 2 or more.')
}

function benchBytes(name: string, subjects: Subject[], options: Options): void {
  const comparisons = subjects.map((subject, index) => {
    console.error(`${index + 1}/${subjects.length} ${subject.name}`)
    return compare(subject)
  })
  const chartPath = `charts/${name}.svg`
  publish(name, comparisonSection(comparisons, chartPath), options)
  if (!options.write) return
  mkdirSync(new URL('charts/', DOCS), { recursive: true })
  writeFileSync(new URL(chartPath, DOCS), chartOf(comparisons))
}

function bench(options: Options): void {
  const { traces, seconds } = options
  const recordings = traces === undefined ? undefined : recordedSubjects(traces, seconds)
  if (recordings) benchBytes('recordings', recordings, options)
  else benchBytes('synthetic', syntheticSubjects(seconds), options)
}

const command = new Command('npm run bench --')
  .description('Measures bytes against error, and rewrites the figures in docs/performance.md.')
  .option('--traces <folder>', 'recordings to play in place of the synthetic motions')
  .option('--seconds <s>', 'how much of each motion to play', parseSeconds, 60)
  .option('--no-write', 'print the tables, and leave the docs alone')
  .parse()

try {
  bench(command.opts<Options>())
} catch (error) {
  command.error(error instanceof Error ? error.message : String(error))
}

import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Command, InvalidArgumentError, Option } from 'commander'
import { chartOf } from './chart.js'
import { compare } from './compare.js'
import type { Cost, Workload } from './cpu.js'
import { recordedSubjects, type Subject, syntheticSubjects } from './subjects.js'
import { comparisonSection, costSection } from './tables.js'

const DOCS = new URL('../../docs/', import.meta.url)
const PAGE = new URL('performance.md', DOCS)
const COST_RUN = fileURLToPath(new URL('cpu-run.ts', import.meta.url))
const COST_ROUNDS = 5
const WORKLOADS: Workload[] = [
  { entities: 1000, peers: 7, oriented: false },
  { entities: 1000, peers: 1, oriented: false },
  { entities: 10_000, peers: 1, oriented: false },
  { entities: 10_000, peers: 1, oriented: true },
]

interface Options {
  traces?: string
  seconds: number
  only?: 'bytes' | 'cpu'
  write: boolean
}

function parseSeconds(text: string): number {
  if (Number(text) >= 2) return Number(text)
  throw new InvalidArgumentError('Expected a number, 2 or more.')
}

/** Prints a section, and puts it between its two markers on the page. */
function publish(name: string, section: string, options: Options): void {
  console.log(`\n${section}\n`)
  if (!options.write) return
  const page = readFileSync(PAGE, 'utf8')
  const opening = `<!-- ${name} -->`
  const start = page.indexOf(opening)
  const end = page.indexOf(`<!-- /${name} -->`)
  if (start < 0 || end < start) throw new Error(`docs/performance.md has lost its ${opening} markers`)
  writeFileSync(PAGE, `${page.slice(0, start)}${opening}\n\n${section}\n\n${page.slice(end)}`)
}

function measureInFreshProcess(workload: Workload): Cost {
  const args = [...process.execArgv, COST_RUN, JSON.stringify(workload)]
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }))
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
  const { traces, seconds, only } = options
  const recordings = traces === undefined ? undefined : recordedSubjects(traces, seconds)
  if (only !== 'bytes') {
    const costs = WORKLOADS.map((workload): [Workload, Cost[]] => [workload, []])
    // In rounds, so that a busy minute on the machine does not fall on one workload.
    for (let round = 0; round < COST_ROUNDS; round++) {
      for (const [workload, runs] of costs) runs.push(measureInFreshProcess(workload))
    }
    publish('cpu', costSection(costs), options)
  }
  if (only === 'cpu') return
  if (recordings) benchBytes('recordings', recordings, options)
  else benchBytes('synthetic', syntheticSubjects(seconds), options)
}

const command = new Command('npm run bench --')
  .description(
    'Measures bytes against error, and processor time, and rewrites the figures in docs/performance.md.',
  )
  .option('--traces <folder>', 'recordings to play in place of the synthetic motions')
  .option('--seconds <s>', 'how much of each motion to play', parseSeconds, 60)
  .addOption(new Option('--only <part>', 'one part alone').choices(['bytes', 'cpu']))
  .option('--no-write', 'print the tables, and leave the docs alone')
  .parse()

try {
  bench(command.opts<Options>())
} catch (error) {
  command.error(error instanceof Error ? error.message : String(error))
}

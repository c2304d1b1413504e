import { mkdirSync, writeFileSync } from 'node:fs'
import { Command, InvalidArgumentError, Option } from 'commander'
import { DOCS, publish } from '../page.js'
import { chartOf } from './chart.js'
import { Comparison } from './comparison.js'
import { recordedSubjects, type Subject, syntheticSubjects } from './subjects.js'
import { blend } from './tables/blend.js'
import { body } from './tables/body.js'
import { conditions } from './tables/conditions.js'
import { isPredicted, type Table } from './tables/layout.js'
import { character, feed, pointer } from './tables/presets.js'
import { riders } from './tables/riders.js'
import { details, rivals } from './tables/rivals.js'
import { impacts, noise } from './tables/scenes.js'

const RECORDED_TABLES = {
  body,
  rivals,
  details,
  conditions,
  blend,
  character,
  pointer,
  feed,
}
const TABLES: Record<string, Table> = { ...RECORDED_TABLES, impacts, noise, riders }
/** The synthetic motions are a check on the recordings' figures, so the page shows less of them. */
const SYNTHETIC_TABLES = ['rivals', 'conditions', 'character', 'impacts', 'noise']
const FULL_SECONDS = 60

interface Options {
  traces?: string
  table?: string[]
  only?: string[]
  seconds: number
  write: boolean
}

function parseSeconds(text: string): number {
  if (Number(text) >= 2) return Number(text)
  throw new InvalidArgumentError('Expected a number, 2 or more.')
}

function chooseSubjects({ traces, seconds, only }: Options): Subject[] {
  const all = traces === undefined ? syntheticSubjects(seconds) : recordedSubjects(traces, seconds)
  const names = all.map(({ name }) => name)
  const unknown = only?.find((name) => !names.includes(name))
  if (unknown !== undefined)
    throw new Error(`no motion is called ${unknown}; choose from ${names.join(', ')}`)
  return all.filter(({ name }) => only?.includes(name) ?? true)
}

function bench(options: Options): void {
  const section = options.traces === undefined ? 'synthetic' : 'recordings'
  const names = options.table ?? (section === 'synthetic' ? SYNTHETIC_TABLES : Object.keys(RECORDED_TABLES))
  const comparisons = chooseSubjects(options).map((subject) => new Comparison(subject))
  const parts = names.flatMap((name) => {
    const table = TABLES[name]
    const covered = comparisons.filter((comparison) => table?.covers(comparison))
    if (!table || covered.length === 0) return []
    const motions =
      table === riders ? 'its own scenes' : covered.map(({ subject }) => subject.name).join(', ')
    console.error(`Measuring ${name} on ${motions}`)
    return [table.caption, table.render(covered)]
  })
  if (parts.length === 0) throw new Error(`none of these motions belongs in ${names.join(' or ')}`)

  if (options.table?.join() === 'riders') {
    publish('riders', parts.join('\n\n'), options)
    return
  }
  // A part of the benchmark must not take the place of the whole on the page.
  const write = options.write && !options.table && !options.only && options.seconds === FULL_SECONDS
  if (write) {
    const chartPath = `charts/${section}.svg`
    mkdirSync(new URL('charts/', DOCS), { recursive: true })
    writeFileSync(new URL(chartPath, DOCS), chartOf(comparisons.filter(isPredicted)))
    parts.splice(parts.indexOf(rivals.caption) + 2, 0, `![Error against bytes](${chartPath})`)
  }
  publish(section, parts.join('\n\n'), { write })
}

const command = new Command('npm run bench --')
  .description('Measures bytes against error. A full run rewrites the figures in docs/performance.md.')
  .option('--traces <folder>', 'recordings to play in place of the synthetic motions')
  .addOption(new Option('--table <names...>', 'print only these tables').choices(Object.keys(TABLES)))
  .option('--only <motions...>', 'play only these motions')
  .option('--seconds <s>', 'how much of each motion to play', parseSeconds, FULL_SECONDS)
  .option('--no-write', 'print the tables, and leave the docs alone')
  .parse()

try {
  bench(command.opts<Options>())
} catch (error) {
  command.error(error instanceof Error ? error.message : String(error))
}

import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { publish, short, table, whole } from '../page.js'
import type { Cost, Workload } from './entities.js'
import { median } from './measure.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const RUN = fileURLToPath(new URL('run.ts', import.meta.url))
const ROOM_SIZES = [16, 32, 64]
const WORKLOADS: Workload[] = [
  { entities: 1000, peers: 7 },
  { entities: 1000, peers: 7, predictor: 'second-order' },
  { entities: 10_000, peers: 1 },
  { entities: 10_000, peers: 1, oriented: true },
  { entities: 300, peers: 1, channels: 32 },
]

const options = new Command('npm run bench:cpu --')
  .description('Measures processor time, and rewrites the figures in docs/performance.md.')
  .option('--beside <folder>', 'a built checkout of an earlier release, to measure in the same run')
  .option('--rounds <n>', 'runs of each workload, at about two minutes a round with --beside', Number, 5)
  .option('--no-write', 'print the tables, and leave the docs alone')
  .parse()
  .opts<{ beside?: string; rounds: number; write: boolean }>()
const roots = options.beside ? [ROOT, resolve(options.beside)] : [ROOT]

/** By workload, build and round. Builds take turns, so that a busy minute on the machine falls on them alike. */
function measure<Result>(workloads: readonly unknown[]): Result[][][] {
  const results = workloads.map(() => roots.map((): Result[] => []))
  for (let round = 0; round < options.rounds; round++) {
    for (const [row, workload] of workloads.entries()) {
      for (const [column, root] of roots.entries()) {
        const args = [...process.execArgv, RUN, root, JSON.stringify(workload)]
        results[row]?.[column]?.push(JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })))
      }
    }
  }
  return results
}

/** This build's median, with the other's in brackets. */
function cell(builds: number[][], unit: string): string {
  const [ours, theirs] = builds.map((runs) => median(runs))
  const format = (value = 0): string => (unit === 'bytes' ? whole(value) : short(value))
  return `${format(ours)} ${unit}${theirs === undefined ? '' : ` (${format(theirs)})`}`
}

function describe({ entities, peers, oriented, predictor, channels }: Workload): string {
  const details = [
    `${peers} ${peers === 1 ? 'peer' : 'peers'}`,
    oriented && 'with orientation',
    channels && `${channels} changing channels each`,
    predictor && `\`${predictor}\``,
  ]
  return [`${whole(entities)} entities`, ...details.filter(Boolean)].join(', ')
}

const costs = measure<Cost>(WORKLOADS)
const costRows = WORKLOADS.map((workload, row) => {
  const of = (name: keyof Cost): number[][] => costs[row]?.map((runs) => runs.map((run) => run[name])) ?? []
  return [
    describe(workload),
    cell(of('sendMs'), 'ms'),
    cell(of('receiveMs'), 'ms'),
    cell(of('updateMs'), 'ms'),
    cell(of('updateBytes'), 'bytes'),
  ]
})
const roomRows = measure<number>(ROOM_SIZES).map((builds, row) => [`${ROOM_SIZES[row]}`, cell(builds, 'ms')])
const release = roots[1] && JSON.parse(readFileSync(join(roots[1], 'package.json'), 'utf8')).version
const sections = [
  `Medians of ${options.rounds} runs.${release ? ` In brackets: release ${release}, in the same run.` : ''}`,
  table(
    [
      'Load, in one frame',
      'Owner: `move`, send rule, packets',
      'All receivers: packets',
      'Receiver: `room.update()`',
      'Allocated by `update`',
    ],
    costRows,
  ),
  table(['Nodes, with one avatar each', "One node's time in a second"], roomRows),
]
publish('cpu', sections.join('\n\n'), options)

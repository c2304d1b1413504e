import { short, table, whole } from '../page.js'
import { type Comparison, type Detail, DRAW_DELAY_MS } from './compare.js'
import { SETS } from './subjects.js'
import { geometricMean } from './sweep.js'

type Ratio = keyof Comparison['ratios']

const RATIOS: [Ratio, string][] = [
  ['baseline', 'Baseline'],
  ['positionsOnly', 'Positions only'],
  ['estimatedClocks', 'Estimated clocks'],
  ['clean', '`clean` link'],
  ['bad', '`bad` link'],
  ['colyseus', 'Colyseus'],
  ['dis', 'DIS at 10 cm'],
]

const times = (ratio: number): string => (ratio === 0 ? 'not reached' : `${ratio.toFixed(1)}×`)
const cm = (metres: number): string => short(100 * metres)
/** A name comes from a file, so it must not be read as Markdown. */
const nameOf = ({ name }: Comparison): string => name.replace(/[^\p{L}\p{N} .-]/gu, ' ')

function ratioTable(comparisons: Comparison[]): string {
  const row = (label: string, group: Comparison[]): string[] => [
    label,
    ...RATIOS.map(([ratio]) => times(geometricMean(group.map(({ ratios }) => ratios[ratio])))),
    geometricMean(group.map(({ lossPenalty }) => lossPenalty)).toFixed(2),
  ]
  const rows = SETS.flatMap((set) => {
    const group = comparisons.filter((comparison) => comparison.set === set)
    const members = group.map((comparison) => row(nameOf(comparison), [comparison]))
    return group.length > 1 ? [row(`**${set}**`, group), ...members] : members
  })
  return table(['Motion', ...RATIOS.map(([, title]) => title), 'p99 with loss'], rows)
}

function detailTable(comparisons: Comparison[]): string {
  const cell = (of: Detail): string =>
    [whole(of.wireBytesPerS), cm(of.meanErrorM), cm(of.p99ErrorM), short(of.p99VelocityJumpMPerS)].join(' / ')
  const rows = comparisons.map((comparison) => {
    const { ours, baseline, colyseus, geckos } = comparison.schemes
    return [
      nameOf(comparison),
      `${cm(comparison.threshold)} cm`,
      ...[ours, baseline, colyseus, geckos].map(cell),
    ]
  })
  return table(['Motion', 'Our threshold', 'reckon-mesh', 'Baseline', 'Colyseus', 'geckos.io'], rows)
}

function shiftedTable(comparisons: Comparison[]): string {
  const cell = (of: Detail): string => `${cm(of.shiftedErrorM)} cm at ${whole(Math.abs(of.shiftMs))} ms`
  const rows = comparisons.map((comparison) => {
    const { ours, delayed, geckos } = comparison.schemes
    return [nameOf(comparison), ...[ours, delayed, geckos].map(cell)]
  })
  return table(['Motion', 'reckon-mesh', `With \`drawDelayMs: ${DRAW_DELAY_MS}\``, 'geckos.io'], rows)
}

export function comparisonSection(comparisons: Comparison[], chartPath: string): string {
  return [
    'How many times fewer wire bytes, at the same mean error. The last column is the p99 error at 1% loss over that with none.',
    ratioTable(comparisons),
    `![Error against bytes](${chartPath})`,
    'Wire bytes a second / mean error in cm / p99 error in cm / p99 velocity jump in m/s:',
    detailTable(comparisons),
    'Mean error after the best constant time shift, at the same threshold:',
    shiftedTable(comparisons),
  ].join('\n\n')
}

// The tables that set prediction beside the rivals that predict.
import { short, table, whole } from '../../page.js'
import { RIVALS_BLEND } from '../comparison.js'
import type { Point } from '../sweep.js'
import { type Column, cm, isPredicted, nameOf, type Table, tableBySet, times } from './layout.js'

const DIS_THRESHOLD = 0.1
const RIVAL_TITLES = [
  'Best rival',
  'The same, with our default blend',
  'Tuned fixed rate',
  'Plain 20 Hz',
  'Colyseus',
  'DIS at 10 cm',
  'Our `second-order`',
]

export const rivals: Table = {
  caption:
    'Positions alone: how many times fewer wire bytes we send, at the same mean error. The best rival is chosen for each motion. ' +
    "The last column is what learning a forecast earns over `predictor: 'second-order'`, at plain 20 Hz's error; " +
    '∞ means that second order never gets down to it.',
  covers: isPredicted,
  render: (comparisons) =>
    tableBySet(
      comparisons,
      RIVAL_TITLES.map((title): Column => [title, times]),
      (comparison) => {
        const { ours, defaults, tuned, plain, colyseus, dis } = comparison
        const others = [tuned, plain, colyseus, dis.at(DIS_THRESHOLD)]
        const ratios = others.map((other) => ours.ratioTo(other))
        const secondOrder = comparison.sweep({ settings: { ...RIVALS_BLEND, predictor: 'second-order' } })
        const unlearnedBytesPerS = secondOrder.reach(plain.meanErrorM)?.wireBytesPerS ?? Infinity
        return [
          Math.min(...ratios),
          Math.min(...others.map((other) => defaults.ratioTo(other))),
          ...ratios,
          ours.ratioTo({ ...plain, wireBytesPerS: unlearnedBytesPerS }),
        ]
      },
    ),
}

export const details: Table = {
  caption:
    "At the tuned fixed rate's mean error: wire bytes a second / mean error in cm / p99 error in cm / p99 velocity jump in m/s.",
  covers: isPredicted,
  render(comparisons) {
    const cell = (of: Point): string =>
      [whole(of.wireBytesPerS), cm(of.meanErrorM), cm(of.p99ErrorM), short(of.p99VelocityJumpMPerS)].join(
        ' / ',
      )
    const rows = comparisons.map((comparison) => {
      const { ours, tuned, plain, colyseus } = comparison
      const threshold = ours.reach(tuned.meanErrorM)?.threshold
      return [
        nameOf(comparison),
        ...(threshold === undefined
          ? ['not reached', '']
          : [`${cm(threshold)} cm`, cell(ours.at(threshold))]),
        `${short(tuned.snapshotsPerS)} Hz`,
        ...[tuned, plain, colyseus].map(cell),
      ]
    })
    return table(
      ['Motion', 'Our threshold', 'reckon-mesh', 'Tuned rate', 'Tuned fixed rate', 'Plain 20 Hz', 'Colyseus'],
      rows,
    )
  },
}

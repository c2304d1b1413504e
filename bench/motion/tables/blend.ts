import { short } from '../../page.js'
import { type Column, type Table, tableBySet } from './layout.js'

const DEFAULT_THRESHOLD = 0.1

const speed = (mPerS: number): string => `${short(mPerS)} m/s`
function change(ratio: number): string {
  const percent = Math.round(100 * (ratio - 1))
  return `${percent < 0 ? '−' : '+'}${Math.abs(percent)}%`
}

const COLUMNS: Column[] = [
  ['p99 velocity jump', speed],
  ['With `blendMs: 100`', speed],
  ['Times smoother', (ratio) => `${ratio.toFixed(2)}×`],
  ['Mean error', change],
  ['Bytes', change],
]

export const blend: Table = {
  caption: 'The default blend against `blendMs: 100`, at the default threshold.',
  covers: ({ subject }) => subject.set === 'One entity a node' || subject.set === 'Many entities',
  render: (comparisons) =>
    tableBySet(comparisons, COLUMNS, ({ defaults, ours }) => {
      const byDefault = defaults.at(DEFAULT_THRESHOLD)
      const fixed = ours.at(DEFAULT_THRESHOLD)
      return [
        byDefault.p99VelocityJumpMPerS,
        fixed.p99VelocityJumpMPerS,
        fixed.p99VelocityJumpMPerS / byDefault.p99VelocityJumpMPerS,
        byDefault.meanErrorM / fixed.meanErrorM,
        byDefault.wireBytesPerS / fixed.wireBytesPerS,
      ]
    }),
}

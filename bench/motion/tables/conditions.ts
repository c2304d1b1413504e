import { LINK_PRESETS, type LinkOptions, type LinkPreset } from '../../../sim/link-model.js'
import { measureAccuracy } from '../../../sim/tuning/accuracy.js'
import { playFixedRate } from '../../../sim/tuning/baseline.js'
import { type Comparison, RIVALS_BLEND } from '../comparison.js'
import { pointOf } from '../sweep.js'
import { type Column, isPredicted, type Table, tableBySet, times } from './layout.js'

/** A minute has only a few losses, so their effect is pooled over several. */
const LOSS_SEEDS = [1, 2, 3, 4]
const COLUMNS: Column[] = [
  ['As above', times],
  ['Positions only', times],
  ['Estimated clocks', times],
  ['`clean` link', times],
  ['`bad` link', times],
  ['p99 with loss', (ratio) => ratio.toFixed(2)],
]

function measure(comparison: Comparison): number[] {
  const { ours, plain, subject } = comparison
  const settings = RIVALS_BLEND
  const onLink = (link: LinkPreset): number =>
    comparison.sweep({ link, settings }).ratioTo(pointOf(playFixedRate(subject.frames, { link })))
  const p99On = (link: LinkOptions): number =>
    measureAccuracy(LOSS_SEEDS.flatMap((seed) => comparison.play({ link, seed }).paths)).p99ErrorM
  return [
    ours.ratioTo(plain),
    comparison.sweep({ velocity: false, settings }).ratioTo(plain),
    comparison.sweep({ clocks: 'estimated', settings }).ratioTo(plain),
    onLink('clean'),
    onLink('bad'),
    p99On('typical') / p99On({ ...LINK_PRESETS.typical, loss: 0 }),
  ]
}

export const conditions: Table = {
  caption:
    'Under other conditions: how many times fewer wire bytes than plain 20 Hz. ' +
    'The last column is the p99 error at 1% loss over that with none.',
  covers: isPredicted,
  render: (comparisons) => tableBySet(comparisons, COLUMNS, measure),
}

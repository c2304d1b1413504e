import type { LinkOptions, LinkPreset } from '../../sim/link-model.js'
import { LINK_PRESETS } from '../../sim/link-model.js'
import { measureAccuracy, measureShifted, type ShiftedAccuracy } from '../../sim/tuning/accuracy.js'
import { playFixedRate } from '../../sim/tuning/baseline.js'
import { type Outcome, type PlayOptions, playFrames } from '../../sim/tuning/play.js'
import { createClassicDis } from './rivals/classic-dis.js'
import { createColyseus } from './rivals/colyseus.js'
import { createGeckos } from './rivals/geckos.js'
import { playRival } from './rivals/rival.js'
import type { Subject } from './subjects.js'
import { type Point, pointOf, Sweep } from './sweep.js'

/** A minute has only a few losses, so their effect is pooled over several. */
const LOSS_SEEDS = [1, 2, 3, 4]
export const DRAW_DELAY_MS = 250

export type Detail = Point & ShiftedAccuracy

/** Everything that is measured on one motion. Ratios are of the other scheme's bytes to ours, at its mean error. */
export interface Comparison extends Pick<Subject, 'name' | 'set'> {
  curves: { ours: Point[]; dis: Point[] }
  /** Ours at the threshold that matches the baseline's mean error, or at the default if none does. */
  threshold: number
  schemes: Record<'ours' | 'delayed' | 'baseline' | 'colyseus' | 'geckos', Detail>
  ratios: Record<
    'baseline' | 'positionsOnly' | 'estimatedClocks' | 'clean' | 'bad' | 'colyseus' | 'dis',
    number
  >
  /** The p99 error at 1% loss over that with none, at the default threshold. */
  lossPenalty: number
}

function detailOf(outcome: Outcome): Detail {
  // Each receiver may settle on a delay of its own, so the shift is fitted to the first alone.
  return { ...pointOf(outcome), ...measureShifted(outcome.paths.slice(0, outcome.paths.length / 2)) }
}

export function compare({ name, set, frames }: Subject): Comparison {
  const play = (options: PlayOptions): Outcome =>
    playFrames(frames, { link: 'typical', clocks: 'perfect', orientation: false, ...options })
  const sweep = (options: PlayOptions): Sweep =>
    new Sweep((threshold) => play({ ...options, settings: { threshold } }))
  const onLink = (link: LinkPreset): number =>
    sweep({ link }).ratioTo(pointOf(playFixedRate(frames, { link })))
  const p99On = (link: LinkOptions): number =>
    measureAccuracy(LOSS_SEEDS.flatMap((seed) => play({ link, seed }).paths)).p99ErrorM

  const ours = sweep({})
  const dis = new Sweep((threshold) => playRival(frames, () => createClassicDis(threshold), 'typical'))
  const baseline = detailOf(playFixedRate(frames))
  const colyseus = detailOf(playRival(frames, () => createColyseus(frames), 'typical'))
  const geckos = detailOf(playRival(frames, () => createGeckos(frames), 'typical'))
  const threshold = ours.reach(baseline.meanErrorM)?.threshold ?? 0.1
  return {
    name,
    set,
    curves: { ours: ours.all(), dis: dis.all() },
    threshold,
    schemes: {
      ours: detailOf(play({ settings: { threshold } })),
      delayed: detailOf(play({ settings: { threshold, drawDelayMs: DRAW_DELAY_MS } })),
      baseline,
      colyseus,
      geckos,
    },
    ratios: {
      baseline: ours.ratioTo(baseline),
      positionsOnly: sweep({ velocity: false }).ratioTo(baseline),
      estimatedClocks: sweep({ clocks: 'estimated' }).ratioTo(baseline),
      clean: onLink('clean'),
      bad: onLink('bad'),
      colyseus: ours.ratioTo(colyseus),
      dis: ours.ratioTo(dis.at(0.1)),
    },
    lossPenalty: p99On('typical') / p99On({ ...LINK_PRESETS.typical, loss: 0 }),
  }
}

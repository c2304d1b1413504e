import type { MotionSettings } from '../../../peer/api/motion.js'
import { meanBodyErrorM } from '../body.js'
import { type Comparison, RIVALS_BLEND } from '../comparison.js'
import { tuneBody } from '../rivals/tuned-body.js'
import { pointOf, Sweep } from '../sweep.js'
import { type Column, isPredicted, type Table, tableBySet, times } from './layout.js'

const TITLES = [
  'Tuned fixed rate, at our defaults',
  'The same, with `blendMs: 100`',
  'Plain 20 Hz, at our defaults',
  'The same, with `blendMs: 100`',
]

export function sweepBody(comparison: Comparison, settings: Partial<MotionSettings>): Sweep {
  const { radiusM } = comparison.subject
  return new Sweep(
    (threshold) =>
      comparison.play({ orientation: true, settings: { radius: radiusM, ...settings, threshold } }),
    (outcome) => ({ ...pointOf(outcome), meanErrorM: meanBodyErrorM(radiusM, outcome.paths) }),
  )
}

export const body: Table = {
  caption:
    'Whole bodies, with orientation and a `radius`, as `bindObject` sends them: ' +
    'how many times fewer wire bytes we send, at the same mean error of the body.',
  covers: (comparison) =>
    isPredicted(comparison) && comparison.subject.frames.entities.some((entity) => entity.orientations),
  render: (comparisons) =>
    tableBySet(
      comparisons,
      TITLES.map((title): Column => [title, times]),
      (comparison) => {
        const { plain, tuned } = tuneBody(comparison.subject.frames, comparison.subject.radiusM)
        const sweeps = [{}, RIVALS_BLEND].map((settings) => sweepBody(comparison, settings))
        return [tuned, plain].flatMap((rival) => sweeps.map((sweep) => sweep.ratioTo(rival)))
      },
    ),
}

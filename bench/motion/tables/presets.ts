// The tables of the presets that draw in the past.
import { createVector, distance } from '../../../peer/motion/vector.js'
import { FRAMES_PER_S, vectorAt } from '../../../sim/traces/resample.js'
import { type DrawnPath, measureShifted, SETTLING_FRAMES } from '../../../sim/tuning/accuracy.js'
import { rangeOf } from '../../../sim/tuning/report/axis.js'
import { short, table, whole } from '../../page.js'
import type { Comparison } from '../comparison.js'
import { createGeckos } from '../rivals/geckos.js'
import { playInterpolation } from '../rivals/interpolation.js'
import { playRival } from '../rivals/rival.js'
import { PIXELS_PER_METRE } from '../subjects.js'
import { type Point, pointOf } from '../sweep.js'
import { bytesAt, cm, nameOf, type Table, times } from './layout.js'

/** Nobody sees an error smaller than this, so no scheme is made to pay for less. */
const LEAST_ERROR_M = 0.005
const LONG_WAIT_MS = 130

const delayOf = ({ meanDelayMs }: Point): string => `${whole(meanDelayMs)} ms`

function geckosCell({ subject: { frames } }: Comparison): string {
  const { traffic, paths } = playRival(frames, () => createGeckos(frames), 'typical')
  // It does not say what its delay is, and each receiver settles on its own, so a shift is fitted to the first alone.
  const { shiftedErrorM } = measureShifted(paths.slice(0, paths.length / 2))
  return bytesAt({ wireBytesPerS: traffic.wireBytesPerS, meanErrorM: shiftedErrorM })
}

export const character: Table = {
  caption:
    "`preset: 'character'` against interpolation, from positions alone. Each is judged at its own delay, " +
    "and bytes are compared at interpolation's mean error, or at 5 mm if that is larger.",
  covers: ({ subject }) => subject.isCharacter,
  render(comparisons) {
    const rows = comparisons.map((comparison) => {
      const rival = pointOf(playInterpolation(comparison.subject.frames))
      const target = { ...rival, meanErrorM: Math.max(rival.meanErrorM, LEAST_ERROR_M) }
      const ours = comparison.sweep({ velocity: false, settings: { preset: 'character' } })
      const reached = ours.reach(target.meanErrorM)
      const byDefault = pointOf(comparison.play({ velocity: false, settings: { preset: 'character' } }))
      const patient = comparison.sweep({
        velocity: false,
        settings: { preset: 'character', waitMs: LONG_WAIT_MS },
      })
      return [
        nameOf(comparison),
        times(ours.ratioTo(target)),
        reached ? bytesAt({ ...target, ...reached }) : '',
        delayOf(reached ? ours.at(reached.threshold) : byDefault),
        bytesAt(byDefault),
        `${times(patient.ratioTo(target))} at ${delayOf(patient.at(patient.reach(target.meanErrorM)?.threshold ?? 0.04))}`,
        bytesAt(rival),
        geckosCell(comparison),
      ]
    })
    return table(
      [
        'Motion',
        'Fewer bytes',
        'reckon-mesh',
        'Mean delay',
        'At the default threshold',
        `With \`waitMs: ${LONG_WAIT_MS}\``,
        'Interpolation',
        'geckos.io',
      ],
      rows,
    )
  },
}

export const pointer: Table = {
  caption: `\`preset: 'pointer'\` at its defaults, with \`unitsPerMetre: ${PIXELS_PER_METRE}\`, moved only when it moves.`,
  covers: ({ subject }) => subject.set === 'Pointers',
  render(comparisons) {
    const px = (metres: number): string => `${short(metres * PIXELS_PER_METRE)} px`
    const rows = comparisons.map((comparison) => {
      const played = comparison.play({ unitsPerMetre: PIXELS_PER_METRE, settings: { preset: 'pointer' } })
      const ours = pointOf(played)
      const rival = pointOf(playInterpolation(comparison.subject.frames))
      return [
        nameOf(comparison),
        whole(ours.wireBytesPerS),
        px(ours.meanErrorM),
        px(ours.p99ErrorM),
        delayOf(ours),
        px(Math.max(...played.paths.map(furthestOutside))),
        whole(played.teleports),
        `${whole(rival.wireBytesPerS)} B/s at ${px(rival.meanErrorM)}`,
      ]
    })
    return table(
      [
        'Motion',
        'Bytes a second',
        'Mean error',
        'p99 error',
        'Mean delay',
        "Furthest outside the path's bounds",
        'Teleports',
        'Interpolation',
      ],
      rows,
    )
  },
}

export const feed: Table = {
  caption:
    "`preset: 'feed'` at its defaults, given only the positions in the file. Speeds are the 99th percentile.",
  covers: ({ subject }) => subject.set === 'Feeds',
  render(comparisons) {
    const rows = comparisons.map((comparison) => {
      const played = comparison.play({ settings: { preset: 'feed' } })
      const ours = pointOf(played)
      return [
        nameOf(comparison),
        whole(ours.wireBytesPerS),
        `${cm(ours.meanErrorM)} cm`,
        `${cm(ours.p99ErrorM)} cm`,
        delayOf(ours),
        `${short(p99Speed(played.paths.map(({ positions }) => positions)))} m/s`,
        `${short(p99Speed(played.paths.map(({ truth }) => truth.positions)))} m/s`,
        whole(played.teleports),
      ]
    })
    return table(
      [
        'Motion',
        'Bytes a second',
        'Mean error',
        'p99 error',
        'Mean delay',
        'Drawn speed',
        'True speed',
        'Teleports',
      ],
      rows,
    )
  },
}

/** How far a replica ever strayed from the box around its true path, along any axis. */
function furthestOutside({ positions, truth }: DrawnPath): number {
  let furthest = 0
  for (let axis = 0; axis < 3; axis++) {
    const along = (values: Float64Array): number[] =>
      [...values].filter((value, index) => index % 3 === axis && !Number.isNaN(value))
    const [least, most] = rangeOf(along(truth.positions))
    for (const value of along(positions)) furthest = Math.max(furthest, least - value, value - most)
  }
  return furthest
}

function p99Speed(paths: Float64Array[]): number {
  const from = createVector()
  const to = createVector()
  const speeds: number[] = []
  for (const positions of paths) {
    for (let index = SETTLING_FRAMES; index < positions.length / 3; index++) {
      const step = distance(vectorAt(from, positions, index - 1), vectorAt(to, positions, index))
      if (!Number.isNaN(step)) speeds.push(step * FRAMES_PER_S)
    }
  }
  return speeds.sort((a, b) => a - b)[Math.ceil(speeds.length * 0.99) - 1] ?? Number.NaN
}

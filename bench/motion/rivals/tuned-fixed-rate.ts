import { type EntityFrames, FRAMES_PER_S, type Frames } from '../../../sim/traces/resample.js'
import { playFixedRate } from '../../../sim/tuning/baseline.js'
import { type Point, pointOf } from '../sweep.js'
import { FRAMES_PER_SNAPSHOT } from './rival.js'

export const MOST_FRAMES_PER_SNAPSHOT = 20
const LOW_PASSES = [0.1, 0.3, 0.8]
const GAINS = [0.5, 1]

export interface TunedPoint extends Point {
  snapshotsPerS: number
}

/**
 * The cheapest snapshots with an acceleration that are as accurate as plain 20 Hz on this motion. Our threshold is
 * swept for each motion, so the rival's rate and filter are too. If none is cheaper, plain 20 Hz is its best.
 */
export function tuneFixedRate(frames: Frames): TunedPoint {
  const plain = {
    ...pointOf(playFixedRate(frames)),
    snapshotsPerS: FRAMES_PER_S / FRAMES_PER_SNAPSHOT,
  }
  const filters = accelerationFilters(frames)
  for (let interval = MOST_FRAMES_PER_SNAPSHOT; interval >= FRAMES_PER_SNAPSHOT; interval--) {
    const snapshotsPerS = FRAMES_PER_S / interval
    const best = filters
      .map((accelerations) => pointOf(playFixedRate(frames, { snapshotsPerS, accelerations })))
      .reduce((a, b) => (b.meanErrorM < a.meanErrorM ? b : a))
    if (best.wireBytesPerS >= plain.wireBytesPerS) break
    if (best.meanErrorM <= plain.meanErrorM) return { ...best, snapshotsPerS }
  }
  return plain
}

/** By filter and entity: the accelerations that snapshots may carry. */
export function accelerationFilters(frames: Frames): Float64Array[][] {
  return LOW_PASSES.flatMap((lowPass) =>
    GAINS.map((gain) => frames.entities.map((truth) => accelerationsOf(truth, lowPass, gain))),
  )
}

/** The change of velocity from frame to frame, through a first-order low-pass filter. */
function accelerationsOf({ velocities }: EntityFrames, lowPass: number, gain: number): Float64Array {
  const accelerations = new Float64Array(velocities.length)
  for (let index = 3; index < velocities.length; index++) {
    const change = ((velocities[index] ?? 0) - (velocities[index - 3] ?? 0)) * FRAMES_PER_S
    const before = accelerations[index - 3] ?? 0
    accelerations[index] = before + lowPass * (gain * change - before)
  }
  return accelerations
}

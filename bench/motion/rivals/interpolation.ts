import { createVector, lerp } from '../../../peer/motion/vector.js'
import { type EntityFrames, FRAME_MS, type Frames, vectorAt } from '../../../sim/traces/resample.js'
import { DrawnPath } from '../../../sim/tuning/accuracy.js'
import { playFixedRate } from '../../../sim/tuning/baseline.js'
import type { Outcome } from '../../../sim/tuning/play.js'
import { FRAMES_PER_SNAPSHOT } from './rival.js'

/** 150 ms covers one interval and the `typical` link. The error is the same at any delay, since it is judged there. */
const DELAY_FRAMES = 9

/** Snapshots at 20 Hz, joined by straight lines. It is spared loss, lateness and rounding. */
export function playInterpolation(frames: Frames): Outcome {
  return { traffic: playFixedRate(frames).traffic, paths: frames.entities.map(interpolate) }
}

function interpolate(truth: EntityFrames): DrawnPath {
  const path = new DrawnPath(truth)
  const from = createVector()
  const to = createVector()
  for (let index = DELAY_FRAMES; index < truth.frameCount; index++) {
    const sinceSnapshot = (index - DELAY_FRAMES) % FRAMES_PER_SNAPSHOT
    const snapshot = index - DELAY_FRAMES - sinceSnapshot
    vectorAt(from, truth.positions, snapshot)
    vectorAt(to, truth.positions, snapshot + FRAMES_PER_SNAPSHOT)
    path.set(index, lerp(from, from, to, sinceSnapshot / FRAMES_PER_SNAPSHOT), DELAY_FRAMES * FRAME_MS)
  }
  return path
}

import { createVector, distance, length, lerp, subtract } from '../../peer/motion/vector.js'
import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { type EntityFrames, FRAME_MS, FRAMES_PER_S, vectorAt } from '../traces/resample.js'

/** Error counts from 1 s after an entity's spawn. */
export const SETTLING_FRAMES = FRAMES_PER_S
const SHIFT_FRAMES = { least: -6, most: 36 }
const SHIFT_REFINEMENTS = 6

/** What one receiver drew of one entity, frame by frame. Any scheme can be judged by filling these. */
export class DrawnPath {
  /** Flat, like the truth's. NaN where nothing was drawn. */
  readonly positions: Float64Array
  /** How far in the past each frame was meant to be. It is judged against the truth of that time. */
  readonly delaysMs: Float64Array
  /** Undefined unless any was set. */
  orientations: Float64Array | undefined

  constructor(readonly truth: EntityFrames) {
    this.positions = new Float64Array(truth.frameCount * 3).fill(Number.NaN)
    this.delaysMs = new Float64Array(truth.frameCount)
  }

  /** `index` counts from the entity's own first frame. */
  set(index: number, { x, y, z }: Readonly<Vec3>, delayMs = 0): void {
    this.delaysMs[index] = delayMs
    this.positions[index * 3] = x
    this.positions[index * 3 + 1] = y
    this.positions[index * 3 + 2] = z
  }

  setOrientation(index: number, { x, y, z, w }: Readonly<Quat>): void {
    this.orientations ??= new Float64Array(this.truth.frameCount * 4)
    this.orientations.set([x, y, z, w], index * 4)
  }
}

/** How far what was drawn is from the truth, at the same instant or at a preset's delay, and how smooth it is. */
export interface Accuracy {
  meanErrorM: number
  p99ErrorM: number
  maxErrorM: number
  /** The change of velocity from one frame to the next, beyond the truth's own. */
  meanVelocityJumpMPerS: number
  p99VelocityJumpMPerS: number
  /** The share of frames in which a replica was not drawn at all; those have no error. */
  missingShare: number
  /** How far in the past a preset drew replicas, on average. It is 0 for `vehicle`. */
  meanDelayMs: number
}

/** The error that is left when the truth is delayed by the best constant time. */
export interface ShiftedAccuracy {
  shiftMs: number
  shiftedErrorM: number
}

/** Pools all paths. The errors are NaN if no frame counts. */
export function measureAccuracy(paths: readonly DrawnPath[]): Accuracy {
  const frames = paths.reduce((sum, { truth }) => sum + Math.max(0, truth.frameCount - SETTLING_FRAMES), 0)
  const errors = new Distribution(frames)
  const jumps = new Distribution(frames)
  const drawn = createVector()
  const actual = createVector()
  let delaySumMs = 0
  for (const path of paths) {
    const { positions, delaysMs, truth } = path
    const meant = delayedTruth(path)
    for (let index = SETTLING_FRAMES; index < truth.frameCount; index++) {
      errors.add(distance(vectorAt(drawn, positions, index), vectorAt(actual, meant, index)))
      jumps.add(Math.max(0, velocityChange(positions, index) - velocityChange(meant, index)))
      delaySumMs += delaysMs[index] ?? 0
    }
  }
  const error = errors.summarise()
  const jump = jumps.summarise()
  return {
    meanErrorM: error.mean,
    p99ErrorM: error.p99,
    maxErrorM: error.max,
    meanVelocityJumpMPerS: jump.mean,
    p99VelocityJumpMPerS: jump.p99,
    missingShare: 1 - errors.count / frames,
    meanDelayMs: delaySumMs / errors.count,
  }
}

/** Where the entity truly was at the time that each frame shows. The array is flat, like the path's own. */
export function delayedTruth({ truth, delaysMs }: DrawnPath): Float64Array {
  if (delaysMs.every((delayMs) => delayMs === 0)) return truth.positions
  const positions = new Float64Array(truth.positions.length)
  const from = createVector()
  const to = createVector()
  for (const [index, delayMs] of delaysMs.entries()) {
    const at = Math.max(0, index - delayMs / FRAME_MS)
    const before = Math.floor(at)
    // An entity is never part of the way through a teleport.
    const share = truth.teleports.has(before + 1) ? 0 : at - before
    lerp(from, vectorAt(from, truth.positions, before), vectorAt(to, truth.positions, before + 1), share)
    positions.set([from.x, from.y, from.z], index * 3)
  }
  return positions
}

/** Tries every whole frame from −100 to 600 ms, then halves the step down to a quarter of a millisecond. */
export function measureShifted(paths: readonly DrawnPath[]): ShiftedAccuracy {
  let best = { frames: 0, errorM: meanShiftedError(paths, 0) }
  function attempt(frames: number): void {
    const errorM = meanShiftedError(paths, frames)
    if (errorM < best.errorM) best = { frames, errorM }
  }
  for (let frames = SHIFT_FRAMES.least; frames <= SHIFT_FRAMES.most; frames++) attempt(frames)
  for (let round = 1; round <= SHIFT_REFINEMENTS; round++) {
    const centre = best.frames
    attempt(centre - 2 ** -round)
    attempt(centre + 2 ** -round)
  }
  return { shiftMs: best.frames * FRAME_MS, shiftedErrorM: best.errorM }
}

function meanShiftedError(paths: readonly DrawnPath[], shiftFrames: number): number {
  const whole = Math.floor(-shiftFrames)
  const share = -shiftFrames - whole
  const actual = createVector()
  const other = createVector()
  let sum = 0
  let count = 0
  for (const { positions, truth } of paths) {
    const last = truth.frameCount - 1
    for (let index = SETTLING_FRAMES; index <= last; index++) {
      vectorAt(actual, truth.positions, Math.min(index + whole, last))
      lerp(actual, actual, vectorAt(other, truth.positions, Math.min(index + whole + 1, last)), share)
      const error = distance(actual, vectorAt(other, positions, index))
      if (Number.isNaN(error)) continue
      sum += error
      count += 1
    }
  }
  return sum / count
}

const earlierStep = { x: 0, y: 0, z: 0 }
const laterStep = { x: 0, y: 0, z: 0 }
const middle = { x: 0, y: 0, z: 0 }

function velocityChange(positions: Float64Array, index: number): number {
  vectorAt(middle, positions, index - 1)
  subtract(earlierStep, middle, vectorAt(earlierStep, positions, index - 2))
  subtract(laterStep, vectorAt(laterStep, positions, index), middle)
  return length(subtract(laterStep, laterStep, earlierStep)) * FRAMES_PER_S
}

class Distribution {
  count = 0
  private sum = 0
  private readonly values: Float64Array

  constructor(capacity: number) {
    this.values = new Float64Array(capacity)
  }

  /** NaN stands for a frame in which nothing was drawn. */
  add(value: number): void {
    if (Number.isNaN(value)) return
    this.values[this.count++] = value
    this.sum += value
  }

  summarise(): { mean: number; p99: number; max: number } {
    const sorted = this.values.subarray(0, this.count).sort()
    return {
      mean: this.sum / this.count,
      p99: sorted[Math.ceil(this.count * 0.99) - 1] ?? Number.NaN,
      max: sorted.at(-1) ?? Number.NaN,
    }
  }
}

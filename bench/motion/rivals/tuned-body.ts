// The tuned fixed rate for a whole body. A snapshot also has an orientation and an angular velocity, in 4 bytes each.
import { createQuaternion, rotationBetween, turn } from '../../../peer/motion/quaternion.js'
import { addScaled, copy, createVector, lerp, scale, subtract } from '../../../peer/motion/vector.js'
import {
  type EntityFrames,
  FRAMES_PER_S,
  type Frames,
  quaternionAt,
  vectorAt,
} from '../../../sim/traces/resample.js'
import { DrawnPath } from '../../../sim/tuning/accuracy.js'
import { BLEND_S, playFixedRate } from '../../../sim/tuning/baseline.js'
import { meanBodyErrorM } from '../body.js'
import { FRAMES_PER_SNAPSHOT } from './rival.js'
import { accelerationFilters, MOST_FRAMES_PER_SNAPSHOT } from './tuned-fixed-rate.js'

const SPIN_BYTES = 4
/** Pairs of a low-pass and a gain. */
const SPIN_FILTERS = [[1, 0], ...[0.15, 0.5, 1].flatMap((lowPass) => [0.5, 1].map((gain) => [lowPass, gain]))]

export interface BodyPoint {
  wireBytesPerS: number
  meanErrorM: number
  snapshotsPerS: number
}

/** `plain` is 20 Hz with no acceleration, and `tuned` the cheapest rate that is as accurate. Each has its best filters. */
export function tuneBody(frames: Frames, radiusM: number): { plain: BodyPoint; tuned: BodyPoint } {
  const spinFilters = SPIN_FILTERS.map(([lowPass = 1, gain = 1]) =>
    frames.entities.map((truth) => spinsOf(truth, lowPass, gain)),
  )
  function best(interval: number, filters: (Float64Array[] | undefined)[]): BodyPoint {
    const snapshotsPerS = FRAMES_PER_S / interval
    const options = { snapshotsPerS, orientation: true, extraBytes: SPIN_BYTES }
    const played = filters.map((accelerations) => playFixedRate(frames, { ...options, accelerations }))
    const { arrivals, traffic } = played[0] as (typeof played)[number]
    const errorsM = spinFilters.flatMap((spins) => {
      const turned = arrivals.flatMap((way) =>
        frames.entities.map((truth, index) => drawOrientations(truth, way, spins[index] ?? [])),
      )
      return played.map(({ paths }) => meanBodyErrorM(radiusM, paths, turned))
    })
    return { wireBytesPerS: traffic.wireBytesPerS, meanErrorM: Math.min(...errorsM), snapshotsPerS }
  }

  const plain = best(FRAMES_PER_SNAPSHOT, [undefined])
  const filters = accelerationFilters(frames)
  for (let interval = MOST_FRAMES_PER_SNAPSHOT; interval > FRAMES_PER_SNAPSHOT; interval--) {
    const tuned = best(interval, filters)
    if (tuned.meanErrorM <= plain.meanErrorM) return { plain, tuned }
  }
  return { plain, tuned: plain }
}

/** The turn from frame to frame, through a first-order low-pass filter. */
function spinsOf(
  { orientations = new Float64Array(), frameCount, teleports }: EntityFrames,
  lowPass: number,
  gain: number,
): Float64Array {
  const spins = new Float64Array(3 * frameCount)
  const [from, to, turned, spin] = [createQuaternion(), createQuaternion(), createVector(), createVector()]
  for (let index = 1; index < frameCount; index++) {
    rotationBetween(
      turned,
      quaternionAt(from, orientations, index - 1),
      quaternionAt(to, orientations, index),
    )
    if (!teleports.has(index)) lerp(spin, spin, scale(turned, turned, gain * FRAMES_PER_S), lowPass)
    spins.set([spin.x, spin.y, spin.z], 3 * index)
  }
  return spins
}

/** Extrapolated and blended as the position is. */
function drawOrientations(truth: EntityFrames, arrivals: Int32Array, spins: ArrayLike<number>): DrawnPath {
  const path = new DrawnPath(truth)
  const [drawn, predicted] = [createQuaternion(), createQuaternion()]
  const [spin, drawnSpin, twist, twistRate, offset] = [
    createVector(),
    createVector(),
    createVector(),
    createVector(),
    createVector(),
  ]
  let [snapshot, blendStart] = [-1, 0]
  const predict = (index: number) =>
    turn(
      predicted,
      quaternionAt(predicted, truth.orientations ?? [], snapshot),
      spin,
      (index - snapshot) / FRAMES_PER_S,
    )

  for (let index = 0; index < truth.frameCount; index++) {
    const arrived = (arrivals[truth.firstFrame + index] ?? -1) - truth.firstFrame
    if (arrived > snapshot) {
      const isFirst = snapshot < 0
      snapshot = arrived
      blendStart = index - 1
      vectorAt(spin, spins, snapshot)
      if (!isFirst) rotationBetween(twist, predict(blendStart), drawn)
      if (!isFirst) subtract(twistRate, drawnSpin, spin)
    }
    if (snapshot < 0) continue
    const u = Math.min(1, (index - blendStart) / FRAMES_PER_S / BLEND_S)
    scale(offset, twist, 2 * u ** 3 - 3 * u ** 2 + 1)
    addScaled(offset, offset, twistRate, (u ** 3 - 2 * u ** 2 + u) * BLEND_S)
    path.setOrientation(index, turn(drawn, predict(index), offset, 1))
    addScaled(drawnSpin, copy(drawnSpin, spin), twist, (6 * u ** 2 - 6 * u) / BLEND_S)
    addScaled(drawnSpin, drawnSpin, twistRate, 3 * u ** 2 - 4 * u + 1)
  }
  return path
}

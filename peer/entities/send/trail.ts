import { MAX_PATH_POINTS, type PathPoint } from '../../../protocol/pdu-path.js'
import type { Pose } from '../../api/motion.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween, createQuaternion } from '../../motion/quaternion.js'
import { createKnot, fitRates, interpolate, type Knot, ratesBetween } from '../../motion/spline.js'
import { createVector, distance } from '../../motion/vector.js'

/** Samples closer together than this, as from a gaming mouse, replace each other. */
const LEAST_STEP_MS = 4
const MAX_SAMPLES = 128

const drawn = createPose()

/** How far the spline that peers draw may be from a sample. */
export interface Tolerance {
  distance: number
  angle: number
}

/** An entity's recent samples, from which a PDU takes the fewest that describe its path. Times are room time. */
export class Trail {
  /** The entity has teleported since the last sample here. */
  endsInJump = false
  /** The mean distance from the samples to the last path that was taken from them. */
  missM = 0
  private samples: PathPoint[] = []

  /** Keeps what is younger than `keepMs`, and one sample before that. */
  add(roomMs: number, { position, orientation }: Readonly<Pose>, keepMs: number): void {
    if (this.endsInJump) return
    const { samples } = this
    const timeMs = Math.round(roomMs)
    const stepMs = timeMs - (samples.at(-1)?.timeMs ?? -Infinity)
    if (stepMs < 0) return
    if (stepMs === 0 || timeMs - (samples.at(-2)?.timeMs ?? -Infinity) < 2 * LEAST_STEP_MS) samples.pop()
    samples.push({ timeMs, position: createVector(position), orientation: createQuaternion(orientation) })
    while (samples.length > MAX_SAMPLES || (samples[1]?.timeMs ?? Infinity) < timeMs - keepMs) samples.shift()
  }

  /** The entity stayed where it last was until this time. */
  stay(roomMs: number): void {
    const last = this.samples.at(-1)
    if (last && !this.endsInJump && roomMs >= last.timeMs + 1)
      this.samples.push({ ...last, timeMs: Math.floor(roomMs) })
  }

  /** The axes on which the last two samples agree, as those of anything that stands on a floor or at a wall do. */
  stillAxes(): ('x' | 'y' | 'z')[] {
    const [a, b] = this.samples.slice(-2)
    return a && b && !this.endsInJump
      ? (['x', 'y', 'z'] as const).filter((axis) => a.position[axis] === b.position[axis])
      : []
  }

  /** The points for a PDU of the state `end`, from which the trail then starts again. */
  take(end: Knot, keepsRates: boolean, tolerance: Tolerance): PathPoint[] {
    const before = this.samples.filter(({ timeMs }) => timeMs < end.timeMs)
    const last = this.endsInJump ? before.at(-1) : end
    const { points, missM } = last
      ? simplify(
          this.endsInJump ? before : [...before, last],
          keepsRates && !this.endsInJump ? end : undefined,
          tolerance,
        )
      : { points: [], missM: 0 }
    this.missM = missM
    if (!this.endsInJump) points.pop()
    this.endsInJump = false
    this.samples = [
      {
        timeMs: end.timeMs,
        position: createVector(end.position),
        orientation: createQuaternion(end.orientation),
      },
    ]
    return points
  }
}

/** Douglas and Peucker's method, measured against the spline: keep adding the sample that it misses by most. */
function simplify(
  samples: PathPoint[],
  endRates: Pose | undefined,
  tolerance: Tolerance,
): { points: PathPoint[]; missM: number } {
  const chosen = new Set([samples[0], samples.at(-1)])
  for (;;) {
    const points = samples.filter((sample) => chosen.has(sample))
    if (points.length === samples.length) return { points, missM: 0 }
    const knots = knotsThrough(points, endRates)
    let worst = { sample: samples[0], miss: 1 }
    let next = 0
    let missM = 0
    for (const sample of samples) {
      if (chosen.has(sample)) {
        next += 1
        continue
      }
      interpolate(knots[next - 1] as Knot, knots[next] as Knot, sample.timeMs, drawn)
      const awayM = distance(drawn.position, sample.position)
      missM += awayM / samples.length
      const miss = Math.max(
        awayM / tolerance.distance,
        angleBetween(drawn.orientation, sample.orientation) / tolerance.angle,
      )
      if (miss > worst.miss) worst = { sample, miss }
    }
    if (worst.miss === 1 || points.length === MAX_PATH_POINTS) return { points, missM }
    chosen.add(worst.sample)
  }
}

function knotsThrough(points: PathPoint[], endRates: Pose | undefined): Knot[] {
  const knots = points.map(createKnot)
  const [before, end] = knots.slice(-2) as [Knot, Knot]
  const { velocity, angularVelocity } = endRates ?? ratesBetween(before, end)
  Object.assign(end, { velocity, angularVelocity })
  for (const [index, knot] of knots.entries()) fitRates(knots[index - 1], knot, knots[index + 1])
  return knots
}

import { ReckonError } from '../../peer/api/error.js'
import { createQuaternion, normalize, rotationBetween, turn } from '../../peer/motion/quaternion.js'
import { createVector } from '../../peer/motion/vector.js'
import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { printable } from './file-error.js'
import type { Trace, TraceEntity } from './trace.js'

export const FRAMES_PER_S = 60
export const FRAME_MS = 1000 / FRAMES_PER_S
/** Of all entities together: over 18 hours of one, or 11 minutes of a hundred. */
export const MAX_ENTITY_FRAMES = 4_000_000
/** Times are rounded to microseconds, so a sample may miss its own frame by this much. */
const SLACK_S = 1e-6

/** One entity at every frame of its life. The arrays are flat, and start at `firstFrame`. */
export interface EntityFrames {
  id: string
  firstFrame: number
  frameCount: number
  positions: Float64Array
  velocities: Float64Array
  orientations: Float64Array | undefined
  /** Indices into its own frames. */
  teleports: Set<number>
  /** Those in which it was attached or detached. */
  reframes: Set<number>
  /** 1 at each frame that is the first to follow a sample of the file. A feed is moved only in those. */
  sampled: Uint8Array
  /** The trace's own entity, which says what its owner passed and which preset it had. */
  source: TraceEntity
}

/** A trace at 60 frames a second: the truth that every scheme is given, and judged against. */
export interface Frames {
  frameCount: number
  /** By first frame. */
  entities: EntityFrames[]
}

/** Resamples the first `seconds` of a trace on a cubic Hermite spline with centred slopes. */
export function resample(trace: Pick<Trace, 'name' | 'entities'>, seconds = Infinity): Frames {
  const spans = trace.entities
    .map((entity) => {
      const firstFrame = Math.max(0, Math.ceil(((entity.timesS[0] ?? 0) - SLACK_S) * FRAMES_PER_S))
      const endS = Math.min(entity.timesS.at(-1) ?? 0, seconds)
      return { entity, firstFrame, frameCount: Math.floor((endS + SLACK_S) * FRAMES_PER_S) - firstFrame + 1 }
    })
    .filter((span) => span.frameCount > 0)
    .sort((a, b) => a.firstFrame - b.firstFrame)

  const total = spans.reduce((sum, span) => sum + span.frameCount, 0)
  if (total > MAX_ENTITY_FRAMES) {
    const hours = (frames: number): string => `${(frames / FRAMES_PER_S / 3600).toFixed(1)} hours`
    const cause = `its entities live ${hours(total)} in all, and the limit is ${hours(MAX_ENTITY_FRAMES)}`
    const fix = 'check the unit of time, or play only the start with --seconds'
    throw new ReckonError('limit-exceeded', `${printable(trace.name)}: ${cause}; ${fix}`)
  }
  return {
    frameCount: spans.reduce((most, span) => Math.max(most, span.firstFrame + span.frameCount), 0),
    entities: spans.map((span) => resampleEntity(span.entity, span.firstFrame, span.frameCount)),
  }
}

/** Copies the vector at `index` of a flat array. */
export function vectorAt(out: Vec3, values: ArrayLike<number>, index: number): Vec3 {
  out.x = values[index * 3] ?? 0
  out.y = values[index * 3 + 1] ?? 0
  out.z = values[index * 3 + 2] ?? 0
  return out
}

/** Copies the quaternion at `index` of a flat array. */
export function quaternionAt(out: Quat, values: ArrayLike<number>, index: number): Quat {
  out.x = values[index * 4] ?? 0
  out.y = values[index * 4 + 1] ?? 0
  out.z = values[index * 4 + 2] ?? 0
  out.w = values[index * 4 + 3] ?? 1
  return out
}

function resampleEntity(entity: TraceEntity, firstFrame: number, frameCount: number): EntityFrames {
  const { timesS } = entity
  const jumps = new Set(entity.teleports)
  const reframes = new Set(entity.sent?.reframes)
  const slopes = entity.velocities ?? centredSlopes(entity, jumps)
  const frames: EntityFrames = {
    id: entity.id,
    firstFrame,
    frameCount,
    positions: new Float64Array(frameCount * 3),
    velocities: new Float64Array(frameCount * 3),
    orientations: entity.orientations && new Float64Array(frameCount * 4),
    teleports: new Set(),
    reframes: new Set(),
    sampled: new Uint8Array(frameCount),
    source: entity,
  }

  let from = 0
  for (let frame = 0; frame < frameCount; frame++) {
    const timeS = (firstFrame + frame) / FRAMES_PER_S
    while ((timesS[from + 1] ?? Infinity) <= timeS + SLACK_S) {
      from += 1
      frames.sampled[frame] = 1
      if (jumps.has(from) && frame > 0) frames.teleports.add(frame)
      if (reframes.has(from)) frames.reframes.add(frame)
    }
    // Before a teleport there is nothing to head for, so the entity waits at its last sample.
    const to = from + 1 < timesS.length && !jumps.has(from + 1) ? from + 1 : from
    const startS = timesS[from] ?? 0
    const spanS = to === from ? 1 : (timesS[to] ?? 0) - startS
    const u = to === from ? 0 : (timeS - startS) / spanS

    for (let axis = 0; axis < 3; axis++) {
      const p0 = entity.positions[from * 3 + axis] ?? 0
      const step = (entity.positions[to * 3 + axis] ?? 0) - p0
      const m0 = (slopes[from * 3 + axis] ?? 0) * spanS
      const m1 = (slopes[to * 3 + axis] ?? 0) * spanS
      const c = 3 * step - 2 * m0 - m1
      const d = m0 + m1 - 2 * step
      frames.positions[frame * 3 + axis] = p0 + u * (m0 + u * (c + u * d))
      frames.velocities[frame * 3 + axis] = (m0 + u * (2 * c + 3 * u * d)) / spanS
    }
    if (entity.orientations) frames.orientations?.set(slerp(entity.orientations, from, to, u), frame * 4)
  }
  return frames
}

/** One-sided at each end and beside a teleport. */
function centredSlopes({ timesS, positions }: TraceEntity, jumps: Set<number>): Float64Array {
  const slopes = new Float64Array(positions.length)
  for (let index = 0; index < timesS.length; index++) {
    const before = index > 0 && !jumps.has(index) ? index - 1 : index
    const after = index + 1 < timesS.length && !jumps.has(index + 1) ? index + 1 : index
    const spanS = (timesS[after] ?? 0) - (timesS[before] ?? 0)
    for (let axis = 0; axis < 3 && spanS > 0; axis++) {
      slopes[index * 3 + axis] =
        ((positions[after * 3 + axis] ?? 0) - (positions[before * 3 + axis] ?? 0)) / spanS
    }
  }
  return slopes
}

function slerp(orientations: number[], from: number, to: number, share: number): number[] {
  const start = quaternionAt(createQuaternion(), orientations, from)
  const end = quaternionAt(createQuaternion(), orientations, to)
  const rotation = rotationBetween(createVector(), normalize(start, start), normalize(end, end))
  const { x, y, z, w } = turn(end, start, rotation, share)
  return [x, y, z, w]
}

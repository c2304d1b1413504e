import type { RecordedMotion } from '../../peer/api/recording.js'
import { roundTime, usualStep } from './times.js'
import type { TraceEntity } from './trace.js'

/** The library's own rule: an entity rests once it is unmoved for three usual intervals, and at least this. */
const MIN_PAUSE_S = 0.25
const PAUSE_STEPS = 3
const FRAME_S = 1 / 60
/** How many numbers a sample has in each array. */
export const WIDTHS = [
  ['positions', 3],
  ['velocities', 3],
  ['orientations', 4],
] as const

export function recordedEntity(motion: RecordedMotion): TraceEntity {
  const entity = fillPauses(motion)
  const [startMs = 0] = motion.timesMs
  if (motion.channels) {
    entity.channels = motion.channels.map(({ timesMs, ...channel }) => ({
      ...channel,
      afterS: timesMs.map((timeMs) => roundTime((timeMs - startMs) / 1000)),
    }))
  }
  if (!motion.rides?.length) return entity
  // The changes of frame are passed as teleports, so that their indices come back moved like any others.
  const {
    positions,
    velocities,
    orientations,
    teleports: reframes = [],
  } = fillPauses(inParentsFrames(motion))
  return { ...entity, sent: { positions, velocities, orientations, reframes } }
}

/** Its `teleports` are the changes of frame. A replay has no parents, so the stretches are joined end to end. */
function inParentsFrames(motion: RecordedMotion): RecordedMotion {
  const { rides = [], timesMs, positions, velocities, orientations } = motion
  const sent = { ...motion, ...structuredClone({ positions, velocities, orientations }) }
  const changes = new Set<number>()
  for (const ride of rides) {
    for (const [name, width] of WIDTHS) {
      const values = sent[name]
      if (values) for (const [at, value] of ride[name].entries()) values[ride.start * width + at] = value
    }
    changes.add(ride.start).add(ride.start + ride.positions.length / 3)
  }
  const shift = [0, 0, 0]
  for (let at = 3; at < sent.positions.length; at++) {
    const [value = 0, before = 0] = [sent.positions[at], sent.positions[at - 3]]
    if (changes.has(Math.floor(at / 3))) shift[at % 3] = before - value
    sent.positions[at] = value + (shift[at % 3] ?? 0)
  }
  return { ...sent, teleports: [...changes].filter((index) => index > 0 && index < timesMs.length) }
}

/** A recording has no samples while an entity is not moved, so this writes out its rest or its coasting. */
function fillPauses(motion: RecordedMotion): TraceEntity {
  const timesS = motion.timesMs.map((timeMs) => roundTime(timeMs / 1000))
  const stepS = timesS.length > 2 ? (usualStep([timesS]) ?? FRAME_S) : FRAME_S
  const pauseS = Math.max(MIN_PAUSE_S, PAUSE_STEPS * stepS)
  const teleports = new Set(motion.teleports)
  const entity: TraceEntity = {
    id: motion.id,
    timesS: [],
    positions: [],
    teleports: [],
    ...(motion.velocities ? { velocities: [] } : { positionsOnly: true }),
    ...(motion.preset && { preset: motion.preset }),
    ...(motion.orientations && { orientations: [] }),
  }

  /** Sample `index` as it stands `laterS` after it was taken. */
  function append(index: number, laterS: number): void {
    const part = (values: number[] = [], width = 3): number[] =>
      values.slice(index * width, (index + 1) * width)
    const velocity = laterS === 0 || motion.coast ? part(motion.velocities) : [0, 0, 0]
    entity.timesS.push((timesS[index] ?? 0) + laterS)
    entity.positions.push(
      ...part(motion.positions).map((value, axis) => value + (velocity[axis] ?? 0) * laterS),
    )
    entity.velocities?.push(...velocity)
    entity.orientations?.push(...part(motion.orientations, 4))
  }

  for (const [index, timeS] of timesS.entries()) {
    if (teleports.has(index)) entity.teleports?.push(entity.timesS.length)
    append(index, 0)
    const untilNextS = (timesS[index + 1] ?? motion.endMs / 1000) - timeS
    if (untilNextS <= pauseS) continue
    // Two samples at each end keep the spline straight in between.
    for (const laterS of [stepS / 2, stepS, untilNextS - 1.5 * stepS, untilNextS - stepS])
      append(index, laterS)
  }
  return entity
}

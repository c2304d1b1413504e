import type { RecordedMotion } from '../../peer/api/recording.js'
import { roundTime, usualStep } from './times.js'
import type { TraceEntity } from './trace.js'

/** The library's own rule: an entity rests once it is unmoved for three usual intervals, and at least this. */
const MIN_PAUSE_S = 0.25
const PAUSE_STEPS = 3
const FRAME_S = 1 / 60

/** A recording has no samples while an entity is not moved, so this writes out its rest or its coasting. */
export function recordedEntity(motion: RecordedMotion): TraceEntity {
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

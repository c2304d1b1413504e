import type { RecordedMotion } from '../../peer/api/recording.js'
import { roundTime, usualStep } from './times.js'
import type { TraceEntity } from './trace.js'

/** The library's own rule: an entity rests once it is unmoved for three usual intervals, and at least this. */
const MIN_PAUSE_S = 0.25
const PAUSE_STEPS = 3
const FRAME_S = 1 / 60

/** A recording has no samples while an entity is not moved, so this writes out the rest that a pause means. */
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
    ...(motion.orientations && { orientations: [] }),
  }

  function append(index: number, timeS: number, resting: boolean): void {
    const part = (values: number[] = [], width = 3): number[] =>
      values.slice(index * width, (index + 1) * width)
    entity.timesS.push(timeS)
    entity.positions.push(...part(motion.positions))
    entity.velocities?.push(...(resting ? [0, 0, 0] : part(motion.velocities)))
    entity.orientations?.push(...part(motion.orientations, 4))
  }

  for (const [index, timeS] of timesS.entries()) {
    if (teleports.has(index)) entity.teleports?.push(entity.timesS.length)
    append(index, timeS, false)
    const nextS = timesS[index + 1] ?? motion.endMs / 1000
    if (nextS - timeS <= pauseS) continue
    // Two resting samples at each end keep the slopes of the spline at zero in between.
    for (const restS of [timeS + stepS / 2, timeS + stepS, nextS - 1.5 * stepS, nextS - stepS]) {
      append(index, restS, true)
    }
  }
  return entity
}

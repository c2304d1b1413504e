import type { Quat, Vec3 } from '../../protocol/geometry.js'
import type { RecordedMotion, RecordingEvents } from '../api/recording.js'

type Move = RecordingEvents['move']
type Owned = Move['entity']

/** The samples of every entity that this node owned while recording, up to a limit. */
export class MotionLog {
  sampleCount = 0
  full = false
  private readonly all: RecordedMotion[] = []
  private readonly current = new Map<Owned, RecordedMotion>()

  constructor(
    private readonly maxSamples: number,
    private readonly unitsPerMetre: number,
  ) {}

  add({ entity, sample, timeMs, teleport }: Move): void {
    if (this.sampleCount >= this.maxSamples) this.full = true
    if (this.full) return
    const motion = this.current.get(entity) ?? this.begin(entity)
    const roundedMs = round(timeMs, 1e3)
    const lastMs = motion.timesMs.at(-1) ?? -Infinity
    // Of two samples for one instant the later is the truth, as it is for the send rule.
    const index = roundedMs > lastMs ? motion.timesMs.push(roundedMs) - 1 : motion.timesMs.length - 1
    if (roundedMs > lastMs) this.sampleCount += 1
    motion.endMs = Math.max(motion.endMs, roundedMs)
    if (teleport && index > 0 && motion.teleports.at(-1) !== index) motion.teleports.push(index)
    if (sample.coast) motion.coast = true

    this.putVector(motion.positions, index, sample.position)
    // A spawn or a teleport often gives only a position, even where every move has a velocity.
    if (!sample.velocity && index > 0 && !teleport) delete motion.velocities
    if (motion.velocities) this.putVector(motion.velocities, index, sample.velocity ?? entity.velocity)
    if (sample.orientation) motion.orientations ??= []
    if (motion.orientations) putOrientation(motion.orientations, index, entity.orientation)
  }

  /** Notes which entities still exist, and takes in those that have never been moved. */
  mark(owned: Iterable<Owned>, timeMs: number): void {
    for (const entity of this.current.keys()) {
      if (!entity.present || !entity.isMine) this.current.delete(entity)
    }
    for (const entity of owned) {
      const motion = this.current.get(entity)
      if (!motion) this.add({ entity, sample: { position: entity.position }, timeMs, teleport: false })
      else if (!this.full) {
        motion.endMs = Math.max(motion.endMs, round(timeMs, 1e3))
        motion.preset = entity.settings.preset
      }
    }
  }

  copy(): RecordedMotion[] {
    return structuredClone(this.all)
  }

  private begin(entity: Owned): RecordedMotion {
    const { id, kind } = entity
    const motion = {
      id,
      kind,
      preset: entity.settings.preset,
      timesMs: [],
      positions: [],
      velocities: [],
      teleports: [],
      endMs: -Infinity,
    }
    this.all.push(motion)
    this.current.set(entity, motion)
    return motion
  }

  /** Keeps metres, which every release reads. Micrometres are far finer than any threshold, and halve the file. */
  private putVector(values: number[], index: number, { x, y, z = 0 }: Vec3): void {
    const units = this.unitsPerMetre
    values.length = index * 3
    values.push(round(x / units, 1e6), round(y / units, 1e6), round(z / units, 1e6))
  }
}

/** The first orientation given also stands for the samples before it. */
function putOrientation(values: number[], index: number, { x, y, z, w }: Quat): void {
  values.length = Math.min(values.length, index * 4)
  while (values.length <= index * 4) values.push(round(x, 1e6), round(y, 1e6), round(z, 1e6), round(w, 1e6))
}

function round(value: number, scale: number): number {
  return Math.round(value * scale) / scale
}

import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { SCALE_CHANNELS } from '../../protocol/pdu-channels.js'
import type { Channels } from '../api/entity.js'
import type { RecordedMotion, RecordedRide, RecordingEvents } from '../api/recording.js'
import { ZERO } from '../motion/vector.js'

type Move = RecordingEvents['move']
type Owned = Move['entity']

/** An attached entity that has not been moved for this long is sampled wherever its parent takes it. */
const STILL_MS = 100
/** Frames and steps may both run, and one sample a frame is enough. */
const LEAST_CARRY_STEP_MS = 12

/** The samples of every entity that this node owned while recording, up to a limit. */
export class MotionLog {
  sampleCount = 0
  full = false
  private readonly all: RecordedMotion[] = []
  private readonly current = new Map<Owned, RecordedMotion>()
  private readonly riders = new Map<Owned, RecordedRide>()
  /** The room time of each entity's own last move. */
  private readonly movedMs = new WeakMap<Owned, number>()

  constructor(
    private readonly maxSamples: number,
    private readonly unitsPerMetre: number,
    private readonly onFull: () => void,
  ) {}

  add({ entity, sample, parentId, timeMs, teleport }: Move): void {
    // Events wait for the listener that caused them. If that went on to change the parent, a sample of that follows.
    if (parentId !== parentIdOf(entity) || this.isFull()) return
    const motion = this.current.get(entity) ?? this.begin(entity, timeMs)
    const index = this.indexAt(motion, timeMs)
    if (teleport && index > 0 && motion.teleports.at(-1) !== index) motion.teleports.push(index)
    this.movedMs.set(entity, timeMs)
    if (sample.coast) motion.coast = true
    // A spawn or a teleport often gives only a position, even where every move has a velocity.
    if (!sample.velocity && index > 0 && !teleport) delete motion.velocities
    if (sample.orientation || parentId) motion.orientations ??= []

    const ride = this.rideAt(entity, motion, index)
    if (ride) this.putRide(ride, index, entity, sample.position, sample.velocity ?? ZERO)
    const { position, velocity = entity.velocity } = ride ? entity : sample
    this.putPose(motion, index, position, velocity, entity.orientation)
    if (this.riders.size > 0) this.carry(timeMs, entity)
  }

  addChannel({ entity, name, value, threshold, timeMs }: RecordingEvents['channel']): void {
    const motion = this.current.get(entity)
    if (motion) this.putChannel(motion, name, value, timeMs, threshold)
  }

  /**
   * Samples the attached entities that ride on `root`, an own entity that was just moved. Without it, in a frame or a
   * step, those with no own entity above them that is being moved: that one may not have had this frame's move yet.
   */
  carry(timeMs: number, root?: Owned, localMs?: number): void {
    const isMoving = (entity: Owned): boolean => timeMs - (this.movedMs.get(entity) ?? -Infinity) <= STILL_MS
    for (const [entity, ride] of this.riders) {
      const motion = this.current.get(entity)
      if (!motion || !entity.present || !entity.isMine || ride.parentId !== parentIdOf(entity)) continue
      const ancestors = ancestorsOf(entity)
      if (root ? !ancestors.includes(root) : ancestors.some(isMoving)) continue
      const sinceLastMs = timeMs - (motion.timesMs.at(-1) ?? 0)
      // In the instant of its own move, the parent may have been moved after it.
      const isSameInstant = Math.abs(sinceLastMs) < 1e-3
      const isDue = !isMoving(entity) && sinceLastMs >= LEAST_CARRY_STEP_MS
      if (!(isSameInstant || isDue) || this.isFull()) continue
      const index = this.indexAt(motion, timeMs)
      if (isDue) this.putRide(ride, index, entity, entity.localPosition, ZERO)
      const { position, velocity, orientation } = entity.poseAt(localMs)
      this.putPose(motion, index, position, velocity, orientation)
    }
  }

  /** Notes which entities still exist, and takes in those that have never been moved. */
  mark(owned: Iterable<Owned>, timeMs: number): void {
    for (const entity of this.current.keys()) {
      if (entity.present && entity.isMine) continue
      this.current.delete(entity)
      this.riders.delete(entity)
    }
    for (const entity of owned) {
      const motion = this.current.get(entity)
      if (!motion) {
        const sample = { position: entity.localPosition }
        this.add({ entity, sample, parentId: parentIdOf(entity), timeMs, teleport: false })
      } else if (!this.full) {
        motion.endMs = Math.max(motion.endMs, round(timeMs, 1e3))
        motion.preset = entity.settings.preset
      }
    }
  }

  /** The tuner must know under which settings a row's bytes were sent. */
  noteSettings(timeMs: number): void {
    for (const [entity, motion] of this.current) this.putSettings(motion, entity, timeMs)
  }

  copy(): RecordedMotion[] {
    return structuredClone(this.all)
  }

  private isFull(): boolean {
    if (!this.full && this.sampleCount >= this.maxSamples) {
      this.full = true
      this.onFull()
    }
    return this.full
  }

  private begin(entity: Owned, timeMs: number): RecordedMotion {
    const { id, kind, scale } = entity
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
    this.putSettings(motion, entity, timeMs)
    const channels = Object.entries(entity.channels as Channels)
    const axes = [scale.x, scale.y, scale.z]
    if (axes.some((size) => size !== 1))
      channels.push(...SCALE_CHANNELS.map((name, axis): [string, number] => [name, axes[axis] ?? 1]))
    for (const [name, value] of channels) this.putChannel(motion, name, value, timeMs)
    return motion
  }

  /** Of two samples for one instant the later is the truth, as it is for the send rule. */
  private indexAt(motion: RecordedMotion, timeMs: number): number {
    const roundedMs = round(timeMs, 1e3)
    if (roundedMs > (motion.timesMs.at(-1) ?? -Infinity)) {
      motion.timesMs.push(roundedMs)
      this.sampleCount += 1
    }
    motion.endMs = Math.max(motion.endMs, roundedMs)
    return motion.timesMs.length - 1
  }

  /** The ride that a sample of the entity's own belongs to, if it is attached. */
  private rideAt(entity: Owned, motion: RecordedMotion, index: number): RecordedRide | undefined {
    const parentId = parentIdOf(entity)
    let ride = this.riders.get(entity)
    this.riders.delete(entity)
    if (ride && ride.parentId !== parentId) {
      // This sample may take the place of the ride's last.
      const count = index - ride.start
      ride.positions.length = ride.velocities.length = 3 * count
      ride.orientations.length = 4 * count
      if (count === 0) motion.rides?.pop()
      ride = undefined
    }
    if (parentId === undefined) return undefined
    if (!ride) {
      ride = { parentId, start: index, positions: [], velocities: [], orientations: [] }
      motion.rides ??= []
      motion.rides.push(ride)
    }
    this.riders.set(entity, ride)
    return ride
  }

  private putSettings(motion: RecordedMotion, { settings }: Owned, timeMs: number): void {
    const { angleThreshold, predictor, heartbeatMs } = settings
    const now = { threshold: settings.threshold / this.unitsPerMetre, angleThreshold, predictor, heartbeatMs }
    const last = motion.settings?.at(-1)
    const isSame = JSON.stringify(last) === JSON.stringify({ timeMs: last?.timeMs, ...now })
    if (last && (isSame || this.isFull())) return
    if (last) this.sampleCount += 1
    motion.settings ??= []
    motion.settings.push({ timeMs: round(timeMs, 1e3), ...now })
  }

  private putRide(ride: RecordedRide, index: number, entity: Owned, position: Vec3, velocity: Vec3): void {
    this.putPose(ride, index - ride.start, position, velocity, entity.localOrientation)
  }

  private putPose(
    path: Pick<RecordedMotion, 'positions' | 'velocities' | 'orientations'>,
    index: number,
    position: Vec3,
    velocity: Vec3,
    orientation: Quat,
  ): void {
    this.putVector(path.positions, index, position)
    if (path.velocities) this.putVector(path.velocities, index, velocity)
    if (path.orientations) putOrientation(path.orientations, index, orientation)
  }

  private putChannel(
    motion: RecordedMotion,
    name: string,
    value: Channels[string],
    timeMs: number,
    threshold?: number,
  ): void {
    motion.channels ??= []
    let channel = motion.channels.find((each) => each.name === name)
    const kept = typeof value === 'number' ? round(value, 1e6) : value
    if (channel && typeof value === 'number') channel.threshold = threshold
    // The first values are always kept, so that no channel is left without one.
    if (channel && (channel.values.at(-1) === kept || this.isFull())) return
    if (!channel) {
      channel = {
        name,
        timesMs: [],
        values: [],
        ...(typeof value === 'number' && threshold && { threshold }),
      }
      motion.channels.push(channel)
    }
    const roundedMs = round(timeMs, 1e3)
    if (roundedMs > (channel.timesMs.at(-1) ?? -Infinity)) {
      channel.timesMs.push(roundedMs)
      this.sampleCount += 1
    }
    channel.values[channel.timesMs.length - 1] = kept
  }

  /** Keeps metres, which every release reads. Micrometres are far finer than any threshold, and halve the file. */
  private putVector(values: number[], index: number, { x, y, z = 0 }: Vec3): void {
    const units = this.unitsPerMetre
    values.length = index * 3
    values.push(round(x / units, 1e6), round(y / units, 1e6), round(z / units, 1e6))
  }
}

function parentIdOf({ parent }: Owned): string | undefined {
  return parent && ('key' in parent ? `#${parent.key}` : parent.id)
}

function ancestorsOf({ parent }: Owned): Owned[] {
  return parent && 'id' in parent ? [parent, ...ancestorsOf(parent)] : []
}

/** The first orientation given also stands for the samples before it. */
function putOrientation(values: number[], index: number, { x, y, z, w }: Quat): void {
  values.length = Math.min(values.length, index * 4)
  while (values.length <= index * 4) values.push(round(x, 1e6), round(y, 1e6), round(z, 1e6), round(w, 1e6))
}

function round(value: number, scale: number): number {
  return Math.round(value * scale) / scale
}

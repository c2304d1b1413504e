import type { ChannelSample, Entity } from '../../peer/api/entity.js'
import type { MotionSample, Preset } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { ChannelValues, scaleAxisOf } from '../../peer/entities/channels.js'
import { createQuaternion } from '../../peer/motion/quaternion.js'
import { createVector, equals, scale } from '../../peer/motion/vector.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { ChannelReader } from '../traces/channel-reader.js'
import { type EntityFrames, FRAMES_PER_S, type Frames, quaternionAt, vectorAt } from '../traces/resample.js'
import type { TraceChannel, TraceEntity } from '../traces/trace.js'

/** What the owner passes besides the position. */
export interface PassOptions {
  /** False leaves it to the estimator. Default: what a recording's owner did, and for other files true with `vehicle`. */
  velocity?: boolean
  /** Default true, where the trace has one. */
  orientation?: boolean
  /** For every entity. Default: the one that each was recorded with. */
  preset?: Preset
}

/** The slope of a file's path stands in for a vehicle's physics. Hands, pointers and feeds have no such source. */
export function passesVelocity(entity: TraceEntity, options: PassOptions): boolean {
  const isVehicle = (options.preset ?? entity.preset ?? 'vehicle') === 'vehicle'
  return options.velocity ?? (isVehicle ? !entity.positionsOnly : entity.velocities !== undefined)
}

/** Owns a trace's entities in a room: spawns, moves and despawns them, frame by frame. */
export class Player {
  /** The entities that exist at the frame last played. */
  readonly live: Map<EntityFrames, Entity> = new Map()
  private readonly channels = new WeakMap<EntityFrames, ChannelReader>()
  private nextEntity = 0
  private readonly position = createVector()
  private readonly velocity = createVector()
  private readonly orientation = createQuaternion()

  constructor(
    private readonly room: Room,
    private readonly frames: Frames,
    private readonly options: PassOptions & { kind?: string },
  ) {}

  /** Frames must follow one another. `timeMs` is the frame's time on the room's local clock. */
  play(frame: number, timeMs: number): void {
    for (const [truth, entity] of this.live) {
      const index = frame - truth.firstFrame
      if (index <= 0) continue
      if (index >= truth.frameCount) {
        entity.despawn()
        this.live.delete(truth)
      } else this.move(entity, truth, index, timeMs)
    }
    let truth = this.frames.entities[this.nextEntity]
    while (truth?.firstFrame === frame) {
      const { kind, preset = truth.source.preset } = this.options
      const { channels } = truth.source
      if (channels) this.channels.set(truth, new ChannelReader(channels))
      const first = { ...this.sample(truth, 0, timeMs), ...this.channelsAt(truth, 0) }
      const channelThresholds = channels && thresholdsOf(channels)
      const kept = this.live.get(truth)
      if (kept) kept.teleport(first)
      else this.live.set(truth, this.room.spawn({ kind, preset, channelThresholds, ...first }))
      truth = this.frames.entities[++this.nextEntity]
    }
  }

  /**
   * Makes ready to play from frame 0 again. Entities that begin before `keptFrames` will jump back to their start, with
   * all that their predictors have learnt; the others are despawned.
   */
  rewind(keptFrames = 0): void {
    for (const [truth, entity] of this.live) {
      if (truth.firstFrame < keptFrames) continue
      entity.despawn()
      this.live.delete(truth)
    }
    this.nextEntity = 0
  }

  private move(entity: Entity, truth: EntityFrames, index: number, timeMs: number): void {
    const extras = this.channelsAt(truth, index)
    const sample = extras
      ? { ...this.sample(truth, index, timeMs), ...extras }
      : this.sample(truth, index, timeMs)
    const isRescaled = extras?.scale !== undefined && !equals(extras.scale, entity.scale)
    if (truth.teleports.has(index)) entity.teleport(sample)
    // A change of parent is one reliable message with a PDU in it, and so is a key state.
    else if (truth.reframes.has(index)) entity.move({ ...sample, key: true })
    else if (isRescaled || this.isMoved(truth, index)) entity.move(sample)
    else if (extras?.channels) entity.setChannels(extras.channels, timeMs)
  }

  private channelsAt(truth: EntityFrames, index: number): (ChannelSample & { scale?: Vec3 }) | undefined {
    const reader = this.channels.get(truth)
    if (!reader) return undefined
    const afterS = (truth.firstFrame + index) / FRAMES_PER_S - (truth.source.timesS[0] ?? 0)
    const given = Object.entries(reader.valuesAt(Math.max(afterS, 0)))
    const values = new ChannelValues(undefined)
    for (const [name, value] of given) values.set(name, value)
    return {
      channels: values.channels,
      scale: given.some(([name]) => scaleAxisOf(name)) ? values.scale : undefined,
    }
  }

  /** A browser reports a pointer only when it moves, and a feed gives nothing between its fixes. */
  private isMoved(truth: EntityFrames, index: number): boolean {
    const { preset = truth.source.preset, orientation = true } = this.options
    if (preset === 'feed') return truth.sampled[index] === 1
    if (preset !== 'pointer') return true
    return hasChanged(truth.positions, index, 3) || (orientation && hasChanged(truth.orientations, index, 4))
  }

  private sample(truth: EntityFrames, index: number, timeMs: number): MotionSample {
    const { orientation = true } = this.options
    const inUnits = (out: Vec3, metres: Float64Array): Vec3 =>
      scale(out, vectorAt(out, metres, index), this.room.unitsPerMetre)
    const orientations = orientation ? truth.orientations : undefined
    return {
      position: inUnits(this.position, truth.positions),
      velocity: passesVelocity(truth.source, this.options)
        ? inUnits(this.velocity, truth.velocities)
        : undefined,
      orientation: orientations && quaternionAt(this.orientation, orientations, index),
      timeMs,
    }
  }
}

function thresholdsOf(channels: TraceChannel[]): Record<string, number> {
  return Object.fromEntries(
    channels.flatMap(({ name, threshold }) =>
      threshold ? [[scaleAxisOf(name) ? 'scale' : name, threshold]] : [],
    ),
  )
}

function hasChanged(values: Float64Array | undefined, index: number, width: number): boolean {
  const now = values?.subarray(index * width, (index + 1) * width)
  return now?.some((value, part) => value !== values?.[(index - 1) * width + part]) ?? false
}

import type { Entity } from '../../peer/api/entity.js'
import type { MotionSample } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { createQuaternion } from '../../peer/motion/quaternion.js'
import { createVector } from '../../peer/motion/vector.js'
import { type EntityFrames, type Frames, quaternionAt, vectorAt } from '../traces/resample.js'

/** What the owner passes besides the position. */
export interface PassOptions {
  /** False leaves it to the estimator. Default: true, except where a recording's owner passed none. */
  velocity?: boolean
  /** Default true, where the trace has one. */
  orientation?: boolean
}

/** Owns a trace's entities in a room: spawns, moves and despawns them, frame by frame. */
export class Player {
  /** The entities that exist at the frame last played. */
  readonly live: Map<EntityFrames, Entity> = new Map()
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
      if (index >= truth.frameCount) {
        entity.despawn()
        this.live.delete(truth)
      } else if (truth.teleports.has(index)) entity.teleport(this.sample(truth, index, timeMs))
      else entity.move(this.sample(truth, index, timeMs))
    }
    let truth = this.frames.entities[this.nextEntity]
    while (truth?.firstFrame === frame) {
      this.live.set(truth, this.room.spawn({ kind: this.options.kind, ...this.sample(truth, 0, timeMs) }))
      truth = this.frames.entities[++this.nextEntity]
    }
  }

  /** Despawns everything, so that it can play from frame 0 again. */
  rewind(): void {
    for (const entity of this.live.values()) entity.despawn()
    this.live.clear()
    this.nextEntity = 0
  }

  private sample(truth: EntityFrames, index: number, timeMs: number): MotionSample {
    const { velocity = !truth.positionsOnly, orientation = true } = this.options
    const orientations = orientation ? truth.orientations : undefined
    return {
      position: vectorAt(this.position, truth.positions, index),
      velocity: velocity ? vectorAt(this.velocity, truth.velocities, index) : undefined,
      orientation: orientations && quaternionAt(this.orientation, orientations, index),
      timeMs,
    }
  }
}

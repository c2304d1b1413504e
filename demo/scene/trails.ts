import type { Entity, Vec3 } from 'reckon-mesh'
import type { DemoNode } from '../node/node.js'

export const TRAIL_MS = 3500
const STEPS_PER_SAMPLE = 2
/** A line across a longer gap between samples would show a path that nothing took. */
const STALL_MS = 200
const BLEND_SAMPLES = 10
const MAX_TRAILS = 32

export interface Stamped<Value> {
  readonly value: Value
  /** On the scale of `performance.now()`. */
  readonly atMs: number
  /** True if it does not continue from the one before. */
  readonly jumped?: boolean
}

/** The last few seconds of one entity. */
export class Trail {
  readonly path: Stamped<Vec3>[] = []
  /** Of an owned entity only: where the other nodes were predicting it. */
  readonly shadowPath: Stamped<Vec3>[] = []
  readonly pdus: Stamped<Vec3>[] = []
  readonly blends: Stamped<Vec3[]>[] = []
  private teleports: number
  private shadowJumped = false

  constructor(private readonly entity: Entity) {
    this.teleports = entity.teleports
  }

  sample(atMs: number): void {
    const { entity } = this
    const stalled = atMs - (this.path.at(-1)?.atMs ?? atMs) > STALL_MS
    const jumped = stalled || entity.teleports !== this.teleports
    this.path.push({ value: entity.poseAt(atMs).position, atMs, jumped })
    this.teleports = entity.teleports
    if (entity.isMine) {
      this.shadowPath.push({
        value: entity.shadowAt(atMs).position,
        atMs,
        jumped: jumped || this.shadowJumped,
      })
      this.shadowJumped = false
    }
    for (const list of [this.path, this.shadowPath, this.pdus, this.blends]) {
      while (list[0] && atMs - list[0].atMs > TRAIL_MS) list.shift()
    }
  }

  markPdu(position: Vec3, atMs: number): void {
    const { entity } = this
    this.pdus.push({ value: { ...position }, atMs })
    this.shadowJumped = true
    if (entity.isMine) return

    // The blend has just been planned, so the poses to come are its curve.
    const stepMs = entity.settings.blendMs / BLEND_SAMPLES
    const curve = Array.from(
      { length: BLEND_SAMPLES + 1 },
      (_, step) => entity.poseAt(atMs + step * stepMs).position,
    )
    const interrupted = this.blends.at(-1)
    interrupted?.value.splice(Math.ceil((atMs - interrupted.atMs) / stepMs) + 1)
    this.blends.push({ value: curve, atMs })
  }
}

/** Keeps trails while the page can be seen. They are sampled by the ticker, so slow frames do not coarsen them. */
export function keepTrails(
  { room, afterStep }: DemoNode,
  leavesTrail: (entity: Entity) => boolean,
): ReadonlyMap<Entity, Trail> {
  const trails = new Map<Entity, Trail>()
  room.on('pdu', ({ entity, position }) => trails.get(entity)?.markPdu(position, performance.now()))
  let steps = 0
  afterStep((timeMs) => {
    if (steps++ % STEPS_PER_SAMPLE !== 0) return
    if (document.hidden) return trails.clear()
    for (const entity of trails.keys()) {
      if (!entity.present) trails.delete(entity)
    }
    for (const entity of [...room.owned.values(), ...room.replicas.values()]) {
      if (trails.size === MAX_TRAILS) break
      if (!trails.has(entity) && leavesTrail(entity)) trails.set(entity, new Trail(entity))
    }
    for (const trail of trails.values()) trail.sample(timeMs)
  })
  return trails
}

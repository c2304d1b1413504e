import type { Entity, Parent, Vec3 } from 'reckon-mesh'
import { distance } from '../../flight/geometry.js'
import { facing, headingOf } from './heading.js'

export const HOP_S = 0.35
const HOP_HEIGHT_M = 0.5
/** What comes back from a reload is in its place already. */
const THERE_M = 0.01

/** Attaches an entity, and takes it in a short arc to its place on the parent. */
export class Hop {
  private readonly from: Vec3
  private readonly fromHeading: number
  private progress = 0

  constructor(
    private readonly entity: Entity,
    parent: Parent,
    private readonly to: Vec3,
  ) {
    entity.attach(parent)
    this.from = { ...entity.localPosition }
    this.fromHeading = headingOf(entity.localOrientation)
    if (distance(this.from, to) < THERE_M) this.progress = 1
  }

  get hasArrived(): boolean {
    return this.progress === 1
  }

  /** Once it has arrived it is moved no more, and costs only heartbeats however the parent moves. */
  step(dtS: number): void {
    if (this.hasArrived) return
    this.progress = Math.min(this.progress + dtS / HOP_S, 1)
    const { from, to, progress } = this
    const left = 1 - progress * progress * (3 - 2 * progress)
    const position = {
      x: to.x + (from.x - to.x) * left,
      y: to.y + (from.y - to.y) * left + 4 * left * (1 - left) * HOP_HEIGHT_M,
      z: to.z + (from.z - to.z) * left,
    }
    const velocity = this.hasArrived ? { x: 0, y: 0, z: 0 } : undefined
    this.entity.move({ position, velocity, orientation: facing(this.fromHeading * left) })
  }
}

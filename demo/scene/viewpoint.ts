import type { Entity } from 'reckon-mesh'
import { clamp } from '../flight/geometry.js'

/** What the visitor has chosen to look at. */
export class Viewpoint {
  private chosen: Entity | 'everything'
  /** A factor on the camera's distance. */
  zoom = 1

  constructor(private readonly ownCraft: Entity) {
    this.chosen = ownCraft
  }

  get subject(): Entity | 'everything' {
    return this.chosen === 'everything' || this.chosen.present ? this.chosen : this.ownCraft
  }

  lookAt(subject: Entity | 'everything'): void {
    this.chosen = subject
    this.zoom = 1
  }

  zoomBy(factor: number): void {
    this.zoom = clamp(this.zoom * factor, 0.15, 500)
  }
}

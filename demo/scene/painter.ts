import {
  BoxGeometry,
  CircleGeometry,
  CylinderGeometry,
  DoubleSide,
  MeshBasicMaterial,
  MeshLambertMaterial,
  OctahedronGeometry,
  SphereGeometry,
} from 'three'
import type { Stage } from '../common/stage.js'
import { Batch } from './batch.js'
import { craftShape } from './craft-shape.js'
import { Strokes } from './strokes.js'

/** The most entities of one shape in a frame. */
const MAX_BODIES = 2048

const veil = (opacity: number) => new MeshBasicMaterial({ transparent: true, opacity, depthWrite: false })

/** Every shape that the scene is made of. A frame lists what it wants, so nothing needs removing later. */
export class Painter {
  readonly crafts = new Batch(craftShape(), new MeshLambertMaterial(), MAX_BODIES)
  readonly ghosts = new Batch(craftShape(), veil(0.3), MAX_BODIES)
  readonly gems = new Batch(new OctahedronGeometry(1), new MeshLambertMaterial(), MAX_BODIES)
  readonly gemGhosts = new Batch(new OctahedronGeometry(1), veil(0.3), MAX_BODIES)
  readonly cubes = new Batch(new BoxGeometry(), new MeshLambertMaterial(), 8)
  readonly dots = new Batch(new SphereGeometry(1, 8, 4), new MeshBasicMaterial(), MAX_BODIES)
  readonly bubbles = new Batch(new SphereGeometry(1, 24, 12), veil(0.16), 4)
  readonly spots = new Batch(new CircleGeometry(1, 24).rotateX(-Math.PI / 2), veil(0.35), 128)
  readonly walls = new Batch(
    new CylinderGeometry(1, 1, 1, 40, 1, true).translate(0, 0.5, 0),
    Object.assign(veil(0.12), { side: DoubleSide, forceSinglePass: true }),
    2,
  )
  readonly strokes: Strokes
  /** Strokes that show through whatever is in front of them. */
  readonly topStrokes: Strokes
  private readonly batches = [
    this.crafts,
    this.ghosts,
    this.gems,
    this.gemGhosts,
    this.cubes,
    this.dots,
    this.bubbles,
    this.spots,
    this.walls,
  ]

  constructor(private readonly stage: Stage) {
    this.strokes = new Strokes(stage.camera, true)
    this.topStrokes = new Strokes(stage.camera, false)
    stage.scene.add(...[...this.batches, this.strokes, this.topStrokes].map(({ object }) => object))
  }

  /** Replaces the last frame's shapes with those that `paint` lists. Place the camera first. */
  frame(paint: () => void): void {
    const { canvas } = this.stage
    const heightPx = canvas.height / Math.min(devicePixelRatio, 2)
    for (const batch of this.batches) batch.clear()
    this.strokes.begin(heightPx)
    this.topStrokes.begin(heightPx)
    paint()
    this.strokes.end()
    this.topStrokes.end()
  }
}

import type { Entity, Vec3 } from 'reckon-mesh'
import type { Object3D } from 'three'
import { MUTED_COLOUR, NODE_COLOURS } from '../common/colours.js'
import { createStage, type Stage } from '../common/stage.js'
import { ARENA_RADIUS_M } from '../flight/geometry.js'
import { BOLT_KIND } from '../game/bolts.js'
import { FULL_HIT_POINTS, hitPointsOf } from '../game/players.js'
import { isForeign, isProjectile } from '../node/kinds.js'
import type { DemoNode } from '../node/node.js'
import { CameraRig } from './camera-rig.js'
import { createFarGrid, createFloor } from './floor.js'
import { type Label, Labels } from './labels.js'
import type { Layers } from './layers.js'
import { paintThreshold, paintTrail } from './paint-algorithm.js'
import { paintGame, paintProjectile } from './paint-game.js'
import { Painter } from './painter.js'
import { keepTrails, type Trail } from './trails.js'
import type { Viewpoint } from './viewpoint.js'

/** However far away an entity is, it is drawn at least this long. */
const MIN_BODY_PX = 16
const BODY_LENGTH_M = 2
/** A little larger than its body, so that a ghost still shows when the two agree. */
const GHOST_SCALE = 1.25
const ARENA_VIEW_M = 120

/** Draws a node's view of the room in `container`. Returns false where there is no WebGL. */
export function showArena(
  container: HTMLElement,
  node: DemoNode,
  viewpoint: Viewpoint,
  layers: Layers,
): boolean {
  const stage = createStage(
    container,
    'The arena, with each node’s craft, its trail and its predicted position',
  )
  if (!stage) return false
  const scene = new ArenaScene(stage, node, viewpoint, layers)
  stage.onFrame((timeMs) => scene.draw(timeMs))
  return true
}

class ArenaScene {
  private readonly painter: Painter
  private readonly labels: Labels
  private readonly rig: CameraRig
  private readonly trails: ReadonlyMap<Entity, Trail>
  private readonly farGrid: Object3D = createFarGrid()
  private lastFrameMs = 0

  constructor(
    stage: Stage,
    private readonly node: DemoNode,
    private readonly viewpoint: Viewpoint,
    private readonly layers: Layers,
  ) {
    stage.scene.add(createFloor(), this.farGrid)
    this.painter = new Painter(stage)
    this.labels = new Labels(stage.canvas, stage.camera)
    this.rig = new CameraRig(stage.camera, viewpoint)
    this.trails = keepTrails(node, (entity) => entity.kind !== BOLT_KIND)
  }

  draw(timeMs: number): void {
    const { painter, node, layers } = this
    node.beginFrame(timeMs)
    const entities = [...node.room.owned.values(), ...node.room.replicas.values()]
    const bodies = entities.filter((entity) => !isProjectile(entity))
    this.rig.update(bodies, (timeMs - this.lastFrameMs) / 1000)
    this.lastFrameMs = timeMs
    this.placeFarGrid()

    painter.frame(() => {
      paintGame(painter, node)
      for (const entity of entities) {
        if (isProjectile(entity)) paintProjectile(painter, node, entity)
        else this.paintBody(entity, timeMs)
      }
      for (const [entity, trail] of this.trails)
        paintTrail(painter, trail, this.colourOf(entity), layers, timeMs)
      if (layers.threshold) paintThreshold(painter, node.pilot.craft, timeMs)
    })

    const { subject } = this.viewpoint
    const labelled = new Set(subject === 'everything' ? bodies : [subject, ...bodies])
    this.labels.show([...labelled].map((entity) => this.labelOf(entity)))
  }

  private paintBody(entity: Entity, timeMs: number): void {
    const { painter } = this
    // An owned entity is moved by the ticker, which does not beat in time with the screen.
    const { position, orientation } = entity.isMine ? entity.poseAt(timeMs) : entity
    const foreign = isForeign(entity)
    const colour = this.colourOf(entity)
    const size = (this.bodyPx(entity) * painter.strokes.pixelAt(position)) / BODY_LENGTH_M
    const shape = (scale: number): Vec3 | number =>
      foreign ? { x: scale * 0.6, y: scale * 0.4, z: scale * 1.2 } : scale
    const [bodies, ghosts] = foreign ? [painter.gems, painter.gemGhosts] : [painter.crafts, painter.ghosts]

    bodies.add(position, colour, shape(size), orientation)
    const onFloor = { ...position, y: 0 }
    if (foreign) painter.strokes.line(position, onFloor, { colour, widthPx: 1, opacity: 0.3 })
    else painter.spots.add(onFloor, '#000000', 0.8)
    if (entity.isMine || !this.layers.shadows) return
    const shadow = entity.shadowAt(timeMs)
    ghosts.add(shadow.position, colour, shape(size * GHOST_SCALE), shadow.orientation)
  }

  private bodyPx({ position }: Entity): number {
    return Math.max(BODY_LENGTH_M / this.painter.strokes.pixelAt(position), MIN_BODY_PX)
  }

  private colourOf(entity: Entity): string {
    if (entity.frozen) return MUTED_COLOUR
    // DIS traffic says which side it is on: 1 is friendly, 2 opposing and 3 neutral.
    const { force } = entity.fields
    return (
      (typeof force === 'number' && NODE_COLOURS[force - 1]) || this.node.roster.colourOf(entity.playerId)
    )
  }

  private labelOf(entity: Entity): Label {
    const foreign = isForeign(entity)
    const hitPoints = foreign ? undefined : hitPointsOf(entity)
    const name = entity === this.node.pilot.craft ? 'You' : this.node.roster.labelOf(entity)
    const pips = hitPoints === undefined ? '' : ` ${'●'.repeat(hitPoints).padEnd(FULL_HIT_POINTS, '○')}`
    return {
      text: entity.frozen ? `${name} (silent)` : name + pips,
      colour: this.colourOf(entity),
      position: entity.position,
      liftPx: 10 + this.bodyPx(entity) / 2,
      pinned: !foreign,
    }
  }

  /** Away from the arena, a grid of a fitting scale is all there is to judge motion by. */
  private placeFarGrid(): void {
    const { focus, distanceM } = this.rig
    const cellM = 10 ** Math.round(Math.log10(Math.max(distanceM, Math.abs(focus.y)) / 8))
    this.farGrid.visible = distanceM > ARENA_VIEW_M || focus.length() > ARENA_RADIUS_M * 1.5
    this.farGrid.scale.setScalar(cellM)
    this.farGrid.position.set(Math.round(focus.x / cellM) * cellM, 0, Math.round(focus.z / cellM) * cellM)
  }
}

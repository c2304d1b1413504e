import type { Vec3 } from '../../../protocol/geometry.js'
import type { Entity } from '../../api/entity.js'
import type { SceneLike } from '../options.js'
import { element, fitCanvas, type Part } from './dom.js'
import { checkbox, property } from './fields.js'
import { THRESHOLD_COLOUR, type View } from './view.js'

const MAX_ENTITIES = 256
const MAX_MARKS = 512
const MARK_MS = 2500
const LINE_PX = 1.5
/** The marks are pale, so each gets a dark edge that shows it against a bright scene too. */
const OUTLINE_COLOUR = 'rgb(11 17 27 / 70%)'
const OUTLINE_PX = 2

interface Matrix {
  /** Column by column. */
  readonly elements: ArrayLike<number>
}
interface CameraLike {
  readonly matrixWorldInverse: Matrix
  readonly projectionMatrix: Matrix
}
interface RendererLike {
  readonly domElement: HTMLElement
}

/** A point on the screen, and how many pixels one unit of length covers there. */
interface Spot {
  x: number
  y: number
  scale: number
}

/**
 * Draws shadows, PDUs and thresholds on a canvas over the renderer's, with the camera of each rendering. So it adds
 * nothing to the scene, imports no second three.js, and works with any version of it.
 */
export function sceneOverlay(
  { probe: { room }, colourOf, signal }: View,
  scene: SceneLike,
  root: ShadowRoot,
): Part {
  const state = { isShown: true }
  const canvas = root.appendChild(element('canvas', { class: 'overlay', 'aria-hidden': 'true' }))
  const marks: { position: Vec3; colour: string; atMs: number }[] = []
  const stopMarking = room.on('pdu', ({ entity, position }) => {
    if (marks.push({ position, colour: colourOf(entity.ownerId), atMs: room.localTime() }) > MAX_MARKS)
      marks.shift()
  })

  function draw({ domElement }: RendererLike, camera: CameraLike): void {
    canvas.hidden = !state.isShown
    if (!state.isShown) return
    const { left, top, width, height } = domElement.getBoundingClientRect()
    canvas.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`
    const context = fitCanvas(canvas)
    if (!context) return
    const spotOf = (point: Vec3): Spot | undefined => project(point, camera, width, height)
    for (const { position, colour, atMs } of marks) {
      const [spot, freshness] = [spotOf(position), 1 - (room.localTime() - atMs) / MARK_MS]
      if (!spot || freshness <= 0) continue
      const dot = circle(spot, 3.5 * freshness ** 0.4)
      stroke(context, dot, OUTLINE_COLOUR, OUTLINE_PX)
      context.fillStyle = colour
      context.fill(dot)
    }
    const entities: Entity[] = [...room.owned.values(), ...room.replicas.values()].slice(0, MAX_ENTITIES)
    for (const entity of entities) {
      const [drawn, shadow] = [spotOf(entity.position), spotOf(entity.shadowAt().position)]
      if (!drawn || !shadow) continue
      const mark = circle(shadow, entity.isMine ? Math.max(entity.settings.threshold * shadow.scale, 2) : 5)
      mark.moveTo(shadow.x, shadow.y)
      mark.lineTo(drawn.x, drawn.y)
      stroke(context, mark, OUTLINE_COLOUR, LINE_PX + OUTLINE_PX)
      stroke(context, mark, entity.isMine ? THRESHOLD_COLOUR : colourOf(entity.ownerId), LINE_PX)
    }
  }

  const { onAfterRender } = scene
  const hadOwn = Object.hasOwn(scene, 'onAfterRender')
  const hook = (...rendering: never[]): void => {
    onAfterRender.apply(scene, rendering)
    const [renderer, , camera] = rendering as unknown as [RendererLike, unknown, CameraLike]
    if (!signal.aborted) draw(renderer, camera)
  }
  scene.onAfterRender = hook
  signal.addEventListener('abort', () => {
    stopMarking()
    if (scene.onAfterRender !== hook) return
    if (hadOwn) scene.onAfterRender = onAfterRender
    else Reflect.deleteProperty(scene, 'onAfterRender')
  })
  return checkbox('Draw thresholds, shadows and PDUs in the scene', property(state, 'isShown'))
}

function stroke(context: CanvasRenderingContext2D, path: Path2D, colour: string, widthPx: number): void {
  context.strokeStyle = colour
  context.lineWidth = widthPx
  context.stroke(path)
}

function circle({ x, y }: Spot, radius: number): Path2D {
  const path = new Path2D()
  path.arc(x, y, radius, 0, 2 * Math.PI)
  return path
}

/** Undefined behind the camera. */
function project({ x, y, z }: Vec3, camera: CameraLike, width: number, height: number): Spot | undefined {
  const [clipX = 0, clipY = 0, , w = 0] = transform(
    camera.projectionMatrix,
    transform(camera.matrixWorldInverse, [x, y, z, 1]),
  )
  if (w <= 0) return undefined
  const scale = ((camera.projectionMatrix.elements[5] ?? 1) * height) / 2 / w
  return { x: ((1 + clipX / w) * width) / 2, y: ((1 - clipY / w) * height) / 2, scale: Math.abs(scale) }
}

function transform({ elements }: Matrix, vector: number[]): number[] {
  return vector.map((_, row) =>
    vector.reduce((sum, value, column) => sum + value * (elements[4 * column + row] ?? 0), 0),
  )
}

import type { Smoother, Vec3 } from 'reckon-mesh'
import { element } from '../common/dom.js'
import { formatLength } from '../common/format.js'
import { fitCanvas, type Surface } from './canvas.js'
import type { Comparison, Receiver } from './comparison.js'
import { cameraXAt } from './course.js'
import { createMeter } from './meter.js'

const NAMES: Record<Smoother, string> = {
  snap: 'Snap',
  linear: 'Linear',
  quadratic: 'Quadratic',
  cubic: 'Cubic',
  shadow: 'Shadow following',
}
const DESCRIPTIONS: Record<Smoother, string> = {
  snap: 'jumps to each new prediction',
  linear: 'goes there in a straight line',
  quadratic: 'leaves smoothly, arrives at a corner',
  cubic: 'no corner at either end; the default',
  shadow: 'chases it at a bounded speed',
}
export const TRUTH_COLOUR = '#41526d'
export const DRAWN_COLOUR = '#5cc8ff'
export const PDU_COLOUR = '#e9eef6'
const LANE_WIDTH_M = 5.2
const LEAD_M = 3

/** What one receiver draws, over the true path, with its error and smoothness beside it. */
export class Lane {
  readonly element: HTMLElement
  private readonly canvas: HTMLCanvasElement
  private readonly error = createMeter('Mean error')
  private readonly smoothness = createMeter('Smoothness')

  constructor(
    private readonly comparison: Comparison,
    private readonly receiver: Receiver,
  ) {
    const name = NAMES[receiver.smoother]
    this.canvas = element('canvas', {
      role: 'img',
      'aria-label': `The path that the ${receiver.smoother} smoother draws`,
    })
    this.element = element(
      'section',
      { class: 'lane', 'aria-label': name },
      element(
        'header',
        {},
        element('h2', {}, name),
        element('span', { class: 'hint' }, DESCRIPTIONS[receiver.smoother]),
      ),
      this.canvas,
      element('div', { class: 'figures' }, this.error.element, this.smoothness.element),
    )
  }

  get meanErrorM(): number {
    return this.receiver.drawn.meanDistanceFrom(this.comparison.truth)
  }

  showFigures(worstErrorM: number): void {
    const { meanErrorM } = this
    const smoothness = Math.min(this.comparison.truth.roughness() / this.receiver.drawn.roughness(), 1) || 0
    this.error.show(formatLength(meanErrorM), meanErrorM / worstErrorM, 'var(--bad)')
    this.smoothness.show(`${Math.round(smoothness * 100)}%`, smoothness, 'var(--good)')
  }

  draw(): void {
    const surface = fitCanvas(this.canvas)
    const { truth, timeS } = this.comparison
    const { drawn, pdus } = this.receiver
    const pxPerM = surface.height / LANE_WIDTH_M
    const rightM = cameraXAt(timeS) + LEAD_M
    const onScreen = (points: Vec3[]): Point[] =>
      points
        .map(({ x, z }): Point => [surface.width - (rightM - x) * pxPerM, surface.height / 2 + z * pxPerM])
        .filter(([x]) => x > -20)

    line(surface, onScreen(truth.points), TRUTH_COLOUR, 6)
    dots(surface, onScreen(truth.points.slice(-1)), TRUTH_COLOUR, 8)
    dots(surface, onScreen(pdus.points), PDU_COLOUR, 3)
    line(surface, onScreen(drawn.points), DRAWN_COLOUR, 1.75)
    dots(surface, onScreen(drawn.points.slice(-1)), DRAWN_COLOUR, 5)
  }
}

type Point = [x: number, y: number]

function line({ context }: Surface, points: Point[], colour: string, widthPx: number): void {
  context.beginPath()
  for (const point of points) context.lineTo(...point)
  context.strokeStyle = colour
  context.lineWidth = widthPx
  context.lineJoin = 'round'
  context.stroke()
}

function dots({ context }: Surface, points: Point[], colour: string, radiusPx: number): void {
  context.fillStyle = colour
  for (const point of points) {
    context.beginPath()
    context.arc(...point, radiusPx, 0, 2 * Math.PI)
    context.fill()
  }
}

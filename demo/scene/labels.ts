import type { Vec3 } from 'reckon-mesh'
import { type Camera, Vector3 } from 'three'
import { element, setText } from '../common/dom.js'
import { clamp } from '../flight/geometry.js'

export interface Label {
  readonly text: string
  readonly colour: string
  readonly position: Vec3
  /** How far above that position. */
  readonly liftPx: number
  /** Stay at the edge of the stage while out of view. */
  readonly pinned: boolean
  /** Where it would overlap an earlier label it is moved, and not left out. */
  readonly stacks?: boolean
  /** Adds a mark before the text. */
  readonly speaking?: boolean
}

interface Place {
  x: number
  y: number
  halfWidth: number
}

const MAX_LABELS = 40
const HEIGHT_PX = 18
const CHARACTER_PX = 9
const MARK_PX = 16
const MAX_WIDTH_PX = 180

/** Names over the scene, as page text. Where two would overlap, the earlier in the list keeps its place. */
export class Labels {
  private readonly layer = element('div', { class: 'labels', 'aria-hidden': 'true' })
  private readonly spans: HTMLElement[] = []
  private readonly projected = new Vector3()

  constructor(
    canvas: HTMLElement,
    private readonly camera: Camera,
    /** The room to leave at the top and bottom, for what floats over the scene there. */
    private readonly marginPx = 0,
  ) {
    canvas.after(this.layer)
  }

  show(labels: readonly Label[]): void {
    const { clientWidth, clientHeight } = this.layer
    const taken: Place[] = []
    for (const label of labels) {
      const place = this.placeOf(label, clientWidth, clientHeight)
      if (!place) continue
      const isTaken = (): boolean => taken.some((other) => overlap(place, other))
      const stepPx = place.y < clientHeight / 4 ? HEIGHT_PX : -HEIGHT_PX
      while (label.stacks && isTaken()) place.y += stepPx
      if (isTaken()) continue
      const span = this.spans[taken.length] ?? this.layer.appendChild(element('span'))
      this.spans[taken.length] = span
      setText(span, label.text)
      span.hidden = false
      span.classList.toggle('speaking', label.speaking === true)
      span.style.color = label.colour
      span.style.transform = `translate(${place.x.toFixed(1)}px, ${place.y.toFixed(1)}px)`
      if (taken.push(place) === MAX_LABELS) break
    }
    for (const span of this.spans.slice(taken.length)) span.hidden = true
  }

  private placeOf(
    { text, position, liftPx, pinned, speaking }: Label,
    width: number,
    height: number,
  ): Place | undefined {
    const { x, y, z } = this.projected.copy(position).project(this.camera)
    const inView = Math.abs(x) < 1 && Math.abs(y) < 1
    if (z > 1 || !(inView || pinned)) return undefined
    const halfWidth = Math.min(text.length * CHARACTER_PX + (speaking ? MARK_PX : 0), MAX_WIDTH_PX) / 2
    const edgePx = this.marginPx + HEIGHT_PX / 2
    return {
      x: clamp(((x + 1) / 2) * width, halfWidth + 4, width - halfWidth - 4),
      y: clamp(((1 - y) / 2) * height - liftPx, edgePx, height - edgePx),
      halfWidth,
    }
  }
}

function overlap(a: Place, b: Place): boolean {
  return Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < HEIGHT_PX
}

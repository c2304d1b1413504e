import type { Entity, Vec3 } from 'reckon-mesh'
import { THRESHOLD_COLOUR } from '../common/colours.js'
import type { Layers } from './layers.js'
import type { Painter } from './painter.js'
import type { Pen } from './strokes.js'
import { type Stamped, TRAIL_MS, type Trail } from './trails.js'

const BLEND_COLOUR = '#ffffff'
const MARK_RADIUS_PX = 4.5

/** An entity's trail, with a mark at each PDU and the curve of each blend. */
export function paintTrail(
  painter: Painter,
  trail: Trail,
  colour: string,
  layers: Layers,
  timeMs: number,
): void {
  const freshness = ({ atMs }: Stamped<unknown>): number =>
    Math.min(Math.max(1 - (timeMs - atMs) / TRAIL_MS, 0), 1)

  function fadingPath(points: readonly Stamped<Vec3>[], pen: Pen): void {
    let previous: Vec3 | undefined
    for (const point of points) {
      if (previous && !point.jumped) painter.strokes.line(previous, point.value, pen, freshness(point) * 0.9)
      previous = point.value
    }
  }

  fadingPath(trail.path, { colour, widthPx: 2.5 })
  if (layers.threshold) fadingPath(trail.shadowPath, { colour: THRESHOLD_COLOUR, widthPx: 1.5 })
  // At tight thresholds marks shrink and blends dim, or they would bury the trail.
  const crowded = trail.pdus.length > 25
  for (const blend of layers.blends ? trail.blends : []) {
    painter.strokes.path(blend.value, {
      colour: BLEND_COLOUR,
      widthPx: 3,
      opacity: freshness(blend) * (crowded ? 0.25 : 1),
    })
  }
  const markPx = MARK_RADIUS_PX * (crowded ? 0.65 : 1)
  for (const pdu of layers.pdus ? trail.pdus : []) {
    painter.dots.add(pdu.value, colour, painter.strokes.pixelAt(pdu.value) * markPx * freshness(pdu) ** 0.4)
  }
}

/** The sphere around this node's own shadow. A PDU goes out when the craft's centre leaves it. */
export function paintThreshold(painter: Painter, craft: Entity, timeMs: number): void {
  const shadow = craft.shadowAt(timeMs).position
  const radiusM = craft.settings.threshold
  const pen = { colour: THRESHOLD_COLOUR, widthPx: 2 }
  painter.bubbles.add(shadow, THRESHOLD_COLOUR, radiusM)
  painter.topStrokes.circle(shadow, Math.max(radiusM, painter.strokes.pixelAt(shadow) * 2), 'facing', pen)
  painter.topStrokes.line(shadow, craft.poseAt(timeMs).position, pen)
}

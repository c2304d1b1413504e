import type { Axis } from './axis.js'
import { html, type Markup } from './markup.js'

const MARGIN = { left: 72, right: 24, top: 14, bottom: 46 }

export interface Point {
  /** NaN breaks the line. */
  x: number
  y: number
  /** Written beside the point. */
  label?: string
  /** Shown on hover. */
  tip?: string
}

export interface Series {
  name: string
  colour: string
  points: Point[]
  style: 'line' | 'wide' | 'dashed' | 'dotted-line' | 'ring'
  /** Labels go above and to the right of their points, unless this is set. */
  labelsBelow?: boolean
}

export interface Chart {
  title: string
  note: string
  /** Of the plot itself, in the units of the drawing. */
  size: { width: number; height: number }
  x: Axis
  xTitle: string
  y: Axis
  series: Series[]
}

/** A figure with a heading, a legend and an SVG drawing. It needs no script. */
export function chart(spec: Chart): Markup {
  const { title, note, size, series } = spec
  const width = MARGIN.left + size.width + MARGIN.right
  const height = MARGIN.top + size.height + MARGIN.bottom
  const legend = series.map(
    ({ name, colour, style }) => html`<li><i class="${style}" style="color:${colour}"></i>${name}</li>`,
  )
  return html`<figure>
<figcaption><h2>${title}</h2><p>${note}</p></figcaption>
<ul class="legend">${legend}</ul>
<div class="drawing"><svg viewBox="0 0 ${width} ${height}" style="min-width:${Math.round(width * 0.7)}px" role="img" aria-label="${title}">
<g transform="translate(${MARGIN.left} ${MARGIN.top})">${grid(spec)}${series.map((one) => draw(one, spec))}</g>
</svg></div>
</figure>`
}

function grid({ size: { width, height }, x, xTitle, y }: Chart): Markup {
  const columns = x.ticks.map((tick) => {
    const at = round(x.share(tick) * width)
    return html`<path d="M${at} 0V${height}"/><text x="${at}" y="${height + 18}">${x.format(tick)}</text>`
  })
  const rows = y.ticks.map((tick) => {
    const at = round((1 - y.share(tick)) * height)
    return html`<path d="M0 ${at}H${width}"/><text class="end" x="-8" y="${at + 4}">${y.format(tick)}</text>`
  })
  return html`<g class="grid">${columns}${rows}<path class="base" d="M0 0V${height}H${width}"/>
<text x="${width / 2}" y="${height + 40}">${xTitle}</text></g>`
}

function draw({ name, colour, points, style, labelsBelow }: Series, { size, x, y }: Chart): Markup {
  const placed = points.map((point) => ({
    ...point,
    x: round(x.share(point.x) * size.width),
    y: round((1 - y.share(point.y)) * size.height),
  }))
  const isGap = (point: Point | undefined): boolean => !point || Number.isNaN(point.x + point.y)
  // Each stretch begins with a step of no length, so that a point on its own still shows.
  const steps = placed.map((point, index) => {
    if (isGap(point)) return ''
    return isGap(placed[index - 1]) ? `M${point.x} ${point.y}h0` : `L${point.x} ${point.y}`
  })
  const line = style === 'ring' ? undefined : html`<path d="${steps.join('')}"><title>${name}</title></path>`
  let labelled: Point | undefined
  const marks = (style === 'ring' || style === 'dotted-line' ? placed : []).map((point) => {
    const radius = style === 'ring' ? 8 : 3.5
    const dot = html`<circle cx="${point.x}" cy="${point.y}" r="${radius}"><title>${point.tip}</title></circle>`
    if (!point.label || (labelled && wouldOverlap(point, labelled))) return dot
    labelled = point
    const [dx, dy, anchor] = labelsBelow ? [-9, 15, 'end'] : [7, -8, 'start']
    return html`${dot}<text x="${round(point.x + dx)}" y="${round(point.y + dy)}" text-anchor="${anchor}">${point.label}</text>`
  })
  return html`<g class="series ${style}" style="color:${colour}">${line}${marks}</g>`
}

function wouldOverlap(a: Point, b: Point): boolean {
  return Math.abs(a.x - b.x) < 46 && Math.abs(a.y - b.y) < 13
}

function round(value: number): number {
  return Math.round(value * 10) / 10
}

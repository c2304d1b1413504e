import { type Axis, logAxis } from '../../sim/tuning/report/axis.js'
import { html, type Markup } from '../../sim/tuning/report/markup.js'
import type { Comparison } from './comparison.js'
import type { Point } from './sweep.js'

const COLUMNS = 4
const PLOT = { width: 190, height: 150 }
const CELL = { width: 250, height: 210, left: 52, top: 26 }
const HEADING_HEIGHT = 56
const LEGEND_STEP = 170
const LEAST_ERROR_M = 1e-4

/** The colours of Okabe and Ito, which colour-blind readers can tell apart. */
const SERIES: { name: string; colour: string; points(of: Comparison): Point[] }[] = [
  { name: 'reckon-mesh', colour: '#0072b2', points: (of) => of.ours.all() },
  { name: 'classic DIS', colour: '#999999', points: (of) => of.dis.all() },
  { name: 'plain 20 Hz', colour: '#000000', points: (of) => [of.plain] },
  { name: 'Colyseus', colour: '#e69f00', points: (of) => [of.colyseus] },
  { name: 'tuned fixed rate', colour: '#009e73', points: (of) => [of.tuned] },
]

const bytesLabel = (bytes: number): string => (bytes >= 1000 ? `${bytes / 1000}k` : String(bytes))
const lengthLabel = (m: number): string =>
  m >= 1 ? `${m} m` : m >= 0.01 ? `${Math.round(m * 100)} cm` : `${Number((m * 1000).toFixed(1))} mm`

/** One small chart of error against bytes for each motion, as an SVG file that stands alone. */
export function chartOf(comparisons: Comparison[]): string {
  const width = COLUMNS * CELL.width + 10
  const height = HEADING_HEIGHT + Math.ceil(comparisons.length / COLUMNS) * CELL.height
  const legend = SERIES.map(({ name, colour }, index) => {
    const x = CELL.left + index * LEGEND_STEP
    return html`<circle cx="${x + 5}" cy="42" r="5" fill="${colour}"/><text x="${x + 15}" y="46" font-size="13">${name}</text>`
  })
  return html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${CELL.left}" y="22" font-size="14" font-weight="bold">Mean drawn error against wire bytes a second. Lower left is better.</text>
${legend}${comparisons.map(panel)}
</svg>
`.source
}

function panel(comparison: Comparison, index: number): Markup {
  const all = SERIES.flatMap((series) => series.points(comparison))
  const x = logAxis(
    all.map((point) => point.wireBytesPerS),
    1,
    bytesLabel,
  )
  const y = logAxis(
    all.map((point) => point.meanErrorM),
    LEAST_ERROR_M,
    lengthLabel,
  )
  const left = (index % COLUMNS) * CELL.width + CELL.left
  const top = HEADING_HEIGHT + Math.floor(index / COLUMNS) * CELL.height + CELL.top
  const marks = SERIES.map(({ colour, points }) => {
    const placed = points(comparison).map((point) => [
      across(x, point.wireBytesPerS),
      down(y, point.meanErrorM),
    ])
    const radius = placed.length > 1 ? 2 : 4.5
    const dots = placed.map(
      ([cx, cy]) => html`<circle cx="${cx}" cy="${cy}" r="${radius}" fill-opacity="0.85"/>`,
    )
    return html`<g fill="${colour}"><polyline points="${placed.join(' ')}" fill="none" stroke="${colour}" stroke-width="1.6"/>${dots}</g>`
  })
  return html`
<g transform="translate(${left} ${top})"><text y="-7" font-size="13" font-weight="bold">${comparison.subject.name}</text>${grid(x, y)}${marks}</g>`
}

function grid(x: Axis, y: Axis): Markup {
  const columns = x.ticks.map((tick) => {
    const at = across(x, tick)
    return html`<path d="M${at} 0V${PLOT.height}" stroke="#e8e8e8"/><text x="${at}" y="${PLOT.height + 14}" text-anchor="middle">${x.format(tick)}</text>`
  })
  const rows = y.ticks.map((tick) => {
    const at = down(y, tick)
    return html`<path d="M0 ${at}H${PLOT.width}" stroke="#e8e8e8"/><text x="-5" y="${at}" dy="4" text-anchor="end">${y.format(tick)}</text>`
  })
  return html`${columns}${rows}<path d="M0 0V${PLOT.height}H${PLOT.width}" fill="none" stroke="#777"/>`
}

const across = (axis: Axis, value: number): number => Math.round(axis.share(value) * PLOT.width * 10) / 10
const down = (axis: Axis, value: number): number =>
  Math.round((1 - axis.share(value)) * PLOT.height * 10) / 10

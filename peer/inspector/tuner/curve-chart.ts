import { formatByteRate } from '../format.js'
import { button, element } from '../panel/dom.js'
import type { View } from '../panel/view.js'
import type { Curve, Figures, Point } from './messages.js'

/** Keeps something that never moves, whose error is 0, on a logarithmic axis. */
const LEAST_VALUE = 1e-4

/** Places values from 0 to 100 along an axis. */
interface LogScale {
  percent(value: number): number
  ticks: number[]
}

/** Error against bytes. Each threshold is a real button, so it works by keyboard and by touch. */
export function curveChart(
  view: View,
  { points, fixedRate }: Curve,
  choose: (point: Point) => void,
): HTMLElement {
  const all: Figures[] = [...points, ...fixedRate]
  const x = logScale(all.map((point) => point.wireBytesPerS))
  const y = logScale(all.map((point) => point.meanErrorM))
  const at = (left: number, bottom: number): string => `left:${left}%;bottom:${bottom}%`
  const place = (point: Figures): string => at(x.percent(point.wireBytesPerS), y.percent(point.meanErrorM))

  const drawing = document.createElementNS('http://www.w3.org/2000/svg', 'svg')
  drawing.setAttribute('viewBox', '0 0 100 100')
  drawing.setAttribute('preserveAspectRatio', 'none')
  function draw(className: string, steps: string): void {
    const path = drawing.appendChild(document.createElementNS(drawing.namespaceURI, 'path'))
    path.setAttribute('class', className)
    path.setAttribute('d', steps)
  }
  const lineThrough = (line: Figures[]): string =>
    `M${line.map((point) => `${x.percent(point.wireBytesPerS)} ${100 - y.percent(point.meanErrorM)}`).join('L')}`
  for (const tick of x.ticks) draw('grid', `M${x.percent(tick)} 0V100`)
  for (const tick of y.ticks) draw('grid', `M0 ${100 - y.percent(tick)}H100`)
  draw('fixed', lineThrough(fixedRate))
  draw('ours', lineThrough(points))

  const label = (className: string, style: string, text: string): HTMLElement =>
    element('span', { class: className, style, 'aria-hidden': 'true' }, text)
  const buttons = points.map((point) => {
    const title = describePoint(view, point)
    const attributes = { style: place(point), title, 'aria-label': title, 'data-threshold': point.threshold }
    return button('', () => choose(point), attributes)
  })
  return element(
    'div',
    { class: 'curve', role: 'group', 'aria-label': 'Mean error against bytes sent' },
    drawing,
    ...x.ticks.map((tick) => label('below', at(x.percent(tick), 0), formatByteRate(tick))),
    ...y.ticks.map((tick) => label('beside', at(0, y.percent(tick)), view.formatLength(tick))),
    ...fixedRate.map((point) => label('rate', place(point), `${point.snapshotsPerS} Hz`)),
    ...buttons,
  )
}

/** The same points with their figures, which on a chart would show only under a mouse. */
export function pointTable(view: View, { points }: Curve, choose: (point: Point) => void): HTMLElement {
  const rows = points.map((point) => {
    const [threshold, ...figures] = figuresOf(view, point)
    const apply = button(threshold, () => choose(point), { 'data-threshold': point.threshold })
    return element('tr', {}, element('td', {}, apply), ...figures.map((figure) => element('td', {}, figure)))
  })
  const head = element(
    'tr',
    {},
    ...['Threshold', 'Sends', 'Mean error seen'].map((name) => element('th', {}, name)),
  )
  return element('table', { class: 'points' }, element('thead', {}, head), element('tbody', {}, ...rows))
}

export function describePoint(view: View, point: Point): string {
  const [threshold, bytes, error] = figuresOf(view, point)
  return `Threshold ${threshold}: ${bytes}, mean error ${error}`
}

function figuresOf({ probe, formatLength }: View, point: Point): [string, string, string] {
  const metres = point.threshold / probe.room.unitsPerMetre
  return [formatLength(metres), formatByteRate(point.wireBytesPerS), formatLength(point.meanErrorM)]
}

function logScale(values: number[]): LogScale {
  const logOf = (value: number): number => Math.log10(Math.max(value, LEAST_VALUE))
  const from = Math.min(...values.map(logOf)) - 0.15
  const to = Math.max(...values.map(logOf)) + 0.25
  const ticks: number[] = []
  for (let decade = Math.floor(from); decade <= to; decade++) {
    ticks.push(...(to - from > 2.3 ? [1] : [1, 3]).map((digit) => digit * 10 ** decade))
  }
  return {
    percent: (value) => (100 * (logOf(value) - from)) / (to - from),
    ticks: ticks.filter((tick) => tick >= Math.max(10 ** from, LEAST_VALUE) && tick <= 10 ** to),
  }
}

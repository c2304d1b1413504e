import { createVector, distance } from '../../../peer/motion/vector.js'
import { FRAMES_PER_S, vectorAt } from '../../traces/resample.js'
import { type DrawnPath, delayedTruth, SETTLING_FRAMES } from '../accuracy.js'
import { formatDuration, formatLength, formatNumber } from '../format.js'
import { linearAxis, rangeOf } from './axis.js'
import { chart, type Point, type Series } from './chart.js'
import { html, type Markup } from './markup.js'
import { COLOURS } from './page.js'

const SIZE = { width: 352, height: 330 }
const MAX_POINTS = 6000
/** On each side of the moment that the close-up shows. */
const CLOSE_UP_FRAMES = 20
const GAP: Point = { x: Number.NaN, y: Number.NaN }

/** Some frames of one entity. */
interface Stretch {
  path: DrawnPath
  from: number
  to: number
}

/** All paths from above, and a close-up of a moment at which the error is as large as its p99. */
export function pathCharts(paths: DrawnPath[], p99ErrorM: number): Markup {
  const whole = paths.map((path) => ({ path, from: 0, to: path.truth.frameCount }))
  const figures = [pathChart('True and drawn paths', 'The whole recording', whole, 'line')]
  const moment = momentNearest(paths, p99ErrorM)
  if (moment) {
    const { path, index } = moment
    const to = Math.min(index + CLOSE_UP_FRAMES, path.truth.frameCount)
    const at = formatDuration((path.truth.firstFrame + index) / FRAMES_PER_S)
    const note = `An error of ${formatLength(moment.errorM)} at ${at}, a dot a frame`
    figures.push(pathChart('Close-up', note, [{ path, from: index - CLOSE_UP_FRAMES, to }], 'dotted-line'))
  }
  return html`<div class="pair">${figures}</div>`
}

function pathChart(title: string, note: string, stretches: Stretch[], style: Series['style']): Markup {
  const frames = stretches.reduce((sum, { from, to }) => sum + to - from, 0)
  const stride = Math.ceil(frames / MAX_POINTS)
  const project = (of: (path: DrawnPath) => Float64Array, across: number, up: number): Point[] =>
    stretches.flatMap(({ path, from, to }) => {
      const points: Point[] = []
      for (let index = from; index < to; index += stride) {
        points.push({ x: of(path)[index * 3 + across] ?? 0, y: of(path)[index * 3 + up] ?? 0 })
      }
      return style === 'line' ? [...points, GAP] : points.filter((point) => !Number.isNaN(point.x))
    })
  const truthOf = (path: DrawnPath): Float64Array => path.truth.positions
  const [spanX = 0, spanY = 0, spanZ = 0] = [0, 1, 2].map((axis) => {
    const [least, most] = rangeOf(project(truthOf, axis, axis).map((point) => point.x))
    return most - least
  })
  const isFromAbove = Math.min(spanX, spanZ) * 3 >= spanY
  const across = isFromAbove || spanX >= spanZ ? 0 : 2
  const up = isFromAbove ? 2 : 1
  const truth = project(truthOf, across, up)
  const drawn = project((path) => path.positions, across, up)

  const [left, right] = rangeOf([...truth, ...drawn].map((point) => point.x))
  const [bottom, top] = rangeOf([...truth, ...drawn].map((point) => point.y))
  const metresPerUnit = 1.1 * Math.max((right - left) / SIZE.width, (top - bottom) / SIZE.height, 1e-5)
  const axisAround = (middle: number, units: number): ReturnType<typeof linearAxis> =>
    linearAxis(middle - (metresPerUnit * units) / 2, middle + (metresPerUnit * units) / 2, formatCoordinate)
  const y = axisAround((bottom + top) / 2, SIZE.height)
  return chart({
    title,
    note: `${note}, from ${isFromAbove ? 'above' : 'the side'}.`,
    size: SIZE,
    x: axisAround((left + right) / 2, SIZE.width),
    xTitle: `${'xyz'[across]} across and ${isFromAbove ? 'z down' : 'y up'}, in metres`,
    // Seen from above with x to the right, z points toward the viewer.
    y: isFromAbove ? { ...y, share: (value) => 1 - y.share(value) } : y,
    series: [
      { name: 'True', colour: COLOURS.grey, points: truth, style: style === 'line' ? 'wide' : style },
      { name: 'Drawn by a peer', colour: COLOURS.blue, points: drawn, style },
    ],
  })
}

function formatCoordinate(metres: number): string {
  return Math.abs(metres) < 1 ? formatNumber(metres) : String(Number(metres.toFixed(4)))
}

interface Moment {
  path: DrawnPath
  index: number
  errorM: number
}

function momentNearest(paths: DrawnPath[], wantedM: number): Moment | undefined {
  const drawn = createVector()
  const actual = createVector()
  let nearest: Moment | undefined
  for (const path of paths) {
    const meant = delayedTruth(path)
    for (let index = SETTLING_FRAMES; index < path.truth.frameCount; index++) {
      const errorM = distance(vectorAt(drawn, path.positions, index), vectorAt(actual, meant, index))
      if (Math.abs(errorM - wantedM) < Math.abs((nearest?.errorM ?? Infinity) - wantedM)) {
        nearest = { path, index, errorM }
      }
    }
  }
  return nearest
}

// The section of a PDU that holds the path leading up to it.
import { type BitReader, type BitWriter, bitLength } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { Vector } from './geometry.js'
import { MalformedError } from './malformed.js'
import { fromRodrigues, readChange, toRodrigues, writeChange } from './pdu-numbers.js'

export const MAX_PATH_POINTS = 24
/** The longest step between two points, and the longest hold. */
export const MAX_PATH_MS = 60_000
/** A point lies no further than this many rounding steps from its PDU, which bounds the section's length. */
export const MAX_PATH_STEPS = 2 ** 20
/** Two orientations can be further apart than that: up to twice as far, at the finest precision. */
const MAX_SERIES_STEPS = 4 * MAX_PATH_STEPS
export const HOLD_STEP_MS = 4
const HOLD_ORDER = 4
const POINTS_ORDER = 2
const FIRST_STEP_MS = 33
const STEP_ORDER = 5
const ORDER_ORDER = 2
const MAX_ORDER = 22
const AXES = ['x', 'y', 'z'] as const

/** Where an entity was, at a whole millisecond of room time. */
export interface PathPoint {
  readonly timeMs: number
  readonly position: Vec3
  readonly orientation: Quat
}

export interface PduPath {
  /** How long after something happens the owner may take to send it. A receiver adds the network's delay. */
  readonly holdMs: number
  /** Oldest first, and all before the PDU's own time. They are rounded as the PDU's own pose is. */
  readonly points: readonly PathPoint[]
  /** The entity teleported from the last point to the PDU's own pose. */
  readonly endsInJump: boolean
}

/** The PDU's rounding steps: of position, and of the Rodrigues parameters of orientation. */
export interface PathSteps {
  position: number
  orientation: number
}

/** Points are written newest first, each as its change from the one after it. */
export function writePath(writer: BitWriter, path: PduPath, end: PathPoint, steps: PathSteps): void {
  const points = [end, ...path.points.toReversed()]
  writer.count(path.holdMs / HOLD_STEP_MS, HOLD_ORDER)
  writer.flag(path.endsInJump)
  writer.count(path.points.length, POINTS_ORDER)
  if (path.points.length === 0) return
  const timesMs = points.map(({ timeMs }) => timeMs)
  let stepMs = FIRST_STEP_MS
  for (let index = 1; index < points.length; index++)
    stepMs = writeChange(writer, item(timesMs, index - 1) - item(timesMs, index), stepMs, STEP_ORDER)
  const writeAxes = (vectors: Vec3[], step: number): void => {
    for (const axis of AXES)
      writeSeries(
        writer,
        vectors.map((vector) => Math.round(vector[axis] / step)),
        timesMs,
      )
  }
  writeAxes(
    points.map(({ position }) => position),
    steps.position,
  )
  if (steps.orientation > 0)
    writeAxes(
      points.map(({ orientation }) => toRodrigues(orientation)),
      steps.orientation,
    )
}

export function readPath(reader: BitReader, end: PathPoint, steps: PathSteps): PduPath {
  const holdMs = reader.count(HOLD_ORDER) * HOLD_STEP_MS
  const endsInJump = reader.flag()
  const count = reader.count(POINTS_ORDER)
  if (count > MAX_PATH_POINTS || holdMs > MAX_PATH_MS) throw new MalformedError('a path is too long')
  if (count === 0) return { holdMs, points: [], endsInJump }
  const timesMs = [end.timeMs]
  for (let stepMs = FIRST_STEP_MS; timesMs.length <= count; ) {
    stepMs = readChange(reader, stepMs, STEP_ORDER)
    if (stepMs < 1 || stepMs > MAX_PATH_MS) throw new MalformedError(`a path has a step of ${stepMs} ms`)
    timesMs.push(item(timesMs, timesMs.length - 1) - stepMs)
  }
  const readAxes = (last: Vec3, step: number): Vec3[] => {
    const [x = [], y = [], z = []] = AXES.map((axis) =>
      readSeries(reader, Math.round(last[axis] / step) || 0, timesMs),
    )
    return timesMs.map(
      (_, index) => new Vector(item(x, index) * step, item(y, index) * step, item(z, index) * step),
    )
  }
  const positions = readAxes(end.position, steps.position)
  const turns = steps.orientation > 0 ? readAxes(toRodrigues(end.orientation), steps.orientation) : undefined
  const points = positions.map((position, index) => {
    const turn = turns?.[index]
    return {
      timeMs: item(timesMs, index),
      position,
      orientation: turn ? fromRodrigues(turn) : end.orientation,
    }
  })
  return { holdMs, points: points.slice(1).reverse(), endsInJump }
}

const item = (values: readonly number[], index: number): number => values[index] ?? 0

/** What a straight line through the two values before an index expects there. */
function expected(values: readonly number[], timesMs: readonly number[], index: number): number {
  const last = item(values, index - 1)
  if (index < 2) return last
  const reach =
    (item(timesMs, index) - item(timesMs, index - 1)) / (item(timesMs, index - 1) - item(timesMs, index - 2))
  // A short step says little about a long one.
  return last + Math.round((last - item(values, index - 2)) * Math.min(reach, 2))
}

/** One axis, of which the reader knows the first value. An axis that does not change takes one bit. */
function writeSeries(writer: BitWriter, values: readonly number[], timesMs: readonly number[]): void {
  const misses = values.slice(1).map((value, index) => Math.abs(value - expected(values, timesMs, index + 1)))
  const mean = misses.reduce((sum, miss) => sum + miss, 0) / misses.length
  writer.flag(mean > 0)
  if (mean === 0) return
  const order = Math.min(bitLength(Math.floor(mean)), MAX_ORDER)
  writer.count(order, ORDER_ORDER)
  for (let index = 1; index < values.length; index++)
    writeChange(writer, item(values, index), expected(values, timesMs, index), order)
}

function readSeries(reader: BitReader, first: number, timesMs: readonly number[]): number[] {
  if (!reader.flag()) return timesMs.map(() => first)
  const order = reader.count(ORDER_ORDER)
  if (order > MAX_ORDER) throw new MalformedError(`a path holds numbers of ${order} bits`)
  const values = [first]
  while (values.length < timesMs.length) {
    const value = readChange(reader, expected(values, timesMs, values.length), order)
    if (Math.abs(value - first) > MAX_SERIES_STEPS)
      throw new MalformedError('a path strays too far from its PDU')
    values.push(value)
  }
  return values
}

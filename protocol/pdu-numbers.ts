// How a PDU's vectors and orientations are rounded and packed. Steps are powers of two, so rounding is exact.
import { type BitReader, type BitWriter, bitLength } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { MalformedError } from './malformed.js'

export interface VectorFormat {
  /** Components are clamped to this many steps either way. */
  readonly maxSteps: number
  /** The Exp-Golomb order in which the components' width is written. */
  readonly widthOrder: number
}

const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value)
const unzigzag = (code: number): number => (code % 2 === 1 ? -(code + 1) / 2 : code / 2)

export function writeSigned(writer: BitWriter, value: number, order: number): void {
  writer.count(zigzag(value), order)
}

export function readSigned(reader: BitReader, order: number): number {
  return unzigzag(reader.count(order))
}

function toSteps(value: number, step: number, maxSteps: number): number {
  // `|| 0` turns NaN and −0 into 0.
  return Math.min(Math.max(Math.round(value / step), -maxSteps), maxSteps) || 0
}

export function roundVector(vector: Readonly<Vec3>, step: number, { maxSteps }: VectorFormat): Vec3 {
  return {
    x: toSteps(vector.x, step, maxSteps) * step,
    y: toSteps(vector.y, step, maxSteps) * step,
    z: toSteps(vector.z, step, maxSteps) * step,
  }
}

/** One width for all components; y is left out when it is zero, as it is for anything on level ground. */
export function writeVector(
  writer: BitWriter,
  vector: Readonly<Vec3>,
  step: number,
  format: VectorFormat,
): void {
  const x = zigzag(vector.x / step)
  const y = zigzag(vector.y / step)
  const z = zigzag(vector.z / step)
  const width = bitLength(Math.max(x, y, z))
  writer.count(width, format.widthOrder)
  if (width === 0) return
  writer.flag(y !== 0)
  writer.bits(x, width)
  if (y !== 0) writer.bits(y, width)
  writer.bits(z, width)
}

export function readVector(reader: BitReader, step: number, format: VectorFormat): Vec3 {
  const width = reader.count(format.widthOrder)
  if (width > bitLength(2 * format.maxSteps)) throw new MalformedError('a PDU holds a number out of range')
  const hasY = width > 0 && reader.flag()
  const x = unzigzag(reader.bits(width)) * step
  const y = hasY ? unzigzag(reader.bits(width)) * step : 0
  const z = unzigzag(reader.bits(width)) * step
  return { x, y, z }
}

// An orientation travels as its modified Rodrigues parameters, axis · tan(angle / 4): three numbers within ±1
// that need no trigonometry, and of which two are zero for a pure yaw.
const RODRIGUES: VectorFormat = { maxSteps: 2 ** 21, widthOrder: 3 }

/** A change of one in a parameter turns by at most this many radians. */
const RADIANS_PER_UNIT = 4

function toRodrigues(q: Readonly<Quat>, stepRad: number): Vec3 {
  const gain = 1 / (1 + q.w)
  return roundVector({ x: q.x * gain, y: q.y * gain, z: q.z * gain }, stepRad / RADIANS_PER_UNIT, RODRIGUES)
}

function fromRodrigues({ x, y, z }: Readonly<Vec3>): Quat {
  const squared = x * x + y * y + z * z
  const gain = 2 / (1 + squared)
  return { x: x * gain, y: y * gain, z: z * gain, w: (1 - squared) / (1 + squared) }
}

export function roundOrientation(q: Readonly<Quat>, stepRad: number): Quat {
  const upright = q.w < 0 ? { x: -q.x, y: -q.y, z: -q.z, w: -q.w } : q
  return fromRodrigues(toRodrigues(upright, stepRad))
}

export function writeOrientation(writer: BitWriter, q: Readonly<Quat>, stepRad: number): void {
  writeVector(writer, toRodrigues(q, stepRad), stepRad / RADIANS_PER_UNIT, RODRIGUES)
}

export function readOrientation(reader: BitReader, stepRad: number): Quat {
  return fromRodrigues(readVector(reader, stepRad / RADIANS_PER_UNIT, RODRIGUES))
}

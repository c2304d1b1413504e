// How a PDU's vectors and orientations are rounded and packed. Steps are powers of two, so rounding is exact.
import { type BitReader, type BitWriter, bitLength, powerOfTwo } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { Quaternion, Vector } from './geometry.js'
import { MalformedError } from './malformed.js'

const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value)
const unzigzag = (code: number): number => (code % 2 === 1 ? -(code + 1) / 2 : code / 2)

/** Writes an integer as its difference from another, and returns it. */
export function writeChange(writer: BitWriter, value: number, previous: number, order = 0): number {
  writer.count(zigzag(value - previous), order)
  return value
}

export function readChange(reader: BitReader, previous: number, order = 0): number {
  return previous + unzigzag(reader.count(order))
}

function round(value: number, step: number, maxBits: number): number {
  const maxSteps = powerOfTwo(maxBits - 1) - 1
  // `|| 0` turns NaN and −0 into 0.
  return (Math.min(Math.max(Math.round(value / step), -maxSteps), maxSteps) || 0) * step
}

export function roundVector(vector: Readonly<Vec3>, step: number, maxBits: number): Vec3 {
  return new Vector(
    round(vector.x, step, maxBits),
    round(vector.y, step, maxBits),
    round(vector.z, step, maxBits),
  )
}

/**
 * One width for all components, as a change from `widths[kind]`. y is left out when it is zero, as it is for
 * anything on level ground. Otherwise z is, as it is in 2D.
 */
export function writeVector(
  writer: BitWriter,
  vector: Readonly<Vec3>,
  step: number,
  widths: number[],
  kind: number,
): void {
  const x = zigzag(Math.round(vector.x / step))
  const y = zigzag(Math.round(vector.y / step))
  const z = zigzag(Math.round(vector.z / step))
  const width = bitLength(Math.max(x, y, z))
  widths[kind] = writeChange(writer, width, widths[kind] ?? 0)
  if (width === 0) return
  writer.flag(y !== 0)
  if (y !== 0) writer.flag(z !== 0)
  writer.bits(x, width)
  if (y !== 0) writer.bits(y, width)
  if (y === 0 || z !== 0) writer.bits(z, width)
}

export function readVector(
  reader: BitReader,
  step: number,
  maxBits: number,
  widths: number[],
  kind: number,
): Vec3 {
  const width = readChange(reader, widths[kind] ?? 0)
  if (width < 0 || width > maxBits) throw new MalformedError(`a PDU holds numbers of ${width} bits`)
  widths[kind] = width
  const hasY = width > 0 && reader.flag()
  const hasZ = !hasY || reader.flag()
  const x = unzigzag(reader.bits(width)) * step
  const y = hasY ? unzigzag(reader.bits(width)) * step : 0
  const z = hasZ ? unzigzag(reader.bits(width)) * step : 0
  return new Vector(x, y, z)
}

/** Of q and −q, which are one orientation, the one that turns by at most half a turn. */
export function upright(q: Readonly<Quat>): Readonly<Quat> {
  return q.w < 0 ? new Quaternion(-q.x, -q.y, -q.z, -q.w) : q
}

/**
 * Modified Rodrigues parameters, axis · tan(angle / 4): three numbers that need no trigonometry, and that
 * make a unit quaternion whatever they are.
 */
export function toRodrigues(q: Readonly<Quat>): Vec3 {
  const gain = 1 / (1 + q.w)
  return new Vector(q.x * gain, q.y * gain, q.z * gain)
}

export function fromRodrigues({ x, y, z }: Readonly<Vec3>): Quat {
  const squared = x * x + y * y + z * z
  const gain = 2 / (1 + squared)
  return new Quaternion(x * gain, y * gain, z * gain, (1 - squared) / (1 + squared))
}

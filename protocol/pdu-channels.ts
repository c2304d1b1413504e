// An entity's channels on the wire: the section of a PDU that holds them, and the schemas of their names and steps.
import * as z from 'zod/mini'
import type { BitReader, BitWriter } from './bits.js'
import { MAX_CHANNEL_TEXT_LENGTH, MAX_CHANNEL_VALUE, MAX_CHANNELS } from './limits.js'
import { MalformedError } from './malformed.js'
import { readChange, writeChange } from './pdu-numbers.js'

/** Scale travels as three more numeric channels. */
export const SCALE_CHANNELS = ['scale.x', 'scale.y', 'scale.z'] as const
const MAX_NUMBERS = MAX_CHANNELS + SCALE_CHANNELS.length
const MAX_MANTISSA = 2 ** 24
const MANTISSA_ORDER = 5
const USUAL_EXPONENT = -2
/** Powers of ten up to this are exact as floats. */
const MAX_DECIMAL_PLACES = 22
const POWERS_OF_TEN = Float64Array.from({ length: MAX_DECIMAL_PLACES + 1 }, (_, power) =>
  Number(`1e${power}`),
)
/** A channel's count of jumps wraps at this. */
export const JUMP_RANGE = 4
const JUMP_BITS = 2

const text = z.string().check(z.maxLength(MAX_CHANNEL_TEXT_LENGTH))
const name = text.check(z.refine((each) => each !== '__proto__'))
/** The numeric channels, in the order in which PDUs hold them. The list only grows. */
export const channelNamesSchema = z.array(name).check(z.maxLength(MAX_NUMBERS))
const bounded = z.number().check(z.minimum(-MAX_CHANNEL_VALUE), z.maximum(MAX_CHANNEL_VALUE))
/** The values of all channels, and of the scale. */
export const channelValuesSchema = z
  .record(name, z.union([bounded, text, z.boolean()]))
  .check(z.refine((values) => Object.keys(values).length <= MAX_NUMBERS))
export const channelStepSchema = z
  .record(name, z.union([text, z.boolean()]))
  .check(z.refine((values) => Object.keys(values).length <= MAX_CHANNELS))
/** New values of channels that hold strings or booleans. They travel with the fields, and not in PDUs. */
export type ChannelStep = z.infer<typeof channelStepSchema>

/** A numeric channel at one time. Rates are per second. */
export interface ChannelState {
  readonly value: number
  readonly rate: number
  readonly acceleration: number
  /** Counts the changes that must not be blended, modulo `JUMP_RANGE`. A flag would be lost with its PDU. */
  readonly jumps: number
}

export interface PduChannels {
  /** Whole room time. It is not the PDU's own if channels were set since the entity was last moved. */
  readonly timeMs: number
  readonly numbers: readonly ChannelState[]
}

export function writeChannels(writer: BitWriter, { timeMs, numbers }: PduChannels, pduMs: number): void {
  writeChange(writer, timeMs, pduMs)
  writer.count(numbers.length)
  for (const { value, rate, acceleration, jumps } of numbers) {
    writer.flag(jumps > 0)
    if (jumps > 0) writer.bits(jumps, JUMP_BITS)
    const isMoving = rate !== 0 || acceleration !== 0
    writer.flag(isMoving)
    writeNumber(writer, value)
    if (!isMoving) continue
    writeNumber(writer, rate)
    writeNumber(writer, acceleration)
  }
}

export function readChannels(reader: BitReader, pduMs: number): PduChannels {
  const timeMs = readChange(reader, pduMs)
  const length = reader.count()
  if (length > MAX_NUMBERS) throw new MalformedError(`a PDU holds ${length} channels`)
  const numbers: ChannelState[] = []
  while (numbers.length < length) {
    const jumps = reader.flag() ? reader.bits(JUMP_BITS) : 0
    const isMoving = reader.flag()
    const value = readNumber(reader)
    const rate = isMoving ? readNumber(reader) : 0
    numbers.push({ value, rate, acceleration: isMoving ? readNumber(reader) : 0, jumps })
  }
  return { timeMs, numbers }
}

/** Dividing by a whole power of ten gives the float that a decimal stands for; multiplying by 0.1 does not. NaN beyond the range. */
export function timesPowerOfTen(value: number, exponent: number): number {
  const power = POWERS_OF_TEN[Math.abs(exponent)] ?? Number.NaN
  return exponent < 0 ? value / power : value * power
}

const float = new DataView(new ArrayBuffer(8))

/**
 * Any number, exactly. Channels rest on values such as 1 and 0.35, and moving ones are rounded to a few digits,
 * so a short decimal is written as its digits and exponent. Only the rest take the 64 bits of a float.
 */
function writeNumber(writer: BitWriter, value: number): void {
  writer.flag(value !== 0)
  if (value === 0) return
  let exponent = 0
  let mantissa = Math.round(value)
  while (timesPowerOfTen(mantissa, exponent) !== value && exponent > -MAX_DECIMAL_PLACES) {
    exponent -= 1
    mantissa = Math.round(timesPowerOfTen(value, -exponent))
  }
  for (; mantissa !== 0 && mantissa % 10 === 0; exponent++) mantissa /= 10
  const isShort = Math.abs(mantissa) < MAX_MANTISSA && timesPowerOfTen(mantissa, exponent) === value
  writer.flag(isShort)
  if (isShort) {
    writeChange(writer, exponent, USUAL_EXPONENT)
    writeChange(writer, mantissa, 0, MANTISSA_ORDER)
  } else {
    float.setFloat64(0, value)
    for (const offset of [0, 4]) writer.bits(float.getUint32(offset), 32)
  }
}

function readNumber(reader: BitReader): number {
  if (!reader.flag()) return 0
  let value: number
  if (reader.flag()) {
    const exponent = readChange(reader, USUAL_EXPONENT)
    value = timesPowerOfTen(readChange(reader, 0, MANTISSA_ORDER), exponent)
  } else {
    for (const offset of [0, 4]) float.setUint32(offset, reader.bits(32))
    value = float.getFloat64(0)
  }
  if (!(Math.abs(value) <= MAX_CHANNEL_VALUE)) throw new MalformedError(`a channel holds ${value}`)
  return value
}

// An entity's channels on the wire: the section of a PDU that holds them, and the schemas of their names and steps.
import * as z from 'zod/mini'
import type { BitReader, BitWriter } from './bits.js'
import { MAX_CHANNEL_TEXT_LENGTH, MAX_CHANNEL_VALUE, MAX_CHANNELS } from './limits.js'
import { MalformedError } from './malformed.js'
import { readChange, writeChange } from './pdu-numbers.js'
import { decodeJson, encodeText } from './text.js'

/** Scale travels as three more numeric channels. */
export const SCALE_CHANNELS = ['scale.x', 'scale.y', 'scale.z'] as const
const MAX_NUMBERS = MAX_CHANNELS + SCALE_CHANNELS.length
/** A larger step is left to the reliable lane. */
const MAX_STEP_BYTES = 128
const MAX_MANTISSA = 2 ** 24
const MANTISSA_ORDER = 5
const USUAL_EXPONENT = -2
const MAX_EXPONENT = 32
const SERIAL_ORDER = 4

const text = z.string().check(z.maxLength(MAX_CHANNEL_TEXT_LENGTH))
const name = text.check(z.refine((each) => each !== '__proto__'))
/** The numeric channels, in the order in which PDUs hold them. The list only grows. */
export const channelNamesSchema = z.array(name).check(z.maxLength(MAX_NUMBERS))
const bounded = z.number().check(z.minimum(-MAX_CHANNEL_VALUE), z.maximum(MAX_CHANNEL_VALUE))
/** The values of all channels, and of the scale. */
export const channelValuesSchema = z
  .record(name, z.union([bounded, text, z.boolean()]))
  .check(z.refine((values) => Object.keys(values).length <= MAX_NUMBERS))
export const channelStepSchema = z.object({
  /** Counts an owner's steps, so that one that comes by both lanes is taken once, and none out of turn. */
  serial: z.int().check(z.nonnegative()),
  changes: z
    .record(name, z.union([text, z.boolean()]))
    .check(z.refine((changes) => Object.keys(changes).length <= MAX_CHANNELS)),
})
/** A change to channels that hold strings or booleans. */
export type ChannelStep = z.infer<typeof channelStepSchema>

/** A numeric channel at one time. Rates are per second. */
export interface ChannelState {
  readonly value: number
  readonly rate: number
  readonly acceleration: number
}

export interface PduChannels {
  /** Whole room time. It is not the PDU's own if channels were set since the entity was last moved. */
  readonly timeMs: number
  readonly numbers: readonly ChannelState[]
  /** The last step, if that was just now, so that it is seen with the motion that it belongs to. */
  readonly step?: ChannelStep
}

export function writeChannels(
  writer: BitWriter,
  { timeMs, numbers, step }: PduChannels,
  pduMs: number,
): void {
  writeChange(writer, timeMs, pduMs)
  writer.count(numbers.length)
  for (const { value, rate, acceleration } of numbers) {
    const isMoving = rate !== 0 || acceleration !== 0
    writer.flag(isMoving)
    for (const number of isMoving ? [value, rate, acceleration] : [value]) writeNumber(writer, number)
  }
  const changes = step ? encodeText(JSON.stringify(step.changes)) : undefined
  const hasStep = step && changes && changes.length <= MAX_STEP_BYTES
  writer.flag(Boolean(hasStep))
  if (!hasStep) return
  writer.count(step.serial, SERIAL_ORDER)
  writer.count(changes.length, SERIAL_ORDER)
  // A section may start at any bit, so nothing in it can be aligned to bytes.
  for (const byte of changes) writer.bits(byte, 8)
}

export function readChannels(reader: BitReader, pduMs: number): PduChannels {
  const timeMs = readChange(reader, pduMs)
  const length = reader.count()
  if (length > MAX_NUMBERS) throw new MalformedError(`a PDU holds ${length} channels`)
  const numbers = Array.from({ length }, (): ChannelState => {
    const isMoving = reader.flag()
    const value = readNumber(reader)
    return { value, rate: isMoving ? readNumber(reader) : 0, acceleration: isMoving ? readNumber(reader) : 0 }
  })
  return { timeMs, numbers, step: reader.flag() ? readStep(reader) : undefined }
}

function readStep(reader: BitReader): ChannelStep {
  const [serial, length] = [reader.count(SERIAL_ORDER), reader.count(SERIAL_ORDER)]
  if (length > MAX_STEP_BYTES) throw new MalformedError("a PDU's step is too long")
  const changes = decodeJson(Uint8Array.from({ length }, () => reader.bits(8)))
  const parsed = channelStepSchema.safeParse({ serial, changes })
  if (!parsed.success) throw new MalformedError("a PDU's step does not fit its schema")
  return parsed.data
}

const float = new DataView(new ArrayBuffer(8))

/**
 * Any number, exactly. Channels rest on values such as 1 and 0.35, and moving ones are rounded to a few digits,
 * so a short decimal is written as its digits and exponent. Only the rest take the 64 bits of a float.
 */
function writeNumber(writer: BitWriter, value: number): void {
  writer.flag(value !== 0)
  if (value === 0) return
  const [digits = '', power] = value.toExponential().split('e')
  const mantissa = Number(digits.replace('.', ''))
  const exponent = Number(power) - (digits.split('.')[1]?.length ?? 0)
  const isShort = Math.abs(mantissa) < MAX_MANTISSA && Math.abs(exponent) <= MAX_EXPONENT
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
    value = Number(`${readChange(reader, 0, MANTISSA_ORDER)}e${exponent}`)
  } else {
    for (const offset of [0, 4]) float.setUint32(offset, reader.bits(32))
    value = float.getFloat64(0)
  }
  if (!(Math.abs(value) <= MAX_CHANNEL_VALUE)) throw new MalformedError(`a channel holds ${value}`)
  return value
}

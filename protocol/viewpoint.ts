import { BitReader, BitWriter } from './bits.js'
import type { Vec3 } from './geometry.js'

const SERIAL_BITS = 6
const STEPS_ORDER = 4
export const INTEREST_SERIAL_RANGE = 2 ** SERIAL_BITS

/** How far a viewpoint has moved since an `interest` message. It rides on state packets, as their note. */
export interface ViewpointNote {
  /** Which of the link's `interest` messages it refers to, counted from 1. Wraps. */
  serial: number
  /** Whole hundredths of that message's radius. */
  steps: Vec3
}

export function encodeViewpointNote({ serial, steps }: ViewpointNote): Uint8Array {
  const writer = new BitWriter()
  writer.bits(serial % INTEREST_SERIAL_RANGE, SERIAL_BITS)
  for (const value of [steps.x, steps.y, steps.z]) {
    writer.flag(value < 0)
    writer.count(Math.abs(value), STEPS_ORDER)
  }
  return writer.finish()
}

export function decodeViewpointNote(bytes: Uint8Array): ViewpointNote {
  const reader = new BitReader(bytes)
  const serial = reader.bits(SERIAL_BITS)
  const next = (): number => (reader.flag() ? -1 : 1) * reader.count(STEPS_ORDER)
  return { serial, steps: { x: next(), y: next(), z: next() } }
}

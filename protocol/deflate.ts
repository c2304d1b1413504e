import { deflateSync, inflateSync } from 'fflate'
import { BitReader, BitWriter } from './bits.js'
import { MalformedError } from './malformed.js'

/** Anything shorter would gain too little. */
const LEAST_BYTES = 256
/** Several times what full tables come to. */
const MAX_BYTES = 96 * 1024 * 1024

/** The length that it inflates to, or 0 if it is not deflated, and then the bytes. */
export function deflate(bytes: Uint8Array): Uint8Array {
  const writer = new BitWriter()
  const isWorthIt = bytes.length >= LEAST_BYTES
  writer.count(isWorthIt ? bytes.length : 0)
  writer.bytes(isWorthIt ? deflateSync(bytes, { level: 3 }) : bytes)
  return writer.finish()
}

export function inflate(bytes: Uint8Array): Uint8Array {
  const reader = new BitReader(bytes)
  const length = reader.count()
  const rest = reader.bytes(reader.bitsLeft >> 3)
  if (length === 0) return rest
  try {
    if (length > MAX_BYTES) throw new RangeError(`${length} bytes`)
    return inflateSync(rest, { out: new Uint8Array(length) })
  } catch (cause) {
    throw new MalformedError('a message does not inflate', { cause })
  }
}

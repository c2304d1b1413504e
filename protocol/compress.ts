// LZ77 in Exp-Golomb codes. The platform's CompressionStream is asynchronous, which a closing page cannot wait for.
import { BitReader, BitWriter } from './bits.js'
import { MalformedError } from './malformed.js'

/** Anything shorter would gain too little. */
const LEAST_BYTES = 256
/** Several times what full tables come to. */
const MAX_BYTES = 96 * 1024 * 1024
const LEAST_MATCH = 4
const HASH_BITS = 14
const LENGTH_ORDER = 3
const DISTANCE_ORDER = 8

/** The length that it expands to, or 0 if it is left as it is. Then runs of literals, each followed by a match. */
export function compress(bytes: Uint8Array): Uint8Array {
  const writer = new BitWriter()
  const { length } = bytes
  if (length < LEAST_BYTES) {
    writer.count(0)
    writer.bytes(bytes)
    return writer.finish()
  }
  writer.count(length)
  const view = new DataView(bytes.buffer, bytes.byteOffset, length)
  const lastSeen = new Int32Array(2 ** HASH_BITS)
  let written = 0
  const writeLiterals = (end: number): void => {
    writer.count(end - written)
    while (written < end) writer.bits(bytes[written++] as number, 8)
  }
  for (let at = 1; at <= length - LEAST_MATCH; at++) {
    const hash = Math.imul(view.getInt32(at), 0x9e3779b1) >>> (32 - HASH_BITS)
    const from = lastSeen[hash] as number
    lastSeen[hash] = at
    if (at < written) continue
    let match = 0
    while (at + match < length && bytes[from + match] === bytes[at + match]) match++
    if (match < LEAST_MATCH) continue
    writeLiterals(at)
    writer.count(match - LEAST_MATCH, LENGTH_ORDER)
    writer.count(at - from - 1, DISTANCE_ORDER)
    written = at + match
  }
  writeLiterals(length)
  return writer.finish()
}

export function expand(bytes: Uint8Array): Uint8Array {
  const reader = new BitReader(bytes)
  const length = reader.count()
  if (length === 0) return reader.bytes(reader.bitsLeft >> 3)
  if (length > MAX_BYTES) throw new MalformedError(`a message expands to ${length} bytes`)
  const out = new Uint8Array(length)
  for (let at = 0; ; ) {
    for (let left = reader.count(); left > 0; left--) out[at++] = reader.bits(8)
    if (at === length) return out
    const end = at + reader.count(LENGTH_ORDER) + LEAST_MATCH
    const distance = reader.count(DISTANCE_ORDER) + 1
    if (end > length || distance > at) throw new MalformedError('a message repeats what it does not have')
    for (; at < end; at++) out[at] = out[at - distance] as number
  }
}

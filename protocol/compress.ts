// LZ77 in Exp-Golomb codes. The platform's CompressionStream is asynchronous, which a closing page cannot wait for.
import { BitReader, BitWriter, bitLength } from './bits.js'
import { MalformedError } from './malformed.js'
import { encodeText } from './text.js'

/**
 * Every message is taken to follow this text, so that even a short one has something to repeat. It is what a change of
 * owner says, since a pile of bodies makes dozens at once. Changing it changes the protocol.
 */
const PRELUDE = encodeText(
  '{"type":"ask","id":"{"taken":{"id":"","epoch":,"stamps":{"fields":[0.5,0],"motion":[0.5,0]}},"entering":true}' +
    '"settings":{"radius":0.,"fields":{"place":{"atMs":,"position":{"x":,"y":0.,"z":-0.},"orientation":{"x":-0.00' +
    '},"velocity":{"x":0.00},"angularVelocity":{"x":',
)
/** Anything shorter would gain too little. */
const LEAST_BYTES = 48
/** Several times what full tables come to. */
const MAX_BYTES = 96 * 1024 * 1024
const LEAST_MATCH = 4
const MAX_HASH_BITS = 14
const LENGTH_ORDER = 3
const DISTANCE_ORDER = 8

/** The length that it expands to, or 0 if it is left as it is. Then runs of literals, each followed by a match. */
export function compress(bytes: Uint8Array): Uint8Array {
  const packed = bytes.length < LEAST_BYTES ? bytes : pack(bytes)
  if (packed.length < bytes.length) return packed
  const writer = new BitWriter()
  writer.count(0)
  writer.bytes(bytes)
  return writer.finish()
}

function pack(message: Uint8Array): Uint8Array {
  const writer = new BitWriter()
  writer.count(message.length)
  const bytes = afterPrelude(message.length)
  bytes.set(message, PRELUDE.length)
  const { length } = bytes
  const view = new DataView(bytes.buffer)
  const hashBits = Math.min(MAX_HASH_BITS, bitLength(length) + 1)
  const lastSeen = new Int32Array(2 ** hashBits)
  let written = PRELUDE.length
  const writeLiterals = (end: number): void => {
    writer.count(end - written)
    while (written < end) writer.bits(bytes[written++] as number, 8)
  }
  for (let at = 1; at <= length - LEAST_MATCH; at++) {
    const hash = Math.imul(view.getInt32(at), 0x9e3779b1) >>> (32 - hashBits)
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

export function expand(bytes: Uint8Array, maxBytes = MAX_BYTES): Uint8Array {
  const reader = new BitReader(bytes)
  const length = reader.count()
  if (length === 0) return reader.bytes(reader.bitsLeft >> 3)
  if (length > maxBytes) throw new MalformedError(`a message expands to ${length} bytes`)
  const out = afterPrelude(length)
  for (let at = PRELUDE.length; ; ) {
    for (let left = reader.count(); left > 0; left--) out[at++] = reader.bits(8)
    if (at === out.length) return out.subarray(PRELUDE.length)
    const end = at + reader.count(LENGTH_ORDER) + LEAST_MATCH
    const distance = reader.count(DISTANCE_ORDER) + 1
    if (end > out.length || distance > at) throw new MalformedError('a message repeats what it does not have')
    for (; at < end; at++) out[at] = out[at - distance] as number
  }
}

function afterPrelude(length: number): Uint8Array {
  const bytes = new Uint8Array(PRELUDE.length + length)
  bytes.set(PRELUDE)
  return bytes
}

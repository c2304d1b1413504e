import { BitReader, BitWriter } from './bits.js'
import { decodeJson, decodeText, encodeText } from './text.js'

/** A message as it travels: raw bytes, or JSON text. */
export interface Body {
  isJson: boolean
  bytes: Uint8Array
}

export function encodeBody(message: unknown): Body {
  if (message instanceof Uint8Array) return { isJson: false, bytes: message }
  return { isJson: true, bytes: encodeText(JSON.stringify(message)) }
}

export function decodeBody(body: Body): unknown {
  return body.isJson ? decodeJson(body.bytes) : new Uint8Array(body.bytes)
}

/** A user's message that belongs to a moment in an entity's life. */
export interface TimedBody {
  entityId: string
  /** Room time: whole, and not negative. */
  atMs: number
  body: Body
}

const TIME_ORDER = 20

export function encodeTimedBody({ entityId, atMs, body }: TimedBody): Body {
  const writer = new BitWriter()
  writer.block(encodeText(entityId))
  writer.count(atMs, TIME_ORDER)
  writer.flag(body.isJson)
  writer.bytes(body.bytes)
  return { isJson: false, bytes: writer.finish() }
}

export function decodeTimedBody(bytes: Uint8Array): TimedBody {
  const reader = new BitReader(bytes)
  const entityId = decodeText(reader.block())
  const atMs = reader.count(TIME_ORDER)
  return { entityId, atMs, body: { isJson: reader.flag(), bytes: reader.bytes(reader.bitsLeft >> 3) } }
}

/** On the reliable lane each body follows a header: topic (7 bits), isJson (1), length (24). */
export const BODY_HEADER_BYTES = 4

export function encodeBodyHeader(topic: number, body: Body): Uint8Array {
  const { length } = body.bytes
  return Uint8Array.of((topic << 1) | Number(body.isJson), length >> 16, length >> 8, length)
}

export function decodeBodyHeader(header: Uint8Array): { topic: number; isJson: boolean; length: number } {
  const word = new DataView(header.buffer, header.byteOffset).getUint32(0)
  return { topic: word >>> 25, isJson: ((word >>> 24) & 1) === 1, length: word & 0xffffff }
}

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

/** A user's message with more than data. What is left out takes a few bits. */
export interface WrappedBody {
  /** The entity at whose moment it is to be reported, and that moment in room time: whole, and not negative. */
  entityId?: string
  atMs?: number
  /** For a message of a type. */
  type?: string
  /** Counts one node's requests, from 1. */
  requestId?: number
  /** Set on what comes back: the answer, or in words why there is none. */
  reply?: 'answer' | 'failure'
  body: Body
}

const TIME_ORDER = 20
const REPLIES = [undefined, 'answer', 'failure'] as const

export function encodeWrappedBody({
  entityId,
  atMs = 0,
  type,
  requestId = 0,
  reply,
  body,
}: WrappedBody): Body {
  const writer = new BitWriter()
  writer.count(requestId)
  writer.count(REPLIES.indexOf(reply))
  writer.flag(body.isJson)
  for (const text of [type, entityId]) {
    writer.flag(text !== undefined)
    if (text !== undefined) writer.block(encodeText(text))
  }
  if (entityId !== undefined) writer.count(atMs, TIME_ORDER)
  writer.bytes(body.bytes)
  return { isJson: false, bytes: writer.finish() }
}

export function decodeWrappedBody(bytes: Uint8Array): WrappedBody {
  const reader = new BitReader(bytes)
  const [requestId, reply, isJson] = [reader.count(), REPLIES[reader.count()], reader.flag()]
  const [type, entityId] = [0, 1].map(() => (reader.flag() ? decodeText(reader.block()) : undefined))
  const atMs = entityId === undefined ? 0 : reader.count(TIME_ORDER)
  return {
    entityId,
    atMs,
    type,
    requestId,
    reply,
    body: { isJson, bytes: reader.bytes(reader.bitsLeft >> 3) },
  }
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

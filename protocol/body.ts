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

/** A user's message, from `send`, `post` or `request`. With nothing but a body, it adds one byte. */
export interface Envelope {
  /** It has no place in the order of its sender's messages. */
  isUnreliable?: boolean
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

export function encodeEnvelope({
  entityId,
  atMs = 0,
  type,
  requestId = 0,
  reply,
  isUnreliable = false,
  body,
}: Envelope): Uint8Array {
  const writer = new BitWriter()
  writer.count(requestId)
  writer.count(REPLIES.indexOf(reply))
  writer.flag(body.isJson)
  writer.flag(isUnreliable)
  for (const text of [type, entityId]) {
    writer.flag(text !== undefined)
    if (text !== undefined) writer.block(encodeText(text))
  }
  if (entityId !== undefined) writer.count(atMs, TIME_ORDER)
  writer.bytes(body.bytes)
  return writer.finish()
}

export function decodeEnvelope(bytes: Uint8Array): Envelope {
  const reader = new BitReader(bytes)
  const [requestId, reply, isJson] = [reader.count(), REPLIES[reader.count()], reader.flag()]
  const isUnreliable = reader.flag()
  const [type, entityId] = [0, 1].map(() => (reader.flag() ? decodeText(reader.block()) : undefined))
  const atMs = entityId === undefined ? 0 : reader.count(TIME_ORDER)
  return {
    entityId,
    atMs,
    type,
    requestId,
    reply,
    isUnreliable,
    body: { isJson, bytes: reader.bytes(reader.bitsLeft >> 3) },
  }
}

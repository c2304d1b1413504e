// A goodbye that is too large for one message follows it, through the server, to one member.
import { MalformedError } from '../../../protocol/malformed.js'
import {
  type ClientMessage,
  MAX_GOODBYE_PART_BYTES,
  MAX_LARGE_GOODBYE_BYTES,
  type NodeId,
  type ServerMessage,
} from '../../../protocol/signaling.js'
import { toBase64 } from '../../../protocol/text.js'
import type { Envelope } from '../service.js'

/** What a leaver says to the server. */
export function sealGoodbye(
  { bytes, large }: Envelope,
  incarnation: number,
  roomMs: number,
): ClientMessage[] {
  const parts = large ? [...splitGoodbye(large.to, large.bytes, roomMs)] : []
  const goodbye = { incarnation, roomMs, text: toBase64(bytes) }
  return [{ type: 'leave', goodbye, partsFollow: parts.length > 0 }, ...parts]
}

/** None if it is over the limit. */
export function* splitGoodbye(to: NodeId, bytes: Uint8Array, roomMs: number): Iterable<ClientMessage> {
  if (bytes.length > MAX_LARGE_GOODBYE_BYTES) return
  for (let offset = 0; offset < bytes.length; offset += MAX_GOODBYE_PART_BYTES) {
    const payload = bytes.slice(offset, offset + MAX_GOODBYE_PART_BYTES)
    yield {
      type: 'goodbye-part',
      to,
      roomMs,
      offset,
      payload,
      isLast: offset + payload.length === bytes.length,
    }
  }
}

/** Puts one together at a time, since so large a one is rare. */
export class GoodbyeParts {
  private from: NodeId = ''
  private parts: Uint8Array[] = []
  private length = 0

  /** Returns it once it is whole. */
  add({
    from,
    offset,
    payload,
    isLast,
  }: Extract<ServerMessage, { type: 'goodbye-part' }>): Uint8Array | undefined {
    if (offset === 0) this.start(from)
    if (from !== this.from || offset !== this.length)
      throw new MalformedError('a part of a goodbye is missing')
    if (offset + payload.length > MAX_LARGE_GOODBYE_BYTES) throw new MalformedError('a goodbye is too large')
    if (!isLast && payload.length < MAX_GOODBYE_PART_BYTES)
      throw new MalformedError('a part of a goodbye is short')
    this.parts.push(payload)
    this.length += payload.length
    if (!isLast) return undefined

    const bytes = new Uint8Array(this.length)
    for (const [index, part] of this.parts.entries()) bytes.set(part, index * MAX_GOODBYE_PART_BYTES)
    this.start('')
    return bytes
  }

  private start(from: NodeId): void {
    this.from = from
    this.parts = []
    this.length = 0
  }
}

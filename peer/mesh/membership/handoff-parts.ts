// A hand-off that is too large for a goodbye follows it, through the server, to one member.
import { MalformedError } from '../../../protocol/malformed.js'
import {
  type ClientMessage,
  MAX_HANDOFF_PART_BYTES,
  MAX_LARGE_HANDOFF_BYTES,
  type NodeId,
  type ServerMessage,
} from '../../../protocol/signaling.js'
import { decodeText, encodeText } from '../../../protocol/text.js'

/** None if the text is over the limit. */
export function* splitHandoff(to: NodeId, text: string): Iterable<ClientMessage> {
  const bytes = encodeText(text)
  if (bytes.length > MAX_LARGE_HANDOFF_BYTES) return
  for (let offset = 0; offset < bytes.length; offset += MAX_HANDOFF_PART_BYTES) {
    const payload = bytes.slice(offset, offset + MAX_HANDOFF_PART_BYTES)
    yield { type: 'handoff-part', to, offset, payload, isLast: offset + payload.length === bytes.length }
  }
}

/** Puts one hand-off together at a time, since only a room's last voter sends one. */
export class HandoffParts {
  private from: NodeId = ''
  private parts: Uint8Array[] = []
  private length = 0

  /** Returns the text once it is whole. */
  add({
    from,
    offset,
    payload,
    isLast,
  }: Extract<ServerMessage, { type: 'handoff-part' }>): string | undefined {
    if (offset === 0) this.start(from)
    if (from !== this.from || offset !== this.length)
      throw new MalformedError('a part of a hand-off is missing')
    if (offset + payload.length > MAX_LARGE_HANDOFF_BYTES) throw new MalformedError('a hand-off is too large')
    if (!isLast && payload.length < MAX_HANDOFF_PART_BYTES)
      throw new MalformedError('a part of a hand-off is short')
    this.parts.push(payload)
    this.length += payload.length
    if (!isLast) return undefined

    const bytes = new Uint8Array(this.length)
    for (const [index, part] of this.parts.entries()) bytes.set(part, index * MAX_HANDOFF_PART_BYTES)
    this.start('')
    return decodeText(bytes)
  }

  private start(from: NodeId): void {
    this.from = from
    this.parts = []
    this.length = 0
  }
}

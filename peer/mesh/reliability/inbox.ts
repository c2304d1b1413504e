// The receiving half of the reliable streams: takes each piece once, and gives out whole messages in order.
import type { Body } from '../../../protocol/body.js'
import { MAX_STREAM_MESSAGE_BYTES } from '../../../protocol/limits.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { FOLLOWED_TOPICS, type MessageHead, type Piece } from '../../../protocol/piece.js'
import { LARGE_MESSAGE_BYTES } from '../service.js'

/** Twice what a sender may have queued. */
const MAX_HELD_BYTES = 64 * 1024 * 1024
/** What a piece counts for besides its bytes: the objects that hold it, and its share of the packet. */
const PIECE_OVERHEAD_BYTES = 64
const PROGRESS_STEPS = 50

export type ProgressListener = (topic: number, receivedBytes: number, totalBytes: number) => void

interface Stream {
  /** By serial, from `serial` on. */
  readonly pieces: Map<number, Piece>
  serial: number
  /** The message that is being put together, or is whole and waits for another stream. */
  current: { head: MessageHead; parts: Uint8Array[]; length: number } | undefined
  /** By topic: how many of its messages must be read before that one. */
  readonly follows: number[]
  readMessages: number
}

export class Inbox {
  private readonly streams = new Map<number, Stream>()
  private heldBytes = 0

  constructor(private readonly onProgress: ProgressListener) {}

  /** Whether something has arrived that cannot be read until more does. */
  get isIncomplete(): boolean {
    return this.heldBytes > 0
  }

  accept(piece: Piece): void {
    let stream = this.streams.get(piece.topic)
    if (!stream) {
      const follows = new Array(FOLLOWED_TOPICS).fill(0)
      stream = { pieces: new Map(), serial: 0, current: undefined, follows, readMessages: 0 }
      this.streams.set(piece.topic, stream)
    }
    if (piece.serial < stream.serial || stream.pieces.has(piece.serial)) return
    stream.pieces.set(piece.serial, piece)
    this.heldBytes += piece.bytes.length + PIECE_OVERHEAD_BYTES
  }

  /** After a `MalformedError`, nothing more can be read. */
  nextMessage(): { topic: number; body: Body } | undefined {
    if (this.heldBytes > MAX_HELD_BYTES)
      throw new MalformedError(`over ${MAX_HELD_BYTES} bytes wait for a piece that it has not sent`)
    for (const [topic, stream] of this.streams) {
      const message = this.assemble(topic, stream)
      const isInTurn = (count: number, other: number): boolean =>
        count <= (this.streams.get(other)?.readMessages ?? 0)
      if (!message || !stream.follows.every(isInTurn)) continue
      stream.current = undefined
      stream.readMessages += 1
      this.heldBytes -= message.length + message.parts.length * PIECE_OVERHEAD_BYTES
      return {
        topic,
        body: { isJson: message.head.isJson, bytes: concatenate(message.parts, message.length) },
      }
    }
    return undefined
  }

  /** Returns the stream's next message, if it is whole. */
  private assemble(topic: number, stream: Stream): Stream['current'] {
    while (!stream.current || stream.current.length < stream.current.head.length) {
      const piece = stream.pieces.get(stream.serial)
      if (!piece) return undefined
      stream.pieces.delete(stream.serial++)
      const message = piece.head ? begin(stream, piece.head) : stream.current
      if (!message) throw new MalformedError('a piece belongs to no message')
      const total = message.head.length
      const step = Math.floor((PROGRESS_STEPS * message.length) / total)
      message.parts.push(piece.bytes)
      message.length += piece.bytes.length
      if (message.length > total) throw new MalformedError('a message is longer than it said')
      const isNews = piece.head || Math.floor((PROGRESS_STEPS * message.length) / total) > step
      if (total > LARGE_MESSAGE_BYTES && isNews) this.onProgress(topic, message.length, total)
    }
    return stream.current
  }
}

function begin(stream: Stream, head: MessageHead): Stream['current'] {
  if (stream.current) throw new MalformedError('a message is shorter than it said')
  if (head.length > MAX_STREAM_MESSAGE_BYTES)
    throw new MalformedError(`a message of ${head.length} bytes is too large`)
  for (const [topic, more] of head.follows.entries())
    stream.follows[topic] = (stream.follows[topic] ?? 0) + more
  stream.current = { head, parts: [], length: 0 }
  return stream.current
}

function concatenate(parts: readonly Uint8Array[], length: number): Uint8Array {
  if (parts.length === 1 && parts[0]) return parts[0]
  const bytes = new Uint8Array(length)
  let offset = 0
  for (const part of parts) {
    bytes.set(part, offset)
    offset += part.length
  }
  return bytes
}

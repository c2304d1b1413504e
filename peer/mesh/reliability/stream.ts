import { BODY_HEADER_BYTES, type Body, decodeBodyHeader, encodeBodyHeader } from '../../../protocol/body.js'
import { MAX_MESSAGE_BYTES } from '../../../protocol/limits.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { MAX_STREAM_CHUNK_BYTES } from '../../../protocol/packet.js'

const SMALL_BYTES = 1024

/** Bytes that are added at the end and dropped from the front. */
class ByteQueue {
  private buffer = new Uint8Array(0)
  private start = 0
  private end = 0

  get length(): number {
    return this.end - this.start
  }

  push(bytes: Uint8Array): void {
    if (this.end + bytes.length > this.buffer.length) {
      const grown = new Uint8Array(Math.max(SMALL_BYTES, 2 * this.length + bytes.length))
      grown.set(this.peek(0, this.length))
      this.buffer = grown
      this.end = this.length
      this.start = 0
    }
    this.buffer.set(bytes, this.end)
    this.end += bytes.length
  }

  /** A view that later calls never overwrite. */
  peek(offset: number, length: number): Uint8Array {
    return this.buffer.subarray(this.start + offset, this.start + offset + length)
  }

  drop(length: number): void {
    this.start += length
    if (this.length > 0 || this.buffer.length <= SMALL_BYTES) return
    // One large message should not cost its memory for the rest of the link's life.
    this.buffer = new Uint8Array(0)
    this.start = 0
    this.end = 0
  }
}

/** How much may be on its way. Small enough that poses never queue for long behind a large message. */
export const STREAM_WINDOW_BYTES = 64 * 1024

/**
 * The sending half of the reliable lane. SCTP's reliability ends with its connection and the relay has
 * none, so bytes are kept until acknowledged, and can be sent again on another path.
 */
export class StreamSender {
  private readonly unacknowledged = new ByteQueue()
  private acknowledged = 0
  private sent = 0
  private highestSent = 0

  get queuedBytes(): number {
    return this.unacknowledged.length
  }

  get bytesInFlight(): number {
    return this.sent - this.acknowledged
  }

  get hasChunk(): boolean {
    return this.bytesInFlight < Math.min(this.queuedBytes, STREAM_WINDOW_BYTES)
  }

  push(topic: number, body: Body): void {
    this.unacknowledged.push(encodeBodyHeader(topic, body))
    this.unacknowledged.push(body.bytes)
  }

  nextChunk(): { offset: number; bytes: Uint8Array } {
    const length = Math.min(this.queuedBytes - this.bytesInFlight, MAX_STREAM_CHUNK_BYTES)
    const chunk = { offset: this.sent, bytes: this.unacknowledged.peek(this.bytesInFlight, length) }
    this.sent += length
    this.highestSent = Math.max(this.highestSent, this.sent)
    return chunk
  }

  /** Returns whether this acknowledged anything new. */
  acknowledge(offset: number): boolean {
    if (offset > this.highestSent) throw new MalformedError('it acknowledged bytes that were never sent')
    if (offset <= this.acknowledged) return false
    this.unacknowledged.drop(offset - this.acknowledged)
    this.acknowledged = offset
    this.sent = Math.max(this.sent, offset)
    return true
  }

  rewind(): void {
    this.sent = this.acknowledged
  }
}

/** The receiving half: takes each byte once and in order, and cuts the stream into messages. */
export class StreamReceiver {
  received = 0
  private readonly unread = new ByteQueue()

  /** A chunk beyond a gap is dropped: every path starts again from the last acknowledgement. */
  accept(offset: number, bytes: Uint8Array): void {
    if (offset > this.received) return
    const fresh = bytes.subarray(this.received - offset)
    this.unread.push(fresh)
    this.received += fresh.length
  }

  nextMessage(): { topic: number; body: Body } | undefined {
    if (this.unread.length < BODY_HEADER_BYTES) return undefined
    const { topic, isJson, length } = decodeBodyHeader(this.unread.peek(0, BODY_HEADER_BYTES))
    if (length > MAX_MESSAGE_BYTES) throw new MalformedError(`a message of ${length} bytes is too large`)
    if (this.unread.length < BODY_HEADER_BYTES + length) return undefined
    const bytes = this.unread.peek(BODY_HEADER_BYTES, length)
    this.unread.drop(BODY_HEADER_BYTES + length)
    return { topic, body: { isJson, bytes } }
  }
}

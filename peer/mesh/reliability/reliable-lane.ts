import type { Body } from '../../../protocol/body.js'
import { encodeStreamPacket, type StreamPacket } from '../../../protocol/packet.js'
import type { PathSelector } from '../transport/path-selector.js'
import { ACK_DELAY_MS } from './acknowledgements.js'
import { STREAM_WINDOW_BYTES, StreamReceiver, StreamSender } from './stream.js'

/** Lower than the state lane's limit, so that a large message never shuts poses out. */
const MAX_BUFFERED_BYTES = 8 * 1024
const DRAIN_CHECK_MS = 10
/** A path resends by itself; this catches what a relay dropped, and lost acknowledgements. */
const FIRST_RESEND_MS = 1500
const MAX_RESEND_MS = 4000

/** One session's reliable messages, in both directions: when to send, to send again and to acknowledge. */
export class ReliableLane {
  readonly receiver = new StreamReceiver()
  /** When the peer must be told what has arrived, even if no packet is leaving. */
  ackDueMs = Infinity
  private readonly sender = new StreamSender()
  private acknowledged = 0
  private path: PathSelector['path']
  private waitingSinceMs = 0
  private resendAfterMs = FIRST_RESEND_MS

  constructor(private readonly selector: PathSelector) {}

  get queuedBytes(): number {
    return this.sender.queuedBytes
  }

  push(topic: number, body: Body): void {
    this.sender.push(topic, body)
  }

  receive(packet: StreamPacket, localMs: number): void {
    this.receiveAck(packet.streamAck, localMs)
    this.receiver.accept(packet.offset, packet.bytes)
    const isBulk = this.receiver.received - this.acknowledged >= STREAM_WINDOW_BYTES / 8
    this.ackDueMs = Math.min(this.ackDueMs, isBulk ? localMs : localMs + ACK_DELAY_MS)
  }

  receiveAck(offset: number, localMs: number): void {
    if (!this.sender.acknowledge(offset)) return
    this.waitingSinceMs = localMs
    this.resendAfterMs = FIRST_RESEND_MS
  }

  /** For a packet that is about to leave on either lane. */
  takeAck(): number {
    this.ackDueMs = Infinity
    this.acknowledged = this.receiver.received
    return this.acknowledged
  }

  flush(generation: number, answerTimeoutMs: number, localMs: number): number {
    const { selector, sender } = this
    if (selector.path !== this.path) sender.rewind()
    this.path = selector.path
    if (selector.path === undefined || sender.queuedBytes === 0) return Infinity

    if (sender.bytesInFlight > 0 && localMs >= this.waitingSinceMs + this.resendAfterMs + answerTimeoutMs) {
      sender.rewind()
      this.resendAfterMs = Math.min(MAX_RESEND_MS, this.resendAfterMs * 2)
    }
    while (sender.hasChunk) {
      if (selector.bufferedBytes > MAX_BUFFERED_BYTES) return localMs + DRAIN_CHECK_MS
      if (sender.bytesInFlight === 0) this.waitingSinceMs = localMs
      const packet = encodeStreamPacket({ generation, streamAck: this.takeAck(), ...sender.nextChunk() })
      selector.send('reliable', packet, localMs)
    }
    return this.waitingSinceMs + this.resendAfterMs + answerTimeoutMs
  }
}

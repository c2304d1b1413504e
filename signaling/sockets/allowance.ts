import type { FrameEntry } from '../../protocol/frame.js'
import { type ClientMessage, MAX_LARGE_GOODBYE_BYTES, type Refusal } from '../../protocol/signaling.js'
import type { Limits } from '../limits.js'
import { TokenBucket } from './bucket.js'

/** These cost a turn of the rooms logic, and with Redis two round trips. A node sends a few per view. */
const MEMBERSHIP_PER_S = 50
const MEMBERSHIP_BURST_S = 10
const LEAST_PACKET_BYTES = 250

/** What one node may send. Each method returns the reason if a message is to be dropped. */
export class Allowance {
  private readonly messages: TokenBucket
  private readonly relayBytes: TokenBucket
  private readonly membership = new TokenBucket(MEMBERSHIP_PER_S, MEMBERSHIP_BURST_S)
  /** A node leaves once, so this is never refilled. */
  private goodbyeBytes = MAX_LARGE_GOODBYE_BYTES

  constructor(private readonly limits: Limits) {
    this.messages = new TokenBucket(limits.messagesPerS)
    this.relayBytes = new TokenBucket(limits.relayBytesPerS)
  }

  /** Before parsing, so that a flood costs as little as it can. */
  chargeArrival(): Refusal | undefined {
    return this.messages.take(1) ? undefined : tooManyMessages(this.limits)
  }

  /** A small packet takes about as long to sort as a large one. The room is charged only for what its node may send. */
  chargeFrame(entries: readonly FrameEntry[], room: TokenBucket): Refusal | undefined {
    const { relayBytesPerS, relayBytesPerRoomPerS } = this.limits
    const cost = entries.reduce((sum, { packet }) => sum + Math.max(LEAST_PACKET_BYTES, packet.length), 0)
    const refuse = (limit: string): Refusal => ({
      code: 'relay-limited',
      message: `this server relays ${limit}: send less, or set up TURN`,
    })
    if (!this.relayBytes.take(cost)) return refuse(`${relayBytesPerS} bytes a second for a node`)
    return room.take(cost) ? undefined : refuse(`${relayBytesPerRoomPerS} bytes a second for a room`)
  }

  chargeContent(message: ClientMessage): Refusal | undefined {
    if (message.type === 'signal' || message.type === 'relay') return undefined
    if (message.type === 'goodbye-part') {
      this.goodbyeBytes -= message.payload.length
      if (this.goodbyeBytes >= 0) return undefined
      return { code: 'message-too-large', message: `a goodbye may have ${MAX_LARGE_GOODBYE_BYTES} bytes` }
    }
    if (this.membership.take(1)) return undefined
    return {
      code: 'rate-limited',
      message: `a node may send ${MEMBERSHIP_PER_S} membership reports a second`,
    }
  }
}

export function tooManyMessages({ messagesPerS }: Limits): Refusal {
  return { code: 'rate-limited', message: `this server takes ${messagesPerS} messages a second from a node` }
}

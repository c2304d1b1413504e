import { type ClientMessage, MAX_LARGE_GOODBYE_BYTES, type Refusal } from '../../protocol/signaling.js'
import type { Limits } from '../limits.js'
import { TokenBucket } from './bucket.js'

/** These cost a turn of the rooms logic, and with Redis two round trips. A node sends a few per view. */
const MEMBERSHIP_PER_S = 50
const MEMBERSHIP_BURST_S = 10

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

  chargeContent(message: ClientMessage): Refusal | undefined {
    if (message.type === 'signal') return undefined
    if (message.type === 'relay') {
      if (this.relayBytes.take(message.payload.length)) return undefined
      const limit = `this server relays ${this.limits.relayBytesPerS} bytes a second for a node`
      return { code: 'relay-limited', message: `${limit}: send less, or set up TURN` }
    }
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

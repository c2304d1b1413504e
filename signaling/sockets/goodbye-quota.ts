import type { ClientMessage, Refusal } from '../../protocol/signaling.js'
import { GOODBYE_HOLD_MS } from '../rooms/state.js'
import { subscriberOf } from './addresses.js'
import { Buckets } from './bucket.js'

type Leave = Extract<ClientMessage, { type: 'leave' }>

const HOLD_S = GOODBYE_HOLD_MS / 1000

/**
 * A goodbye outlasts its socket, so the limit on sockets does not bound what one address has a server hold. Half of the
 * quota may come at once, and the other half is earned back over the time that a goodbye is held.
 */
export class GoodbyeQuota {
  private readonly buckets: Buckets

  constructor(private readonly bytesPerAddress: number) {
    this.buckets = new Buckets(bytesPerAddress / 2 / HOLD_S, HOLD_S)
  }

  /** Returns the reason if what a leaver says is to be dropped. It still leaves. */
  charge(leave: Leave, address: string, nowMs?: number): Refusal | undefined {
    const { type: _type, partsFollow: _parts, ...held } = leave
    const text = JSON.stringify(held)
    // One character beyond ASCII makes the whole string take two bytes each in memory, and itself up to three in Redis.
    const bytes = Buffer.byteLength(text) === text.length ? text.length : 3 * text.length
    if (text === '{}' || this.buckets.of(subscriberOf(address)).take(bytes, nowMs)) return undefined
    const message = `this server holds ${this.bytesPerAddress} bytes of goodbyes for one address, so this one was dropped`
    return { code: 'rate-limited', message }
  }
}

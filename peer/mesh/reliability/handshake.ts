import type { Hello } from '../../../protocol/packet.js'
import type { LinkContext } from '../link-context.js'

/** Further apart than this, one of the two has slept and must step its clock before any PDU is sent. */
const MAX_CLOCK_GAP_MS = 5000

/** Decides when a session opens: once each side has heard the other, and both keep the same room time. */
export class Handshake {
  isOpen = false
  /** The peer has answered a packet of this session. */
  isAnswered = false
  peer: Hello | undefined
  /** The first packet that carried this side's hello as it now stands; undefined once one was acknowledged. */
  private unacknowledgedFrom: number | undefined = 0

  constructor(private readonly context: LinkContext) {}

  /** Whether packets still need to carry a hello. */
  get isPending(): boolean {
    return !this.isOpen || this.unacknowledgedFrom !== undefined
  }

  hello(generation: number, sentAtMs: number): Hello | undefined {
    if (!this.isPending) return undefined
    return {
      generation,
      sentAtMs,
      timeline: this.context.clockSync.timeline,
      shiftedToMs: this.context.clock.shiftedToMs,
    }
  }

  /** This side's hello has changed, starting with the given packet. */
  renew(nextSequence: number): void {
    this.unacknowledgedFrom = nextSequence
  }

  acknowledged(sequence: number): void {
    this.isAnswered = true
    if (sequence >= (this.unacknowledgedFrom ?? Infinity)) this.unacknowledgedFrom = undefined
  }

  /** Whether an answer is needed, as opposed to waiting for the peer to learn the time and say so. */
  needsAnswer(): boolean {
    if (this.unacknowledgedFrom !== undefined) return true
    return !this.isOpen && this.peer?.timeline !== undefined
  }

  /** Returns whether the session opened just now. */
  tryOpen(clockGapMs: number): boolean {
    const { timeline } = this.context.clockSync
    if (this.isOpen || !this.isAnswered || timeline === undefined) return false
    this.isOpen = this.peer?.timeline === timeline && Math.abs(clockGapMs) < MAX_CLOCK_GAP_MS
    return this.isOpen
  }

  /** Only a peer that has opened sends messages, and it has checked all of the above. */
  openOnMessage(): boolean {
    if (this.isOpen || this.context.clockSync.timeline === undefined) return false
    this.isAnswered = true
    this.isOpen = true
    return true
  }
}

import type { Pdu } from '../../protocol/pdu.js'

/** Older ones are left to the reliable lane. */
const MAX_PENDING = 128

/**
 * One entity's key states that one peer has not acknowledged. The reliable lane would bring a lost one late,
 * after the states that followed it. So these also go in front of every newer PDU, and nothing overtakes them.
 */
export class PendingKeys {
  readonly pdus: Pdu[] = []
  /** The last packet had no room for them all and the newest PDU. */
  isHoldingBack = false
  /** By packet: the time of the last key state in it. */
  private readonly carried = new Map<number, number>()

  add(pdu: Pdu): void {
    if (this.pdus.push(pdu) > MAX_PENDING) this.pdus.shift()
  }

  sent(sequence: number, last: Pdu): void {
    this.carried.set(sequence, last.timeMs)
  }

  settle(sequence: number, delivered: boolean): void {
    const untilMs = this.carried.get(sequence) ?? -Infinity
    this.carried.delete(sequence)
    while (delivered && (this.pdus[0]?.timeMs ?? Infinity) <= untilMs) this.pdus.shift()
  }
}

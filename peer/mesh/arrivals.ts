import { type Ack, MAX_ACK_SPAN, SEQUENCE_RANGE, unwrap } from '../../protocol/packet.js'

const REMEMBERED = MAX_ACK_SPAN + 1
/** Each arrival is reported this many times, so that one lost acknowledgement causes no repair. */
const ACK_REPEATS = 2
/** With no newer packet for this long, the numbering is taken up afresh: an outage may outlast its range. */
const RENUMBER_AFTER_MS = 1000

/** Which of a peer's state packets have arrived, and what to tell it about them. */
export class Arrivals {
  private readonly seen = new Float64Array(REMEMBERED).fill(Number.NaN)
  private readonly taken = new Float64Array(REMEMBERED).fill(Number.NaN)
  private newestSeen = -1
  private newestSeenAtMs = 0
  private newestTaken = -1
  private newestTakenRoomMs = 0
  /** The newest packet in each of the last few acknowledgements, oldest first. */
  private readonly reported: number[] = new Array(ACK_REPEATS).fill(-1)
  private repeatsLeft = 0

  /** Returns the packet's whole number, or undefined for a duplicate. */
  admit(low: number, localMs: number): { sequence: number; isNewest: boolean } | undefined {
    let sequence = unwrap(low, SEQUENCE_RANGE, this.newestSeen)
    if (sequence < 0 || sequence <= this.newestSeen - REMEMBERED) {
      if (this.newestSeen >= 0 && localMs - this.newestSeenAtMs < RENUMBER_AFTER_MS) return undefined
      sequence += SEQUENCE_RANGE
    }
    if (this.seen[sequence % REMEMBERED] === sequence) return undefined
    this.seen[sequence % REMEMBERED] = sequence

    const isNewest = sequence > this.newestSeen
    if (isNewest) {
      this.newestSeen = sequence
      this.newestSeenAtMs = localMs
    }
    return { sequence, isNewest }
  }

  /** Marks a packet as one to acknowledge. One that was admitted and never taken is repaired as if lost. */
  take(sequence: number, roomMs: number): void {
    this.taken[sequence % REMEMBERED] = sequence
    this.repeatsLeft = ACK_REPEATS
    if (sequence < this.newestTaken) return
    this.newestTaken = sequence
    this.newestTakenRoomMs = roomMs
  }

  clockStepped(stepMs: number): void {
    this.newestTakenRoomMs += stepMs
  }

  /** For a packet that is about to leave. */
  nextAck(roomMs: number): Ack | undefined {
    if (this.repeatsLeft === 0) return undefined
    this.repeatsLeft -= 1
    const sequence = this.newestTaken
    const oldest = Math.max(this.reported.shift() ?? 0, sequence - MAX_ACK_SPAN, 0)
    this.reported.push(sequence)

    const earlier: boolean[] = []
    for (let each = sequence - 1; each >= oldest; each--) earlier.push(this.taken[each % REMEMBERED] === each)
    return { sequence, heldMs: Math.max(0, Math.round(roomMs - this.newestTakenRoomMs)), earlier }
  }
}

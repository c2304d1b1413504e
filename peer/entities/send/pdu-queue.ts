import type { BitWriter } from '../../../protocol/bits.js'
import { MAX_PACKET_BYTES } from '../../../protocol/limits.js'
import { type Pdu, sectionBits } from '../../../protocol/pdu.js'
import { PduBatchWriter } from '../../../protocol/pdu-batch.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { PduCause } from '../../api/motion.js'
import type { TrafficStats } from '../../api/stats.js'
import { estimateWireBytes } from '../../mesh/transport/meter.js'
import type { EntityContext } from '../context.js'
import { Repair } from './repair.js'
import type { PduSource, Subscription } from './subscription.js'
import { coarsen } from './wait.js'

/** No PDU is started past this, which leaves room for the longest one and its slot. */
const FULL_BITS = (MAX_PACKET_BYTES - 110) * 8
/** The most key states of one entity in a packet. */
const MAX_KEYS_PER_PACKET = 16
const FIRST_CAPACITY = 60
/** With this many due in a usual packet, the headers are well spent already, and no others are looked for. */
const MAX_DUE_FOR_RIDERS = 8

export interface QueueOwner {
  /** Set when `review` may have something new to do. */
  needsReview: boolean
  /** The wire bytes of the packets that looser thresholds might have saved. */
  thresholdBytes: number
}

/**
 * The motion that one peer is due, and the packets that carry it. Nothing is queued but which entities are due, so a
 * slow peer and a repair both get the newest state.
 */
export class PduQueue {
  readonly repair = new Repair((subscription, isLost) => this.sendAgain(subscription, isLost))
  wantsPromptAck = false
  private readonly counts: TrafficStats
  /** Longest waiting first. */
  private due: Subscription[] = []
  /** There is a newer PDU than the peer holds, but it can do without for now. */
  private readonly behind = new Set<Subscription>()
  /** About how many PDUs fit a packet, going by the last ones. */
  private capacity = FIRST_CAPACITY
  private usualDue = 0

  constructor(
    private readonly peerId: NodeId,
    private readonly context: EntityContext,
    private readonly subscriptions: ReadonlyMap<PduSource, Subscription>,
    private readonly owner: QueueOwner,
  ) {
    this.counts = context.countsOf(peerId)
  }

  get isDue(): boolean {
    return this.due.length > 0
  }

  /** Whether `review` may find something due. */
  get isBehind(): boolean {
    return this.behind.size > 0 || this.repair.hasResends
  }

  offer(subscription: Subscription, cause: PduCause): void {
    if (subscription.source.canWait(subscription, cause)) this.behind.add(subscription)
    else this.markDue(subscription, cause)
  }

  /** Finds what has become due with no new PDU: early resends, and entities of which the peer holds an older one. */
  review(roomMs: number): void {
    this.repair.resendDue(roomMs)
    for (const subscription of this.behind) {
      const cause = subscription.source.causeFor(subscription, roomMs)
      if (cause) this.markDue(subscription, cause)
    }
  }

  /** Fills a state packet with PDUs. Returns whether there were any. */
  write(writer: BitWriter, sequence: number, sentAtMs: number): boolean {
    this.repair.startPacket()
    const chosen = this.choose()
    // A packet that messages have half filled says nothing of how many PDUs fit one.
    const isRoomy = writer.bitCount < FULL_BITS / 2
    const carried: Subscription[] = []
    const batch = new PduBatchWriter(writer, sentAtMs)
    const { tap, players } = this.context.mesh
    // A spectator acknowledges late, so it would be sent nearly everything twice.
    const resendsEarly = !players.isSpectator(this.peerId)
    let isForError = false
    for (const subscription of chosen.sort((a, b) => a.slot - b.slot)) {
      const { pdu, entity } = subscription.source
      const shadow = coarsen(pdu, entity.settings, subscription.looseness)
      if (!fits(writer, this.repair.keys.get(subscription)?.pdus[0] ?? pdu)) break
      const { bitCount } = writer
      if (this.repair.keys.size === 0 || this.writeKeys(subscription, batch, writer, sequence)) {
        batch.add(subscription.slot, shadow)
      }
      const { cause = 'piggyback' } = subscription
      this.counts.sentPdus[cause] += 1
      isForError ||= cause === 'position' || cause === 'orientation' || cause === 'repair'
      tap?.wrotePdu(entity.kind, cause === 'repair', writer.bitCount - bitCount)
      // A PDU that waited for this peer's packet has only now begun to wait for an acknowledgement.
      const sinceMs = subscription.held === pdu ? pdu.timeMs : sentAtMs
      this.markSent(subscription, sequence, shadow, sentAtMs)
      if (resendsEarly) this.repair.planResend(subscription, sinceMs, sentAtMs)
      carried.push(subscription)
    }
    if (isForError) this.owner.thresholdBytes += estimateWireBytes(writer.bitCount / 8)
    this.dropSent()
    if (carried.length < chosen.length) this.capacity = isRoomy ? Math.max(carried.length, 1) : this.capacity
    else if (chosen.length === this.capacity && writer.bitCount < FULL_BITS)
      this.capacity += 1 + (this.capacity >> 4)
    if (carried.length > 0) this.repair.sent(sequence, carried)
    if (this.isBehind) this.owner.needsReview = true
    return carried.length > 0
  }

  /** Those that have waited longest, and if they are few, any that are worth taking along. */
  private choose(): Subscription[] {
    const chosen = this.due.slice(0, this.capacity)
    for (const subscription of chosen) subscription.source.pduFor(subscription, true)
    this.usualDue += (chosen.length - this.usualDue) / 8
    if (this.usualDue > MAX_DUE_FOR_RIDERS) return chosen
    for (const subscription of this.subscriptions.values()) {
      if (chosen.length >= this.capacity) break
      if (!subscription.cause && subscription.source.pduFor(subscription, false) !== subscription.held)
        chosen.push(subscription)
    }
    return chosen
  }

  /** Returns whether the newest PDU is left to write: it was not among them, and they all fitted with room for it. */
  private writeKeys(
    subscription: Subscription,
    batch: PduBatchWriter,
    writer: BitWriter,
    sequence: number,
  ): boolean {
    const keys = this.repair.keys.get(subscription)
    if (!keys) return true
    for (const [index, key] of keys.pdus.slice(0, MAX_KEYS_PER_PACKET).entries()) {
      batch.add(subscription.slot, key)
      keys.carried.set(sequence, key.timeMs)
      keys.isHoldingBack = key !== subscription.source.pdu
      if (!keys.isHoldingBack || !fits(writer, keys.pdus[index + 1] ?? subscription.source.pdu)) return false
    }
    keys.isHoldingBack = keys.pdus.length > MAX_KEYS_PER_PACKET
    return !keys.isHoldingBack
  }

  mayLackNewest({ source, held, sequence }: Subscription): boolean {
    return held !== source.pdu || this.repair.isInFlight(sequence)
  }

  private sendAgain(subscription: Subscription, isLost: boolean): void {
    this.markDue(subscription, subscription.cause ?? 'repair')
    if (isLost) this.wantsPromptAck = true
  }

  private markDue(subscription: Subscription, cause: PduCause): void {
    if (this.due.length === 0) this.context.mesh.wakeLink(this.peerId)
    if (!subscription.isListedDue) this.due.push(subscription)
    subscription.isListedDue = true
    subscription.cause = cause
    if (this.behind.size > 0) this.behind.delete(subscription)
    subscription.resendMs = 0
    // No PDU is likely to follow these soon and make up for their loss.
    if (cause === 'key' || cause === 'rest' || cause === 'teleport') this.wantsPromptAck = true
  }

  private markSent(subscription: Subscription, sequence: number, shadow: Pdu, roomMs: number): void {
    subscription.isListedDue = false
    subscription.cause = undefined
    subscription.held = subscription.source.pdu
    subscription.shadow = shadow
    subscription.sentMs = roomMs
    subscription.crossedMs = Infinity
    subscription.sequence = sequence
    subscription.resendMs = 0
    if (this.behind.size > 0) this.behind.delete(subscription)
  }

  markSentReliably(subscription: Subscription): void {
    const { isListedDue } = subscription
    this.markSent(subscription, -1, subscription.source.pdu, this.context.mesh.roomNow())
    if (isListedDue) this.dropSent()
  }

  private dropSent(): void {
    this.due = this.due.filter(({ isListedDue }) => isListedDue)
    if (this.due.length === 0) this.wantsPromptAck = false
  }
}

function fits(writer: BitWriter, pdu: Pdu): boolean {
  return writer.bitCount + sectionBits(pdu) < FULL_BITS
}

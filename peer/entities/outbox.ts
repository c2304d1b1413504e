import type { BitWriter } from '../../protocol/bits.js'
import { MAX_PACKET_BYTES } from '../../protocol/limits.js'
import type { Pdu } from '../../protocol/pdu.js'
import { PduBatchWriter } from '../../protocol/pdu-batch.js'
import type { PduCause } from '../api/motion.js'
import type { TrafficStats } from '../api/stats.js'
import { isZero } from '../motion/vector.js'
import type { Feed } from './feed.js'
import { PendingKeys } from './pending-keys.js'
import type { Publication } from './publication.js'

/** No PDU is started past this, which leaves room for the longest one and its slot. */
const FULL_BITS = (MAX_PACKET_BYTES - 110) * 8
/** The most key states of one entity in a packet. */
const MAX_KEYS_PER_PACKET = 16
/** This soon after a key state, a repair would come too late. So a PDU that nothing follows is sent twice more. */
const ECHO_WINDOW_MS = 500
const ECHO_AFTER_MS = 45
const ECHO_UNTIL_MS = 80
/** A distant peer's PDU rides along once its error is past this share of what that peer allows. */
const RIDE_SHARE = 0.25

/** One owned entity, as one peer has it. */
export interface Subscription {
  readonly publication: Publication
  readonly feed: Feed
  readonly slot: number
  /** The peer holds it without showing it. */
  hidden: boolean
  /** How many thresholds of error this peer accepts: 1, or more with distance. */
  looseness: number
  /** The last PDU that was sent to this peer. */
  held: Pdu
  /** The state packet that carried it; -1 if it went reliably. */
  sequence: number
  /** Set while the peer must be sent the newest PDU. */
  cause: PduCause | undefined
}

/**
 * Chooses the PDUs for one peer's state packets. Nothing is queued but which entities are due, so a slow
 * peer and a repair both get the newest state.
 */
export class Outbox {
  wantsPromptAck = false
  /** In the order of their slots. */
  private readonly subscriptions = new Set<Subscription>()
  private dueCount = 0
  /** There is a newer PDU than the peer holds, but it can do without for now. */
  private readonly behind = new Set<Subscription>()
  private readonly flights = new Map<number, Subscription[]>()
  private readonly keys = new Map<Subscription, PendingKeys>()
  /** Those to be sent again, and when they last were, in room time. */
  private readonly echoes = new Map<Subscription, number>()
  /** Where the last full packet stopped, so that high slots are not starved. */
  private cursor: Iterator<Subscription> | undefined

  constructor(private readonly counts: TrafficStats) {}

  get isDue(): boolean {
    return this.dueCount > 0
  }

  get isBehind(): boolean {
    return this.behind.size > 0 || this.echoes.size > 0
  }

  add(subscription: Subscription): void {
    this.subscriptions.add(subscription)
  }

  remove(subscription: Subscription): void {
    this.markSent(subscription, -1)
    this.subscriptions.delete(subscription)
    this.keys.delete(subscription)
  }

  /** The owner has issued a new PDU. */
  offer(subscription: Subscription, pdu: Pdu, cause: PduCause): void {
    if (pdu.key && !subscription.hidden) {
      const keys = this.keys.get(subscription) ?? new PendingKeys()
      this.keys.set(subscription, keys)
      keys.add(pdu)
    }
    const isForError = cause === 'position' || cause === 'orientation'
    const canWait = cause === 'piggyback' || (isForError && subscription.looseness > 1)
    // No later PDU would bring a resting entity's last word.
    if (canWait && !isZero(pdu.velocity)) this.behind.add(subscription)
    else this.markDue(subscription, cause)
  }

  /** Applies the send rule to what this peer holds, where that is not the owner's own shadow. */
  review(roomMs: number): void {
    for (const [subscription, sentAtMs] of this.echoes) {
      if (Math.abs(roomMs - sentAtMs) >= ECHO_AFTER_MS)
        this.markDue(subscription, subscription.cause ?? 'repair')
    }
    for (const subscription of this.behind) {
      const { held, looseness, publication } = subscription
      if (publication.reckoner.errorOf(held) > looseness) this.markDue(subscription, 'position')
      else if (roomMs - held.timeMs >= publication.entity.settings.heartbeatMs)
        this.markDue(subscription, 'heartbeat')
    }
  }

  write(writer: BitWriter, sequence: number, sentAtMs: number): boolean {
    const isResuming = this.cursor !== undefined
    const carried: Subscription[] = []
    const cursor = this.cursor ?? this.subscriptions.values()
    this.cursor = cursor
    const batch = new PduBatchWriter(writer, sentAtMs)
    while (writer.bitCount < FULL_BITS) {
      const { done, value: subscription } = cursor.next()
      if (done) {
        this.cursor = undefined
        break
      }
      if (subscription.cause) this.freshen(subscription)
      else if (!this.ridesAlong(subscription)) continue
      const { pdu, keyMs } = subscription.publication.reckoner
      const needsEcho =
        Math.abs(pdu.timeMs - keyMs) < ECHO_WINDOW_MS && Math.abs(sentAtMs - pdu.timeMs) < ECHO_UNTIL_MS
      if (this.keys.size === 0 || this.writeKeys(subscription, batch, writer, sequence))
        batch.add(subscription.slot, pdu)
      this.counts.sentPdus[subscription.cause ?? 'piggyback'] += 1
      this.markSent(subscription, sequence)
      if (needsEcho) this.echoes.set(subscription, sentAtMs)
      carried.push(subscription)
    }
    if (!this.isDue) this.cursor = undefined
    if (carried.length > 0) this.flights.set(sequence, carried)
    else if (isResuming && !this.cursor && this.isDue) return this.write(writer, sequence, sentAtMs)
    return carried.length > 0
  }

  /** A lost PDU is repaired only if no later one has been sent. */
  settle(sequence: number, delivered: boolean): void {
    const carried = this.flights.get(sequence)
    this.flights.delete(sequence)
    for (const subscription of carried ?? []) {
      const keys = this.keys.get(subscription)
      keys?.settle(sequence, delivered)
      if (keys?.pdus.length === 0) this.keys.delete(subscription)
      const isIncomplete = !delivered || (keys?.isHoldingBack ?? false)
      if (isIncomplete && subscription.sequence === sequence)
        this.markDue(subscription, subscription.cause ?? 'repair')
    }
  }

  markSent(subscription: Subscription, sequence: number): void {
    if (subscription.cause) this.dueCount -= 1
    if (this.dueCount === 0) this.wantsPromptAck = false
    subscription.cause = undefined
    subscription.held = subscription.publication.reckoner.pdu
    subscription.sequence = sequence
    this.echoes.delete(subscription)
    this.behind.delete(subscription)
  }

  /** Returns whether the newest PDU is left to write: it was not among them, and they all fitted with room for it. */
  private writeKeys(
    subscription: Subscription,
    batch: PduBatchWriter,
    writer: BitWriter,
    sequence: number,
  ): boolean {
    const keys = this.keys.get(subscription)
    if (!keys) return true
    for (const key of keys.pdus.slice(0, MAX_KEYS_PER_PACKET)) {
      batch.add(subscription.slot, key)
      keys.sent(sequence, key)
      keys.isHoldingBack = key !== subscription.publication.reckoner.pdu
      if (!keys.isHoldingBack || writer.bitCount >= FULL_BITS) return false
    }
    keys.isHoldingBack = keys.pdus.length > MAX_KEYS_PER_PACKET
    return !keys.isHoldingBack
  }

  /** A packet's headers cost several PDUs, so an entity that would soon need a packet joins this one. */
  private ridesAlong(subscription: Subscription): boolean {
    const { held, looseness, publication } = subscription
    const { reckoner } = publication
    if (looseness > 1 && (held === reckoner.pdu || reckoner.errorOf(held) <= RIDE_SHARE * looseness))
      return false
    this.freshen(subscription)
    // A listener may have despawned it just now.
    return subscription.held !== reckoner.pdu
  }

  /** A PDU that has waited, for a repair, a cap or a distant peer, gives way to a better one. */
  private freshen({ publication }: Subscription): void {
    if (publication.reckoner.worthPiggybacking()) publication.issue('piggyback')
  }

  private markDue(subscription: Subscription, cause: PduCause): void {
    if (!subscription.cause) this.dueCount += 1
    subscription.cause = cause
    this.behind.delete(subscription)
    this.echoes.delete(subscription)
    // No PDU is likely to follow these soon and make up for their loss.
    if (cause === 'key' || cause === 'rest' || cause === 'teleport' || cause === 'repair')
      this.wantsPromptAck = true
  }
}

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
const FIRST_CAPACITY = 60
/** With this many due in a usual packet, the headers are well spent already, and no others are looked for. */
const MAX_DUE_FOR_RIDERS = 8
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
  /** It has left the outbox. A flag, because looking it up for each PDU shows in the frame time. */
  isEnded: boolean
}

/**
 * Chooses the PDUs for one peer's state packets. Nothing is queued but which entities are due, so a slow
 * peer and a repair both get the newest state.
 */
export class Outbox {
  wantsPromptAck = false
  private readonly subscriptions = new Set<Subscription>()
  /** Longest waiting first. */
  private readonly due = new Set<Subscription>()
  /** There is a newer PDU than the peer holds, but it can do without for now. */
  private readonly behind = new Set<Subscription>()
  private readonly flights = new Map<number, Subscription[]>()
  private readonly keys = new Map<Subscription, PendingKeys>()
  /** Those to be sent again, and the room time at which. */
  private readonly echoes = new Map<Subscription, number>()
  /** No echo is due before this. */
  private nextEchoMs = Infinity
  /** About how many PDUs fit a packet, going by the last ones. */
  private capacity = FIRST_CAPACITY
  private usualDue = 0

  constructor(private readonly counts: TrafficStats) {}

  get isDue(): boolean {
    return this.due.size > 0
  }

  get isBehind(): boolean {
    return this.behind.size > 0 || this.echoes.size > 0
  }

  add(subscription: Subscription): void {
    this.subscriptions.add(subscription)
  }

  remove(subscription: Subscription): void {
    this.markSent(subscription, -1)
    subscription.isEnded = true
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
    if (roomMs >= this.nextEchoMs) this.reviewEchoes(roomMs)
    for (const subscription of this.behind) {
      const { held, looseness, publication } = subscription
      if (publication.reckoner.errorOf(held) > looseness) this.markDue(subscription, 'position')
      else if (roomMs - held.timeMs >= publication.entity.settings.heartbeatMs)
        this.markDue(subscription, 'heartbeat')
    }
  }

  write(writer: BitWriter, sequence: number, sentAtMs: number): boolean {
    const chosen = this.choose()
    const carried: Subscription[] = []
    const batch = new PduBatchWriter(writer, sentAtMs)
    for (const subscription of chosen.sort((a, b) => a.slot - b.slot)) {
      if (writer.bitCount >= FULL_BITS) break
      // A `pdu` listener may have despawned it while the others were chosen.
      if (subscription.isEnded) continue
      const { pdu, echoAgesMs } = subscription.publication.reckoner
      if (this.keys.size === 0 || this.writeKeys(subscription, batch, writer, sequence)) {
        batch.add(subscription.slot, pdu)
      }
      this.counts.sentPdus[subscription.cause ?? 'piggyback'] += 1
      // A PDU that waited for this peer's packet has only now begun to wait for an acknowledgement.
      const echoFromMs = subscription.held === pdu ? pdu.timeMs : sentAtMs
      this.markSent(subscription, sequence)
      const echoAgeMs = echoAgesMs.find((ageMs) => pdu.timeMs + ageMs > sentAtMs)
      if (echoAgeMs && subscription.looseness === 1) this.echoAt(subscription, echoFromMs + echoAgeMs)
      carried.push(subscription)
    }
    if (carried.length < chosen.length) this.capacity = Math.max(carried.length, 1)
    else if (chosen.length === this.capacity && writer.bitCount < FULL_BITS)
      this.capacity += 1 + (this.capacity >> 4)
    if (carried.length > 0) this.flights.set(sequence, carried)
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
      if (subscription.sequence !== sequence) continue
      this.echoes.delete(subscription)
      if (delivered && !keys?.isHoldingBack) continue
      this.markDue(subscription, subscription.cause ?? 'repair')
      this.wantsPromptAck = true
    }
  }

  markSent(subscription: Subscription, sequence: number): void {
    this.due.delete(subscription)
    if (this.due.size === 0) this.wantsPromptAck = false
    subscription.cause = undefined
    subscription.held = subscription.publication.reckoner.pdu
    subscription.sequence = sequence
    this.echoes.delete(subscription)
    this.behind.delete(subscription)
  }

  private echoAt(subscription: Subscription, roomMs: number): void {
    this.echoes.set(subscription, roomMs)
    this.nextEchoMs = Math.min(this.nextEchoMs, roomMs)
  }

  private reviewEchoes(roomMs: number): void {
    this.nextEchoMs = Infinity
    this.echoes.forEach((dueMs, subscription) => {
      if (roomMs >= dueMs) this.markDue(subscription, 'repair')
      else if (dueMs < this.nextEchoMs) this.nextEchoMs = dueMs
    })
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

  /** Those that have waited longest, and if they are few, any that are worth taking along. */
  private choose(): Subscription[] {
    const chosen: Subscription[] = []
    for (const subscription of this.due) if (chosen.push(subscription) === this.capacity) break
    for (const subscription of chosen) this.freshen(subscription)
    this.usualDue += (chosen.length - this.usualDue) / 8
    if (this.usualDue > MAX_DUE_FOR_RIDERS) return chosen
    for (const subscription of this.subscriptions) {
      if (chosen.length >= this.capacity) break
      if (!subscription.cause && this.ridesAlong(subscription)) chosen.push(subscription)
    }
    return chosen
  }

  /** A packet's headers cost several PDUs, so an entity that would soon need a packet joins this one. */
  private ridesAlong(subscription: Subscription): boolean {
    const { held, looseness, publication } = subscription
    const { reckoner } = publication
    if (looseness > 1 && (held === reckoner.pdu || reckoner.errorOf(held) <= RIDE_SHARE * looseness))
      return false
    this.freshen(subscription)
    return subscription.held !== reckoner.pdu
  }

  /** A PDU that has waited, for a repair, a cap or a distant peer, gives way to a better one. */
  private freshen({ publication }: Subscription): void {
    if (publication.reckoner.worthPiggybacking()) publication.issue('piggyback')
  }

  private markDue(subscription: Subscription, cause: PduCause): void {
    this.due.add(subscription)
    subscription.cause = cause
    this.behind.delete(subscription)
    this.echoes.delete(subscription)
    // No PDU is likely to follow these soon and make up for their loss.
    if (cause === 'key' || cause === 'rest' || cause === 'teleport') this.wantsPromptAck = true
  }
}

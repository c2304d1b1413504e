import type { BitWriter } from '../../../protocol/bits.js'
import {
  DEFAULT_KIND,
  type EntityMessage,
  encodeEntityMessage,
  type Interest,
} from '../../../protocol/entity-messages.js'
import { MAX_PACKET_BYTES } from '../../../protocol/limits.js'
import { type Pdu, sectionBits } from '../../../protocol/pdu.js'
import { PduBatchWriter } from '../../../protocol/pdu-batch.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { Fields } from '../../api/entity.js'
import type { PduCause } from '../../api/motion.js'
import type { TrafficStats } from '../../api/stats.js'
import { Topic, type Urgency } from '../../mesh/service.js'
import { estimateWireBytes } from '../../mesh/transport/meter.js'
import type { EntityContext } from '../context.js'
import type { FieldChanges } from '../fields.js'
import { Repair } from './repair.js'
import type { PduSource, Subscription } from './subscription.js'
import { byInterest, type Need, needOf, ViewpointReceiver, ViewpointSender } from './visibility.js'
import { coarsen } from './wait.js'

/** With this much unsent, announcements and fields wait their turn, and are then sent as they are by then. */
const MAX_BACKLOG_BYTES = 8 * 1024
/** Any other is `high`. A key state has copies of its own, in front of every PDU. */
const URGENCY: Partial<Record<EntityMessage['type'], Urgency>> = {
  announce: 'normal',
  despawn: 'normal',
  handover: 'normal',
  fields: 'normal',
  interest: 'normal',
  key: 'low',
}
/** Smaller changes of the link's looseness are not worth a pass over every entity. */
const LOOSENESS_STEP = 1.1
/** No PDU is started past this, which leaves room for the longest one and its slot. */
const FULL_BITS = (MAX_PACKET_BYTES - 110) * 8
/** The most key states of one entity in a packet. */
const MAX_KEYS_PER_PACKET = 16
const FIRST_CAPACITY = 60
/** With this many due in a usual packet, the headers are well spent already, and no others are looked for. */
const MAX_DUE_FOR_RIDERS = 8

/**
 * Everything that one peer is told about this node's entities. That they exist, their fields and their end go
 * reliably. Their motion goes in state packets, for which nothing is queued but which entities are due, so a slow
 * peer and a repair both get the newest state.
 */
export class PeerSender {
  readonly ownViewpoint = new ViewpointSender((message) => this.send(message))
  readonly peerViewpoint = new ViewpointReceiver()
  readonly repair = new Repair((subscription, isLost) => this.sendAgain(subscription, isLost))
  wantsPromptAck = false
  /** Nothing is announced until the peer has said what it wants. */
  private phase: 'waiting' | 'catching-up' | 'live' = 'waiting'
  private readonly counts: TrafficStats
  private readonly subscriptions = new Map<PduSource, Subscription>()
  private nextSlot = 0
  /** Entities to be announced, and whether each comes into view rather than into being. */
  private readonly unannounced = new Map<PduSource, boolean>()
  private readonly unsentSteps = new Map<Subscription, { step: ChannelStep; pdu: Pdu }>()
  private readonly unsentFields = new Map<Subscription, FieldChanges>()
  private readonly unsentMarks = new WeakSet<Subscription>()
  /** Longest waiting first. */
  private due: Subscription[] = []
  /** There is a newer PDU than the peer holds, but it can do without for now. */
  private readonly behind = new Set<Subscription>()
  /** About how many PDUs fit a packet, going by the last ones. */
  private capacity = FIRST_CAPACITY
  private usualDue = 0
  /** What the link's capacity adds to every entity's looseness. */
  private looseness = 1

  constructor(
    readonly peerId: NodeId,
    private readonly context: EntityContext,
    private readonly owner: {
      /** Called when `flush` or `review` may have something new to do. */
      hasWork(sender: PeerSender): void
      /** A packet has left that looser thresholds might have saved. */
      sentForError(wireBytes: number): void
    },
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

  setInterest(interest: Interest | undefined, sources: Iterable<PduSource>): void {
    const isFirst = this.phase === 'waiting'
    this.peerViewpoint.receiveInterest(interest)
    if (isFirst) this.phase = 'catching-up'
    this.owner.hasWork(this)
    for (const source of isFirst ? byInterest(sources, interest) : sources) this.consider(source, !isFirst)
  }

  loosen(looseness: number): void {
    const change = looseness / this.looseness
    if (change === 1 || (looseness > 1 && Math.max(change, 1 / change) < LOOSENESS_STEP)) return
    this.looseness = looseness
    for (const subscription of this.subscriptions.values())
      subscription.looseness = (
        this.needOf(subscription.source, !subscription.hidden) ?? subscription
      ).looseness
  }

  /** Brings what the peer has of one entity in line with what it needs. */
  consider(source: PduSource, entering: boolean): void {
    if (this.phase === 'waiting') return
    const subscription = this.subscriptions.get(source)
    const need = this.needOf(source, subscription?.hidden === false)
    if (!need) this.withdraw(source, 'exit')
    else if (subscription) this.adjust(subscription, need)
    else if (!this.unannounced.has(source)) {
      this.unannounced.set(source, entering)
      this.owner.hasWork(this)
    }
  }

  withdraw(source: PduSource, type: 'despawn' | 'exit' | 'handover'): void {
    this.unannounced.delete(source)
    const subscription = this.subscriptions.get(source)
    if (!subscription) return
    this.sendFields(subscription)
    this.subscriptions.delete(source)
    const { slot } = subscription
    // A peer that draws in the past has yet to draw the end, so it needs the last PDU, and no repair will follow.
    const lastPdu = type !== 'exit' && this.mayLackNewest(subscription) ? source.pdu : undefined
    this.markSentReliably(subscription)
    this.repair.keys.delete(subscription)
    source.unsubscribe(subscription)
    const atMs = Math.round(this.context.clock.toRoom(this.context.frameTime()))
    this.send(type === 'despawn' ? { type, slot, atMs } : { type, slot }, lastPdu)
  }

  close(): void {
    for (const [source, subscription] of this.subscriptions) source.unsubscribe(subscription)
  }

  /** The entity has a new PDU. */
  offer(subscription: Subscription, pdu: Pdu, cause: PduCause): void {
    if (subscription.source.canWait(subscription, cause)) this.behind.add(subscription)
    else this.markDue(subscription, cause)
    if (!pdu.key || subscription.hidden) return
    // Among the PDUs it is quicker, and as a message it is sure.
    this.repair.addKey(subscription, pdu)
    this.send({ type: 'key', slot: subscription.slot }, pdu)
  }

  offerFields(subscription: Subscription, changes: FieldChanges): void {
    this.unsentFields.set(subscription, { ...this.unsentFields.get(subscription), ...changes })
    this.owner.hasWork(this)
  }

  /** It goes in one message with the fields that handling the hit has changed. */
  offerMark(subscription: Subscription): void {
    this.unsentMarks.add(subscription)
    this.offerFields(subscription, {})
  }

  /** For a peer that is saving: the newest PDU of each entity that it holds only coarsely. */
  refresh(): void {
    this.flush(true)
    for (const subscription of this.subscriptions.values()) {
      const { slot, source, shadow } = subscription
      if (source.entity.persistent && (shadow !== source.pdu || this.mayLackNewest(subscription)))
        this.send({ type: 'key', slot }, source.pdu)
    }
  }

  offerPreset({ slot, source }: Subscription): void {
    this.send({ type: 'preset', slot, preset: source.entity.settings.namedPreset })
  }

  offerNames({ slot, source }: Subscription): void {
    this.send({ type: 'names', slot, names: source.channelNames })
  }

  /** It leaves with the fields. Unlike those, a channel skips no value, and is drawn with the motion of its moment. */
  offerStep(subscription: Subscription, step: ChannelStep): void {
    const { pdu } = subscription.source
    const unsent = this.unsentSteps.get(subscription)
    const isLater = unsent && unsent.pdu.channels?.timeMs !== pdu.channels?.timeMs
    if (isLater || Object.keys(step).some((name) => unsent && Object.hasOwn(unsent.step, name)))
      this.sendFields(subscription)
    this.unsentSteps.set(subscription, {
      step: { ...this.unsentSteps.get(subscription)?.step, ...step },
      pdu,
    })
    this.offerFields(subscription, {})
  }

  /** A peer that draws in the past has yet to draw the end of the frame, and no repair of that will follow. */
  closeFrame(subscription: Subscription): void {
    const { slot, source } = subscription
    if (this.mayLackNewest(subscription)) this.send({ type: 'key', slot }, source.pdu)
  }

  openFrame(subscription: Subscription): void {
    const { slot, source } = subscription
    // The parent may have been spawned in this same frame.
    if (this.phase === 'live') this.flush(true)
    this.send({ type: 'frame', slot, parent: source.pdu.parentId }, source.pdu)
    this.markSentReliably(subscription)
    this.repair.keys.delete(subscription)
    this.counts.sentPdus.key += 1
  }

  /** Finds what has become due with no new PDU: early resends, and entities of which the peer holds an older one. */
  review(roomMs: number): void {
    this.repair.resendDue(roomMs)
    for (const subscription of this.behind) {
      const cause = subscription.source.causeFor(subscription, roomMs)
      if (cause) this.markDue(subscription, cause)
    }
  }

  /** Sends the reliable messages that wait, as far as the link has room unless forced. Returns whether that was all. */
  flush(isForced = false): boolean {
    if (this.phase === 'waiting') return false
    for (const [source, entering] of this.unannounced) {
      if (!isForced && !this.hasRoom()) return false
      this.unannounced.delete(source)
      const need = this.needOf(source, false)
      if (need) this.announce(source, need, entering)
    }
    if (this.phase === 'catching-up') {
      this.phase = 'live'
      this.send({ type: 'complete' })
    }
    for (const subscription of this.unsentFields.keys()) {
      if (!isForced && !this.hasRoom()) return false
      this.sendFields(subscription)
    }
    return true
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
    if (isForError) this.owner.sentForError(estimateWireBytes(writer.bitCount / 8))
    this.dropSent()
    if (carried.length < chosen.length) this.capacity = isRoomy ? Math.max(carried.length, 1) : this.capacity
    else if (chosen.length === this.capacity && writer.bitCount < FULL_BITS)
      this.capacity += 1 + (this.capacity >> 4)
    if (carried.length > 0) this.repair.sent(sequence, carried)
    if (this.isBehind) this.owner.hasWork(this)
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

  private mayLackNewest({ source, held, sequence }: Subscription): boolean {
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

  private markSentReliably(subscription: Subscription): void {
    const { isListedDue } = subscription
    this.markSent(subscription, -1, subscription.source.pdu, this.context.mesh.roomNow())
    if (isListedDue) this.dropSent()
  }

  private dropSent(): void {
    this.due = this.due.filter(({ isListedDue }) => isListedDue)
    if (this.due.length === 0) this.wantsPromptAck = false
  }

  private needOf({ entity }: PduSource, isShown: boolean): Need {
    const need = needOf(entity, this.peerId, this.peerViewpoint, isShown, this.context)
    return need && this.looseness > 1 ? { ...need, looseness: need.looseness * this.looseness } : need
  }

  private announce(source: PduSource, { hidden, looseness }: NonNullable<Need>, entering: boolean): void {
    const { entity, pdu, sentFields } = source
    const slot = this.nextSlot++
    const subscription = {
      source,
      sender: this,
      slot,
      hidden,
      looseness,
      held: pdu,
      shadow: pdu,
      sentMs: this.context.mesh.roomNow(),
      crossedMs: Infinity,
      sequence: -1,
      cause: undefined,
      resendMs: 0,
      isListedDue: false,
      isListedResend: false,
    }
    this.subscriptions.set(source, subscription)
    source.subscribe(subscription)

    const { id, epoch, kind, outlivesWait, transferable, keepForMs, endsAtMs } = entity
    const serial = Number(id.slice(id.indexOf('.') + 1))
    const message: EntityMessage = { type: 'announce', slot }
    if (epoch > 0) message.taken = { id, epoch, stamps: entity.stampsNow() }
    else if (serial !== slot) message.serial = serial
    if (kind !== DEFAULT_KIND) message.kind = kind
    if (Object.keys(sentFields).length > 0) message.fields = sentFields
    if (entity.fields.given) message.given = entity.fields.given
    if (entity.settings.namedPreset) message.preset = entity.settings.namedPreset
    message.parent = pdu.parentId
    if (pdu.channels?.numbers.length) message.names = source.channelNames
    message.channels = source.steppedChannels
    if (outlivesWait) message.persistent = true
    if (!transferable) message.untransferable = true
    message.keepForMs = keepForMs
    if (endsAtMs !== undefined) message.lifeMs = Math.ceil(endsAtMs - this.context.mesh.localNow())
    message.atMs = source.fieldsAtMs || undefined
    message.mark = entity.mark || undefined
    if (entering) message.entering = true
    if (hidden) message.hidden = true
    this.send(message, pdu)
    this.counts.sentPdus.spawn += 1
  }

  private adjust(subscription: Subscription, need: NonNullable<Need>): void {
    const { slot, source } = subscription
    subscription.looseness = need.looseness
    if (subscription.hidden === need.hidden) return
    subscription.hidden = need.hidden
    if (need.hidden) {
      this.send({ type: 'hide', slot })
      return
    }
    this.sendFields(subscription)
    this.send({ type: 'show', slot }, source.pdu)
    this.markSentReliably(subscription)
    this.counts.sentPdus.spawn += 1
  }

  private sendFields(subscription: Subscription): void {
    const fields = this.unsentFields.get(subscription)
    this.unsentFields.delete(subscription)
    if (!fields) return
    const deleted = Object.keys(fields).filter((name) => fields[name] === undefined)
    const { slot, source } = subscription
    const { step, pdu } = this.unsentSteps.get(subscription) ?? {}
    this.unsentSteps.delete(subscription)
    // JSON leaves out what is undefined.
    const changes = { fields: fields as Fields, deleted: deleted.length > 0 ? deleted : undefined }
    this.send(
      {
        type: 'fields',
        slot,
        atMs: Math.round(source.fieldsAtMs),
        ...changes,
        given: source.entity.fields.given,
        mark: this.unsentMarks.delete(subscription) ? source.entity.mark : undefined,
        channels: step,
      },
      pdu,
    )
  }

  private hasRoom(): boolean {
    return this.context.mesh.unsentBytes(this.peerId, Topic.entities) < MAX_BACKLOG_BYTES
  }

  private send(message: EntityMessage, pdu?: Pdu): void {
    this.context.mesh.send(
      this.peerId,
      Topic.entities,
      encodeEntityMessage(message, pdu),
      isAwaited(message) ? 'high' : URGENCY[message.type],
    )
  }
}

/** A shot, or a stepped channel such as an animation's start, is over too soon to wait for the next packet. */
function isAwaited(message: EntityMessage): boolean {
  if (message.type === 'announce') return message.lifeMs !== undefined
  return message.type === 'fields' && message.channels !== undefined
}

function fits(writer: BitWriter, pdu: Pdu): boolean {
  return writer.bitCount + sectionBits(pdu) < FULL_BITS
}

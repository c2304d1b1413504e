import {
  DEFAULT_KIND,
  type EntityMessage,
  encodeEntityMessage,
  type Interest,
} from '../../../protocol/entity-messages.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { Fields } from '../../api/entity.js'
import type { PduCause } from '../../api/motion.js'
import type { TrafficStats } from '../../api/stats.js'
import { Topic, type Urgency } from '../../mesh/service.js'
import type { EntityContext } from '../context.js'
import type { FieldChanges } from '../fields.js'
import { PduQueue, type QueueOwner } from './pdu-queue.js'
import type { PduSource, Subscription } from './subscription.js'
import { byInterest, type Need, needOf, ViewpointReceiver, ViewpointSender } from './visibility.js'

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

interface Owner extends QueueOwner {
  /** Called when `flush` may have something new to do. */
  hasWork(sender: PeerSender): void
}

/**
 * Which of this node's entities one peer has, and what it is told of them reliably: that they exist, their fields and
 * their end. Their motion goes in `packets`.
 */
export class PeerSender {
  readonly ownViewpoint = new ViewpointSender((message) => this.send(message))
  readonly peerViewpoint = new ViewpointReceiver()
  readonly packets: PduQueue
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
  /** What the link's capacity adds to every entity's looseness. */
  private looseness = 1

  constructor(
    readonly peerId: NodeId,
    private readonly context: EntityContext,
    private readonly owner: Owner,
  ) {
    this.counts = context.countsOf(peerId)
    this.packets = new PduQueue(peerId, context, this.subscriptions, owner)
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
    const lastPdu = type !== 'exit' && this.packets.mayLackNewest(subscription) ? source.pdu : undefined
    this.packets.markSentReliably(subscription)
    this.packets.repair.keys.delete(subscription)
    source.unsubscribe(subscription)
    const atMs = Math.round(this.context.clock.toRoom(this.context.frameTime()))
    this.send(type === 'despawn' ? { type, slot, atMs } : { type, slot }, lastPdu)
  }

  close(): void {
    for (const [source, subscription] of this.subscriptions) source.unsubscribe(subscription)
  }

  /** The entity has a new PDU. */
  offer(subscription: Subscription, pdu: Pdu, cause: PduCause): void {
    this.packets.offer(subscription, cause)
    if (!pdu.key || subscription.hidden) return
    // Among the PDUs it is quicker, and as a message it is sure.
    this.packets.repair.addKey(subscription, pdu)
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
      if (source.entity.persistent && (shadow !== source.pdu || this.packets.mayLackNewest(subscription)))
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
    if (this.packets.mayLackNewest(subscription)) this.send({ type: 'key', slot }, source.pdu)
  }

  openFrame(subscription: Subscription): void {
    const { slot, source } = subscription
    // The parent may have been spawned in this same frame.
    if (this.phase === 'live') this.flush(true)
    this.send({ type: 'frame', slot, parent: source.pdu.parentId }, source.pdu)
    this.packets.markSentReliably(subscription)
    this.packets.repair.keys.delete(subscription)
    this.counts.sentPdus.key += 1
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
    this.packets.markSentReliably(subscription)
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

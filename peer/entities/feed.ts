import {
  DEFAULT_KIND,
  type EntityMessage,
  encodeEntityMessage,
  type Interest,
} from '../../protocol/entity-messages.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Fields } from '../api/entity.js'
import type { PduCause } from '../api/motion.js'
import type { TrafficStats } from '../api/stats.js'
import { Topic } from '../mesh/service.js'
import type { EntityContext } from './context.js'
import { type Need, needOf } from './interest.js'
import { Outbox, type Subscription } from './outbox.js'
import type { Publication } from './publication.js'
import { ViewpointReceiver, ViewpointSender } from './viewpoint.js'

/** Past this, announcements and fields wait their turn, and are then sent as they are by then. */
const MAX_BACKLOG_BYTES = 96 * 1024

/** What one peer is told reliably about this node's entities: that they exist, their fields, their end. */
export class Feed {
  readonly outbox: Outbox
  readonly ownViewpoint = new ViewpointSender((within) => this.send({ type: 'interest', within }))
  readonly peerViewpoint = new ViewpointReceiver()
  /** Nothing is announced until the peer has said what it wants. */
  private phase: 'waiting' | 'catching-up' | 'live' = 'waiting'
  private readonly counts: TrafficStats
  private readonly subscriptions = new Map<Publication, Subscription>()
  /** Entities to be announced, and whether each comes into view rather than into being. */
  private readonly unannounced = new Map<Publication, boolean>()
  private readonly unsentFields = new Map<Subscription, Fields>()
  private nextSlot = 0

  constructor(
    private readonly peerId: NodeId,
    private readonly context: EntityContext,
  ) {
    this.counts = context.countsOf(peerId)
    this.outbox = new Outbox(this.counts)
  }

  private get hasRoom(): boolean {
    return this.context.mesh.queuedBytes(this.peerId) < MAX_BACKLOG_BYTES
  }

  setInterest(interest: Interest | undefined, publications: Iterable<Publication>): void {
    const isFirst = this.phase === 'waiting'
    this.peerViewpoint.receiveInterest(interest)
    if (isFirst) this.phase = 'catching-up'
    for (const publication of publications) this.consider(publication, !isFirst)
  }

  /** Brings what the peer has of one entity in line with what it needs. */
  consider(publication: Publication, entering: boolean): void {
    if (this.phase === 'waiting') return
    const subscription = this.subscriptions.get(publication)
    const need = this.needOf(publication, subscription?.hidden === false)
    if (!need) {
      this.withdraw(publication, 'exit')
    } else if (subscription) {
      this.adjust(subscription, need)
    } else if (!this.unannounced.has(publication)) {
      this.unannounced.set(publication, entering)
    }
  }

  /** A new owner must have the entity's state, wherever its viewpoint is. */
  handOver(publication: Publication, newOwnerId: NodeId): void {
    if (newOwnerId === this.peerId && !this.subscriptions.has(publication)) {
      this.announce(publication, { hidden: true, looseness: 1 }, true)
    }
    this.withdraw(publication, 'handover')
  }

  withdraw(publication: Publication, type: 'despawn' | 'exit' | 'handover'): void {
    this.unannounced.delete(publication)
    const subscription = this.subscriptions.get(publication)
    if (!subscription) return
    this.sendFields(subscription)
    this.subscriptions.delete(publication)
    this.outbox.remove(subscription)
    publication.subscriptions.splice(publication.subscriptions.indexOf(subscription), 1)
    this.send({ type, slot: subscription.slot })
  }

  offer(subscription: Subscription, pdu: Pdu, cause: PduCause): void {
    this.outbox.offer(subscription, pdu, cause)
    // The state lane is quicker, and this one is sure.
    if (cause === 'key' && !subscription.hidden) this.send({ type: 'key', slot: subscription.slot }, pdu)
  }

  offerFields(subscription: Subscription, changes: Fields): void {
    this.unsentFields.set(subscription, { ...this.unsentFields.get(subscription), ...changes })
  }

  /** Sends what is waiting, as far as the link has room unless forced. Returns whether that was all. */
  flush(isForced = false): boolean {
    if (this.phase === 'waiting') return false
    for (const [publication, entering] of this.unannounced) {
      if (!isForced && !this.hasRoom) return false
      this.unannounced.delete(publication)
      const need = this.needOf(publication, false)
      if (need) this.announce(publication, need, entering)
    }
    if (this.phase === 'catching-up') {
      this.phase = 'live'
      this.send({ type: 'complete' })
    }
    for (const subscription of this.unsentFields.keys()) {
      if (!isForced && !this.hasRoom) return false
      this.sendFields(subscription)
    }
    return true
  }

  send(message: EntityMessage, pdu?: Pdu): void {
    this.context.mesh.send(this.peerId, Topic.entities, encodeEntityMessage(message, pdu))
  }

  close(): void {
    for (const [{ subscriptions }, subscription] of this.subscriptions) {
      subscriptions.splice(subscriptions.indexOf(subscription), 1)
    }
  }

  private needOf(publication: Publication, isShown: boolean): Need {
    return needOf(
      publication.entity,
      this.peerViewpoint.interest,
      isShown,
      this.context.mesh.view?.arbiter === this.peerId,
    )
  }

  private announce(publication: Publication, need: NonNullable<Need>, entering: boolean): void {
    const { entity, reckoner, sentFields } = publication
    const slot = this.nextSlot++
    const { hidden, looseness } = need
    const subscription = {
      publication,
      feed: this,
      slot,
      hidden,
      looseness,
      held: reckoner.pdu,
      sequence: -1,
      cause: undefined,
      isEnded: false,
    }
    this.subscriptions.set(publication, subscription)
    publication.subscriptions.push(subscription)
    this.outbox.add(subscription)

    const { id, epoch, kind, persistent } = entity
    const serial = Number(id.slice(id.indexOf('.') + 1))
    const message: EntityMessage = { type: 'announce', slot }
    if (epoch > 0) message.taken = { id, epoch }
    else if (serial !== slot) message.serial = serial
    if (kind !== DEFAULT_KIND) message.kind = kind
    if (Object.keys(sentFields).length > 0) message.fields = sentFields
    if (persistent) message.persistent = true
    if (entering) message.entering = true
    if (hidden) message.hidden = true
    this.send(message, reckoner.pdu)
    this.counts.sentPdus.spawn += 1
  }

  private adjust(subscription: Subscription, need: NonNullable<Need>): void {
    const { slot, publication } = subscription
    subscription.looseness = need.looseness
    if (subscription.hidden === need.hidden) return
    subscription.hidden = need.hidden
    if (need.hidden) {
      this.send({ type: 'hide', slot })
      return
    }
    this.sendFields(subscription)
    this.send({ type: 'show', slot }, publication.reckoner.pdu)
    this.outbox.markSent(subscription, -1)
    this.counts.sentPdus.spawn += 1
  }

  private sendFields(subscription: Subscription): void {
    const fields = this.unsentFields.get(subscription)
    this.unsentFields.delete(subscription)
    if (fields) this.send({ type: 'fields', slot: subscription.slot, fields })
  }
}

import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import { type EntityContext, type Ownership, ownershipOf } from './context.js'
import type { EntityRecord, EntitySet } from './entity.js'
import type { Receiver } from './receive/receiver.js'
import type { Sender } from './send/sender.js'

/** How long a new owner waits for the state of an entity that it does not hold: well short of how long others keep it. */
const AWAIT_STATE_MS = 8000

/** Carries out changes of owner, so that an entity keeps its handle and its motion shows no jump. */
export class Handover {
  /** Entities that are mine by the ledger, and the time until which their state may still come. */
  private readonly awaited = new Map<EntityId, number>()

  constructor(
    private readonly context: EntityContext,
    private readonly set: EntitySet,
    private readonly sender: Sender,
    private readonly receiver: Receiver,
  ) {}

  ownerChanged(id: EntityId): void {
    const { mesh } = this.context
    const ownership = ownershipOf(this.context, id)
    const isMine = ownership.ownerId === mesh.id
    const entity = this.receiver.living(id) ?? (isMine ? this.createFromAnyPeer(id, ownership) : undefined)
    if (entity || !isMine) this.awaited.delete(id)
    if (entity && (entity.ownerId !== ownership.ownerId || entity.epoch !== ownership.epoch)) {
      const isNewOwner = entity.ownerId !== ownership.ownerId
      const lastOwnerId = entity.ownerId
      if (isMine) this.take(entity, ownership)
      else this.pass(entity, ownership)
      if (isNewOwner) this.reportOwner(entity, lastOwnerId)
    }
    if (!isMine) this.receiver.bind(id)
  }

  /** The last owner's announcement may be the state that this node is waiting for. */
  onUnbacked(id: EntityId): void {
    if (this.awaited.has(id)) this.ownerChanged(id)
  }

  poll(localMs: number): number {
    let nextMs = Infinity
    for (const [id, untilMs] of this.awaited) {
      if (untilMs > localMs) {
        nextMs = Math.min(nextMs, untilMs)
        continue
      }
      this.awaited.delete(id)
      const { ownerId, epoch } = ownershipOf(this.context, id)
      if (ownerId === this.context.mesh.id) this.context.ledger().onMissing(id, epoch)
    }
    return nextMs
  }

  /** The two nodes concerned must know at once. The others see it when they draw that moment. */
  private reportOwner(entity: EntityRecord, lastOwnerId: NodeId): void {
    const { ownerId } = entity
    const report = (): void => {
      entity.shownOwnerId = ownerId === entity.ownerId ? undefined : ownerId
      if (entity.present) this.context.events.emit('owner', entity.handle)
    }
    if (entity.owned || lastOwnerId === this.context.mesh.id || lastOwnerId === '') {
      report()
    } else {
      entity.shownOwnerId ??= lastOwnerId
      this.receiver.timeline.add(entity, undefined, report)
    }
  }

  private createFromAnyPeer(id: EntityId, ownership: Ownership): EntityRecord | undefined {
    if (ownership.epoch === 0) return undefined
    const announcement = this.receiver.findAnnouncement(id)
    if (announcement) return this.receiver.create(announcement)
    if (!this.awaited.has(id)) this.awaited.set(id, this.context.mesh.localNow() + AWAIT_STATE_MS)
    this.context.mesh.wake()
    return undefined
  }

  private take(entity: EntityRecord, ownership: Ownership): void {
    const { owned } = entity
    this.receiver.timeline.flush(entity)
    const newest = entity.newestPose()
    this.set.setFrozen(entity, false)
    this.receiver.placeholders.delete(entity)
    if (owned) this.sender.remove(owned, '')
    this.receiver.forget(entity)
    entity.ownerId = ownership.ownerId
    entity.epoch = ownership.epoch
    entity.own(this.sender.add(entity, newest, entity.pdu, owned?.coast ?? false))
    this.set.list(entity)
    this.set.show(entity, entity.wasReplica ? 'enter' : 'spawn')
  }

  private pass(entity: EntityRecord, ownership: Ownership): void {
    const { owned } = entity
    if (owned) {
      this.sender.remove(owned, ownership.ownerId)
      entity.play(owned.pdu, true)
      if (owned.pdu.channels)
        entity.playChannels().receive(owned.pdu, owned.channelNames, this.context.mesh.roomNow())
    } else if (entity.ownerId === '') {
      this.receiver.placeholders.add(entity)
    }
    entity.ownerId = ownership.ownerId
    entity.epoch = ownership.epoch
    this.set.list(entity)
    const isOwnerGone = ownership.ownerId !== '' && !this.context.mesh.hasPeer(ownership.ownerId)
    if (entity.persistent && isOwnerGone) this.receiver.orphan(entity)
    else this.receiver.setAdrift(entity)
  }
}

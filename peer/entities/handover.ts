import type { EntityId } from '../api/entity.js'
import { creatorOf, type EntityContext, type Ownership } from './context.js'
import type { Handle } from './handle.js'
import type { Announcement } from './inbox.js'
import type { Mirror } from './mirror.js'
import type { Publisher } from './publisher.js'
import type { Registry } from './registry.js'

/** How long a new owner waits for the state of an entity that it does not hold: well short of how long others keep it. */
const AWAIT_STATE_MS = 8000

/** The ledger's answer to who owns what. Undefined means the creator, at epoch 0. */
export interface Authority {
  ownerOf(id: EntityId): Ownership | undefined
}

/** Carries out changes of owner, so that an entity keeps its handle and its motion shows no jump. */
export class Handover {
  authority: Authority | undefined
  /** Entities that are mine by the ledger, and the time until which their state may still come. */
  private readonly awaited = new Map<EntityId, number>()

  constructor(
    private readonly context: EntityContext,
    private readonly registry: Registry,
    private readonly publisher: Publisher,
    private readonly mirror: Mirror,
  ) {}

  ownerOf(id: EntityId): Ownership {
    return this.authority?.ownerOf(id) ?? { ownerId: creatorOf(id), epoch: 0 }
  }

  ownerChanged(id: EntityId): void {
    const { mesh } = this.context
    const ownership = this.ownerOf(id)
    const isMine = ownership.ownerId === mesh.id
    const entity = this.registry.all.get(id) ?? (isMine ? this.createFromAnyPeer(id, ownership) : undefined)
    if (entity || !isMine) this.awaited.delete(id)
    if (entity && (entity.ownerId !== ownership.ownerId || entity.epoch !== ownership.epoch)) {
      const isNewOwner = entity.ownerId !== ownership.ownerId
      if (isMine) this.take(entity, ownership)
      else this.pass(entity, ownership)
      if (isNewOwner && entity.present) this.context.events.emit('owner', entity)
    }
    if (!isMine) this.mirror.bind(id)
  }

  /** The last owner's announcement may be the state that this node is waiting for. */
  unbacked(announcement: Announcement): void {
    if (this.awaited.has(announcement.id)) this.ownerChanged(announcement.id)
  }

  poll(localMs: number): number {
    let nextMs = Infinity
    for (const [id, untilMs] of this.awaited) {
      if (untilMs > localMs) {
        nextMs = Math.min(nextMs, untilMs)
        continue
      }
      this.awaited.delete(id)
      const { ownerId, epoch } = this.ownerOf(id)
      if (ownerId === this.context.mesh.id) this.context.hooks.missing?.(id, epoch)
    }
    return nextMs
  }

  private createFromAnyPeer(id: EntityId, ownership: Ownership): Handle | undefined {
    if (ownership.epoch === 0) return undefined
    const announcement = this.mirror.findAnnouncement(id)
    if (announcement) return this.mirror.create(announcement)
    if (!this.awaited.has(id)) this.awaited.set(id, this.context.mesh.localNow() + AWAIT_STATE_MS)
    this.context.mesh.wake()
    return undefined
  }

  private take(entity: Handle, ownership: Ownership): void {
    const { publication } = entity
    const drawn = entity.poseAt()
    this.registry.setFrozen(entity, false)
    // A listener may have left the room.
    if (!this.registry.all.has(entity.id)) return
    this.mirror.placeholders.delete(entity)
    if (publication) this.publisher.remove(publication, '')
    this.mirror.forget(entity)
    entity.ownerId = ownership.ownerId
    entity.epoch = ownership.epoch
    this.publisher.add(entity, drawn, publication?.coast ?? false)
    this.registry.file(entity)
    this.registry.show(entity, entity.wasReplica ? 'enter' : 'spawn')
  }

  private pass(entity: Handle, ownership: Ownership): void {
    const { publication } = entity
    if (publication) {
      this.publisher.remove(publication, ownership.ownerId)
      entity.startTracking(publication.reckoner.pdu, true)
    } else if (entity.ownerId === '') {
      this.mirror.placeholders.add(entity)
    }
    entity.ownerId = ownership.ownerId
    entity.epoch = ownership.epoch
    this.registry.file(entity)
    const isOwnerGone = ownership.ownerId !== '' && !this.context.mesh.hasPeer(ownership.ownerId)
    if (entity.persistent && isOwnerGone) this.mirror.orphan(entity)
    else this.mirror.setAdrift(entity)
  }
}

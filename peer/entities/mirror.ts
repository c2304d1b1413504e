import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import { type EntityContext, isSceneObject, type Ownership } from './context.js'
import { Handle } from './handle.js'
import { type Announcement, Inbox, type InboxEvents } from './inbox.js'
import type { Registry } from './registry.js'

/** How long a replica that no peer vouches for is kept. With a radius, it has most likely left that. */
const ADRIFT_MS = 20_000
const ADRIFT_WITH_RADIUS_MS = 3000
const SWEEP_INTERVAL_MS = 1000

export interface MirrorHost {
  ownerOf(id: EntityId): Ownership
  /** An announcement that the ledger does not back, or not yet. */
  unbacked(announcement: Announcement): void
}

/** The receiving side: makes replicas of what peers announce, where the ledger names that peer the owner. */
export class Mirror {
  readonly inboxes = new Map<NodeId, Inbox>()
  /** Scene objects that still stand where this node declared them, which may be far from where they are. */
  readonly placeholders = new WeakSet<Handle>()
  private readonly sources = new Map<Handle, Announcement>()
  /** Replicas between owners or between sessions, and since when. */
  private readonly adrift = new Map<Handle, number>()
  /** Those among them whose owner has started a new session, and has yet to announce them again. */
  private readonly unconfirmed = new Set<Handle>()
  private readonly silentPeers = new Set<NodeId>()
  private nextSweepMs = 0

  constructor(
    private readonly context: EntityContext,
    private readonly registry: Registry,
    private readonly host: MirrorHost,
  ) {}

  open(peerId: NodeId): Inbox {
    for (const { entity } of this.inboxes.get(peerId)?.byId.values() ?? []) {
      if (!entity) continue
      this.setAdrift(entity)
      if (!entity.persistent) this.unconfirmed.add(entity)
    }
    const inbox = new Inbox(peerId, this.context, this.inboxEvents)
    this.inboxes.set(peerId, inbox)
    return inbox
  }

  /** The peer's whole live set has arrived, and replaces what was held of it. */
  complete(peerId: NodeId): void {
    for (const entity of this.unconfirmed) if (entity.ownerId === peerId) this.remove(entity, 'despawn')
  }

  close(peerId: NodeId): void {
    this.inboxes.delete(peerId)
    this.silentPeers.delete(peerId)
    for (const entity of this.registry.all.values()) {
      if (entity.ownerId !== peerId) continue
      if (entity.persistent) this.orphan(entity)
      else this.remove(entity, 'despawn')
    }
  }

  setSilent(peerId: NodeId, silent: boolean): void {
    if (silent) this.silentPeers.add(peerId)
    else this.silentPeers.delete(peerId)
    for (const entity of this.registry.all.values()) {
      if (entity.ownerId === peerId) this.registry.setFrozen(entity, silent)
    }
  }

  /** Follows the announcement of the entity's rightful owner, if that has arrived. */
  bind(id: EntityId): void {
    const announcement = this.inboxes.get(this.host.ownerOf(id).ownerId)?.byId.get(id)
    if (announcement && !announcement.entity) this.inboxEvents.announced(announcement)
  }

  /** Any peer's word on an entity, for a new owner that has nothing better. */
  findAnnouncement(id: EntityId): Announcement | undefined {
    return [...this.inboxes.values()].map((inbox) => inbox.byId.get(id)).find(Boolean)
  }

  /** A replica that is held, and not shown yet. */
  create(announcement: Announcement): Handle {
    const { id, fields, pdu } = announcement
    const entity = this.registry.takeExited(id) ?? new Handle(this.context, announcement, fields)
    entity.fields = fields
    entity.frozen = false
    entity.ownerId = announcement.ownerId
    entity.epoch = announcement.epoch
    entity.refreshSettings()
    entity.startTracking(pdu, false)
    this.registry.file(entity)
    return entity
  }

  setAdrift(entity: Handle): void {
    this.forget(entity)
    this.adrift.set(entity, this.context.mesh.localNow())
    this.context.mesh.wake()
  }

  orphan(entity: Handle): void {
    this.setAdrift(entity)
    this.registry.setFrozen(entity, true)
    this.context.hooks.orphaned?.(entity)
  }

  forget(entity: Handle): void {
    const source = this.sources.get(entity)
    if (source) source.entity = undefined
    this.sources.delete(entity)
    this.adrift.delete(entity)
    this.unconfirmed.delete(entity)
  }

  remove(entity: Handle, event: 'despawn' | 'exit'): void {
    this.forget(entity)
    this.registry.remove(entity, event)
  }

  poll(localMs: number): number {
    if (this.adrift.size === 0) return Infinity
    if (localMs < this.nextSweepMs) return this.nextSweepMs
    this.nextSweepMs = localMs + SWEEP_INTERVAL_MS
    const hasRadius = this.context.roomSettings.visibility !== undefined
    for (const [entity, sinceMs] of this.adrift) {
      const isOutOfRange = hasRadius && !entity.persistent && !this.unconfirmed.has(entity)
      if (entity.persistent && this.mayStillPass(entity)) this.adrift.set(entity, localMs)
      else if (isOutOfRange && localMs - sinceMs > ADRIFT_WITH_RADIUS_MS) this.remove(entity, 'exit')
      else if (localMs - sinceMs > ADRIFT_MS) this.remove(entity, 'despawn')
    }
    return this.nextSweepMs
  }

  /** A persistent entity is kept for as long as the ledger may yet give it an owner, or retire it. */
  private mayStillPass(entity: Handle): boolean {
    const { mesh, roomSettings } = this.context
    const isOnRecord = entity.epoch > 0 && !roomSettings.visibility
    const followsLedger = mesh.hasServer && this.hears(mesh.view?.arbiter ?? '')
    return isSceneObject(entity.id) || isOnRecord || !this.hears(entity.ownerId) || !followsLedger
  }

  private hears(node: NodeId): boolean {
    return node === this.context.mesh.id || (this.inboxes.has(node) && !this.silentPeers.has(node))
  }

  private readonly inboxEvents: InboxEvents = {
    announced: (announcement) => {
      const { ownerId, epoch } = this.host.ownerOf(announcement.id)
      if (ownerId === announcement.ownerId && epoch === announcement.epoch) this.follow(announcement)
      else this.host.unbacked(announcement)
    },
    moved: (entity, pdu) => {
      if (entity.track?.receive(pdu, this.context.mesh.roomNow())) this.reportPdu(entity, pdu)
    },
    changed: (entity, announcement) => {
      // What was drawn while it was hidden is of no use to blend from.
      if (!entity.present && !announcement.hidden && !entity.frozen)
        entity.startTracking(announcement.pdu, false)
      this.showAsAnnounced(entity, announcement, 'enter')
    },
    withdrawn: (entity, reason) => {
      if (reason === 'handover') this.setAdrift(entity)
      else this.remove(entity, reason)
    },
  }

  private follow(announcement: Announcement): void {
    const held = this.registry.all.get(announcement.id)
    // The ledger's word reaches a held entity through `ownerChanged`, which then comes back here.
    if (held && (held.ownerId !== announcement.ownerId || !held.track)) return
    const entity = held ?? this.create(announcement)
    this.forget(entity)
    this.sources.set(entity, announcement)
    announcement.entity = entity
    if (this.placeholders.delete(entity)) {
      entity.startTracking(announcement.pdu, false)
      // It is drawn from its new track only once it is filed again.
      this.registry.file(entity)
    } else {
      held?.track?.restart(announcement.pdu, this.context.mesh.roomNow())
    }
    this.registry.setFrozen(entity, this.silentPeers.has(announcement.ownerId))
    // A listener may have left the room.
    if (!this.registry.all.has(entity.id)) return
    this.showAsAnnounced(entity, announcement, held || announcement.entering ? 'enter' : 'spawn')
    if (this.registry.all.has(entity.id)) this.reportPdu(entity, announcement.pdu)
  }

  private showAsAnnounced(entity: Handle, announcement: Announcement, event: 'spawn' | 'enter'): void {
    const { fields, hidden } = announcement
    const hasNewFields = entity.present && JSON.stringify(fields) !== JSON.stringify(entity.fields)
    entity.fields = fields
    if (hidden) this.registry.hide(entity)
    else this.registry.show(entity, event)
    if (hasNewFields && entity.present) this.context.events.emit('fields', entity)
  }

  private reportPdu(entity: Handle, pdu: Pdu): void {
    const { events, hooks } = this.context
    hooks.pdu?.(entity, pdu)
    if (entity.present && events.has('pdu')) {
      events.emit('pdu', { entity, position: { ...pdu.position }, cause: undefined })
    }
  }
}

import type { Pdu } from '../../../protocol/pdu.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { EntityId } from '../../api/entity.js'
import { type EntityContext, isSceneObject, ownershipOf } from '../context.js'
import { EntityRecord, type EntitySet } from '../entity.js'
import { isSame } from '../fields.js'
import { type Announcement, type AnnouncementEvents, PeerReceiver } from './peer-receiver.js'
import { Timeline } from './timeline.js'

/** How long a replica that no peer vouches for is kept. With a radius, it has most likely left that. */
const ADRIFT_MS = 20_000
const ADRIFT_WITH_RADIUS_MS = 3000
const SWEEP_INTERVAL_MS = 1000
/** Of one entity, in a frame that is not drawn yet. Beyond it the oldest are skipped. */
const MAX_WAITING_PDUS = 512

/** The receiving side: makes replicas of what peers announce, where the ledger names that peer the owner. */
export class Receiver {
  readonly peers = new Map<NodeId, PeerReceiver>()
  /** Scene objects that still stand where this node declared them, which may be far from where they are. */
  readonly placeholders = new WeakSet<EntityRecord>()
  /** Replicas between owners or between sessions, and since when. */
  private readonly adrift = new Map<EntityRecord, number>()
  /** Those among them whose owner has started a new session, and has yet to announce them again. */
  private readonly unconfirmed = new Set<EntityRecord>()
  private readonly silentPeers = new Set<NodeId>()
  private nextSweepMs = 0
  readonly timeline: Timeline
  /** Replicas that are over, and are drawn until the delay has caught up with that. */
  private readonly ending = new WeakSet<EntityRecord>()

  constructor(
    private readonly context: EntityContext,
    private readonly set: EntitySet,
    /** Told that an entity's owner says that it has despawned it. */
    private readonly onDespawned: (announcement: Announcement) => void,
  ) {
    this.timeline = new Timeline(context.mesh)
  }

  open(peerId: NodeId): PeerReceiver {
    for (const { entity } of this.peers.get(peerId)?.byId.values() ?? []) {
      if (!entity) continue
      this.setAdrift(entity)
      if (!entity.persistent) this.unconfirmed.add(entity)
    }
    const peer = new PeerReceiver(peerId, this.context, this.announcementEvents)
    this.peers.set(peerId, peer)
    return peer
  }

  /** The peer's whole live set has arrived, and replaces what was held of it. */
  complete(peerId: NodeId): void {
    for (const entity of this.unconfirmed) if (entity.ownerId === peerId) this.remove(entity, 'despawn')
  }

  close(peerId: NodeId, heardAtMs: number): void {
    for (const announcement of this.peers.get(peerId)?.byId.values() ?? []) announcement.heardAtMs = heardAtMs
    this.peers.delete(peerId)
    this.silentPeers.delete(peerId)
    this.timeline.close(peerId)
    for (const entity of this.set.all.values()) {
      if (entity.ownerId !== peerId || entity.life.is !== 'replica' || this.ending.has(entity)) continue
      // One that it was handing over has an owner that this node has yet to learn of.
      if (!entity.persistent && entity.source?.isHandedOver !== true) this.remove(entity, 'despawn')
      else this.setAdrift(entity)
      // The next owner may have spoken by the time that the last one's leaving is drawn.
      if (entity.persistent)
        this.timeline.add(
          entity,
          undefined,
          () => this.adrift.has(entity) && this.set.setFrozen(entity, true),
        )
    }
  }

  setSilent(peerId: NodeId, silent: boolean): void {
    if (silent) this.silentPeers.add(peerId)
    else this.silentPeers.delete(peerId)
    for (const entity of this.set.all.values()) {
      if (entity.ownerId === peerId && entity.life.is === 'replica') this.set.setFrozen(entity, silent)
    }
  }

  clockStepped(shiftMs: number): void {
    const roomMs = this.context.mesh.roomNow()
    this.timeline.shift(shiftMs)
    for (const entity of this.set.all.values()) {
      entity.shift(roomMs)
      // A PDU that came ahead of this clock now has its true time.
      const { source } = entity
      if (source?.entity === entity && source.pdu.timeMs > (entity.pdu?.timeMs ?? Infinity))
        this.announcementEvents.moved(entity, source.pdu, source)
    }
  }

  /** Follows the announcement of the entity's rightful owner, if that has arrived. */
  bind(id: EntityId): void {
    const announcement = this.peers.get(ownershipOf(this.context, id).ownerId)?.byId.get(id)
    if (announcement && !announcement.entity) this.announcementEvents.announced(announcement)
  }

  isAnnounced(entity: EntityRecord): boolean {
    return entity.source?.entity === entity && this.peers.has(entity.ownerId)
  }

  /** A replica that is held, and not shown yet. */
  private create(announcement: Announcement): EntityRecord {
    const { id, fields, pdu } = announcement
    const entity = this.set.takeExited(id) ?? new EntityRecord(this.set, announcement, fields, undefined)
    entity.fields = fields
    entity.frozen = false
    entity.life = { is: 'replica', owner: announcement.ownerId, epoch: announcement.epoch }
    entity.ownersPreset = announcement.preset
    entity.refreshSettings()
    entity.nextFrame = entity.channelPlayback = undefined
    entity.play(pdu, false)
    this.set.list(entity)
    if (Object.keys(announcement.stepped).length > 0)
      Object.assign(entity.openChannels().channels, announcement.stepped)
    this.takeChannels(entity, announcement, true)
    return entity
  }

  setAdrift(entity: EntityRecord): void {
    this.forget(entity)
    this.adrift.set(entity, this.context.mesh.localNow())
    this.context.mesh.wake()
  }

  forget(entity: EntityRecord): void {
    if (entity.source) entity.source.entity = undefined
    this.adrift.delete(entity)
    this.unconfirmed.delete(entity)
  }

  remove(entity: EntityRecord, event: 'despawn' | 'exit', atMs?: number): void {
    this.forget(entity)
    this.ending.add(entity)
    this.timeline.add(entity, atMs, () => {
      this.ending.delete(entity)
      this.set.remove(entity, event)
    })
  }

  /** The entity of this id, unless it is over. Then what remains of it happens at once, to make way for what follows. */
  living(id: EntityId): EntityRecord | undefined {
    const entity = this.set.all.get(id)
    if (entity && this.ending.has(entity)) this.timeline.flush(entity)
    return this.set.all.get(id)
  }

  poll(localMs: number): number {
    const roomMs = this.context.mesh.roomNow()
    // Room time is slewed, so waking at the exact moment could be a hair early.
    return Math.min(localMs + this.timeline.poll(roomMs) - roomMs + 0.25, this.sweep(localMs))
  }

  private sweep(localMs: number): number {
    if (this.adrift.size === 0) return Infinity
    if (localMs < this.nextSweepMs) return this.nextSweepMs
    this.nextSweepMs = localMs + SWEEP_INTERVAL_MS
    const hasRadius = this.context.roomSettings.visibility !== undefined
    for (const [entity, sinceMs] of this.adrift) {
      const isOutOfRange = hasRadius && !entity.persistent && !this.unconfirmed.has(entity)
      if (this.isVouchedForByTheLog(entity)) this.adrift.set(entity, localMs)
      else if (isOutOfRange && localMs - sinceMs > ADRIFT_WITH_RADIUS_MS) this.remove(entity, 'exit')
      else if (localMs - sinceMs > ADRIFT_MS) this.remove(entity, 'despawn')
    }
    return this.nextSweepMs
  }

  /** One that outlasts its owner is kept for as long as it has a row. */
  private isVouchedForByTheLog({ id, persistent, life }: EntityRecord): boolean {
    return (
      life.is === 'passing' ||
      isSceneObject(id) ||
      (persistent && this.context.world().rowOf(id) !== undefined)
    )
  }

  private readonly announcementEvents: AnnouncementEvents = {
    announced: (announcement) => {
      const { id, ownerId, epoch } = announcement
      const rightful = ownershipOf(this.context, id)
      const { away, keepForMs, persistent } = this.context.world().rowOf(id) ?? {}
      const isWaiting = away && (persistent || keepForMs !== undefined)
      // Otherwise `bind` comes back to it, if the row ever comes to agree.
      if (rightful.ownerId === ownerId && rightful.epoch === epoch && !isWaiting && !this.set.isOver(id))
        this.follow(announcement)
    },
    moved: (entity, sent, { channelNames }) => {
      const pdu = entity.onOwnClock(sent)
      const { nextFrame, playback, present } = entity
      const roomMs = this.context.mesh.roomNow()
      if (pdu.channels) entity.playChannels().receive(pdu, channelNames, roomMs - entity.delayAt(roomMs))
      if (nextFrame && nextFrame.push(pdu) > MAX_WAITING_PDUS) nextFrame.splice(1, 1)
      if (nextFrame || playback?.receive(pdu, roomMs, present ? this.set.frameMs : undefined))
        this.reportPdu(entity, pdu)
    },
    reframed: (entity, announcement) => {
      this.openFrame(entity, announcement.pdu)
      this.takeChannels(entity, announcement, false)
      this.reportPdu(entity, announcement.pdu)
    },
    stepped: (entity, changes, atMs) => {
      const roomMs = this.context.mesh.roomNow()
      entity.playChannels().step(changes, Math.min(atMs, roomMs), roomMs - entity.delayAt(roomMs))
    },
    changed: (entity, announcement, atMs) => {
      this.takePreset(entity, announcement)
      // A prediction that was blended while it was hidden is of no use to blend from.
      if (!entity.present && !announcement.hidden && !entity.frozen && !entity.isDelayed && !entity.nextFrame)
        entity.play(announcement.pdu, false)
      this.showAsAnnounced(entity, announcement, 'enter', atMs)
    },
    withdrawn: (announcement, reason, atMs) => {
      const { entity } = announcement
      if (entity && reason === 'handover') this.setAdrift(entity)
      else if (entity) this.remove(entity, reason === 'exit' ? reason : 'despawn', atMs)
      // An owner that has been out of reach despawns for good too.
      const isItsOwn = entity || this.set.all.get(announcement.id)?.source === announcement
      if (reason === 'despawn' && isItsOwn) this.onDespawned(announcement)
    },
  }

  private follow(announcement: Announcement): void {
    const held = this.living(announcement.id)
    // A row reaches a held entity through its lifecycle, which then comes back here.
    if (held && (held.ownerId !== announcement.ownerId || held.life.is !== 'replica')) return
    const entity = held ?? this.create(announcement)
    // A new owner has been playing on while the last one's replica stood frozen.
    const isStale = entity.frozen && entity.source?.epoch !== announcement.epoch && !entity.nextFrame
    if (entity.source !== announcement) this.set.passOnWrites(announcement)
    this.forget(entity)
    entity.source = announcement
    announcement.entity = entity
    entity.endsAtMs = announcement.endsAtMs
    this.takePreset(entity, announcement)
    if (this.placeholders.delete(entity) || (isStale && entity.parentId === announcement.pdu.parentId)) {
      entity.play(announcement.pdu, false)
      // It is drawn from its new playback only once it is listed again.
      this.set.list(entity)
    } else if (held?.nextFrame || entity.parentId !== announcement.pdu.parentId) {
      this.openFrame(entity, announcement.pdu)
    } else {
      held?.playback?.restart(entity.onOwnClock(announcement.pdu), this.context.mesh.roomNow())
    }
    // An owner that crashed may have shown this node channels that its successor never heard of.
    const names = [...announcement.channelNames, ...Object.keys(announcement.stepped)]
    entity.channelValues?.keepOnly(names)
    entity.channelPlayback?.keepOnly(names)
    if (held) this.takeChannels(entity, announcement, true)
    if (held && Object.keys(announcement.stepped).length > 0)
      this.announcementEvents.stepped(entity, announcement.stepped, announcement.sinceMs)
    this.set.setFrozen(entity, this.silentPeers.has(announcement.ownerId))
    this.showAsAnnounced(
      entity,
      announcement,
      held || announcement.entering ? 'enter' : 'spawn',
      announcement.sinceMs,
    )
    this.reportPdu(entity, announcement.pdu)
  }

  /** The old frame's playback goes on until the change is drawn. The new one's PDUs are kept for that moment. */
  private openFrame(entity: EntityRecord, first: Pdu): void {
    const pdus = [first]
    entity.nextFrame = pdus
    this.timeline.add(entity, first.timeMs, () => {
      if (entity.nextFrame === pdus) entity.nextFrame = undefined
      if (this.set.all.get(entity.id) === entity) entity.playFrame(pdus)
    })
  }

  private takeChannels(entity: EntityRecord, { pdu, channelNames }: Announcement, isNewOwner: boolean): void {
    const roomMs = this.context.mesh.roomNow()
    if (pdu.channels)
      entity
        .playChannels()
        .receive(entity.onOwnClock(pdu), channelNames, roomMs - entity.delayAt(roomMs), isNewOwner)
  }

  private takePreset(entity: EntityRecord, { preset }: Announcement): void {
    if (entity.ownersPreset === preset) return
    entity.ownersPreset = preset
    entity.refreshSettings()
  }

  private showAsAnnounced(
    entity: EntityRecord,
    { fields, hidden, mark }: Announcement,
    event: 'spawn' | 'enter',
    atMs: number | undefined,
  ): void {
    const show = (): void => {
      const hasNewFields = entity.present && !isSame(fields.values, entity.fields.values)
      entity.fields = fields
      if (hidden) this.set.hide(entity)
      else this.set.show(entity, event)
      if (hasNewFields && entity.present) this.context.events.emit('fields', entity.handle)
      if (mark > entity.mark) this.context.world().tellHits(entity.id, mark)
      entity.mark = mark
    }
    const bytes = entity.isDelayed ? JSON.stringify(fields).length : 0
    if (hidden || !entity.isDelayed) this.timeline.add(entity, atMs, show, bytes)
    else this.timeline.addInTurn(entity.ownerId, entity, atMs, show, bytes)
  }

  private reportPdu(entity: EntityRecord, pdu: Pdu): void {
    const { events } = this.context
    this.context.world().onPdu(entity.id, entity.onOwnClock(pdu))
    if (entity.present && events.has('pdu')) {
      events.emit('pdu', { entity: entity.handle, position: entity.placeOf(pdu), cause: undefined })
    }
  }
}

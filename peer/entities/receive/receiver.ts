import type { Pdu } from '../../../protocol/pdu.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { EntityId } from '../../api/entity.js'
import { type EntityContext, isSceneObject, type Ownership, ownershipOf } from '../context.js'
import { EntityRecord, type EntitySet } from '../entity.js'
import { isSame } from '../fields.js'
import { type Announcement, type AnnouncementEvents, PeerReceiver } from './peer-receiver.js'
import { Timeline } from './timeline.js'

/** How long a replica that no peer vouches for is kept. With a radius, it has most likely left that. */
const ADRIFT_MS = 20_000
const ADRIFT_WITH_RADIUS_MS = 3000
/** On a spectator, an orphan outlasts the time that the players can take to miss its owner and adopt it. */
const ADRIFT_ON_SPECTATOR_MS = 30_000
const SWEEP_INTERVAL_MS = 1000
/** Of one entity, in a frame that is not drawn yet. Beyond it the oldest are skipped. */
const MAX_WAITING_PDUS = 512

/** The receiving side: makes replicas of what peers announce, where the ledger names that peer the owner. */
export class Receiver {
  readonly peers = new Map<NodeId, PeerReceiver>()
  /** Scene objects that still stand where this node declared them, which may be far from where they are. */
  readonly placeholders = new WeakSet<EntityRecord>()
  private readonly sources = new Map<EntityRecord, Announcement>()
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
    /** Told of an announcement that the ledger does not back, or not yet. */
    private readonly onUnbacked: (id: EntityId) => void,
    /** Told that an entity's owner says that it has despawned it. */
    private readonly onDespawned: (entity: EntityRecord) => void,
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
    const peer = this.peers.get(peerId)
    if (peer) peer.isComplete = true
    for (const entity of this.unconfirmed) if (entity.ownerId === peerId) this.remove(entity, 'despawn')
  }

  /** Whether every player that answers has announced what it owns. */
  hasHeardAll(): boolean {
    const { view, players, id } = this.context.mesh
    const isAwaited = (node: NodeId): boolean =>
      node !== id &&
      !players.isSpectator(node) &&
      this.context.mesh.hasPeer(node) &&
      !this.silentPeers.has(node)
    return view?.members.filter(isAwaited).every((node) => this.peers.get(node)?.isComplete) ?? false
  }

  /** `isReleased` is true of an entity that the peer has handed over, to an owner that this node has yet to learn of. */
  close(peerId: NodeId, isReleased: (entity: EntityRecord) => boolean): void {
    this.peers.delete(peerId)
    this.silentPeers.delete(peerId)
    this.timeline.close(peerId)
    for (const entity of this.set.all.values()) {
      if (entity.ownerId !== peerId || this.ending.has(entity)) continue
      if (entity.persistent) this.orphan(entity)
      else if (isReleased(entity)) this.setAdrift(entity)
      else this.remove(entity, 'despawn')
    }
  }

  setSilent(peerId: NodeId, silent: boolean): void {
    if (silent) this.silentPeers.add(peerId)
    else this.silentPeers.delete(peerId)
    for (const entity of this.set.all.values()) {
      if (entity.ownerId === peerId) this.set.setFrozen(entity, silent || entity.waiting !== undefined)
    }
  }

  /** Follows the announcement of the entity's rightful owner, if that has arrived. */
  bind(id: EntityId): void {
    const announcement = this.peers.get(ownershipOf(this.context, id).ownerId)?.byId.get(id)
    if (announcement && !announcement.entity) this.announcementEvents.announced(announcement)
  }

  isAnnounced(entity: EntityRecord): boolean {
    return this.sources.has(entity) && this.peers.has(entity.ownerId)
  }

  /** Any peer's word on an entity, for a new owner that has nothing better. */
  findAnnouncement(id: EntityId): Announcement | undefined {
    return [...this.peers.values()].map((peer) => peer.byId.get(id)).find(Boolean)
  }

  /** A replica that is held, and not shown yet. */
  create(announcement: Announcement): EntityRecord {
    const { id, fields, pdu } = announcement
    const entity = this.set.takeExited(id) ?? new EntityRecord(this.set, announcement, fields, undefined)
    entity.fields = fields
    entity.frozen = false
    entity.waiting = announcement.waiting
    entity.ownerId = announcement.ownerId
    entity.epoch = entity.writesEpoch = announcement.epoch
    entity.stamps = announcement.stamps
    entity.ownersPreset = announcement.preset
    entity.refreshSettings()
    entity.nextFrame = entity.channelPlayback = undefined
    entity.play(pdu, false)
    this.set.list(entity)
    if (announcement.stepped.serial > 0)
      Object.assign(entity.openChannels().channels, announcement.stepped.changes)
    this.takeChannels(entity, announcement, true)
    return entity
  }

  setAdrift(entity: EntityRecord): void {
    this.forget(entity)
    this.adrift.set(entity, this.context.mesh.localNow())
    this.context.mesh.wake()
  }

  orphan(entity: EntityRecord): void {
    this.setAdrift(entity)
    // The next owner may have spoken by the time that the last one's leaving is drawn.
    this.timeline.add(entity, undefined, () => this.adrift.has(entity) && this.set.setFrozen(entity, true))
    this.context.ledger().onOrphaned(entity.id)
  }

  forget(entity: EntityRecord): void {
    const source = this.sources.get(entity)
    if (source) source.entity = undefined
    this.sources.delete(entity)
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
      const limitMs = entity.persistent && this.context.mesh.isSpectator ? ADRIFT_ON_SPECTATOR_MS : ADRIFT_MS
      if (entity.persistent && this.mayStillPass(entity)) this.adrift.set(entity, localMs)
      else if (isOutOfRange && localMs - sinceMs > ADRIFT_WITH_RADIUS_MS) this.remove(entity, 'exit')
      else if (localMs - sinceMs > limitMs) this.remove(entity, 'despawn')
    }
    return this.nextSweepMs
  }

  /** A persistent entity is kept for as long as the ledger may yet give it an owner, or retire it. */
  private mayStillPass(entity: EntityRecord): boolean {
    const { mesh, roomSettings } = this.context
    const { arbiter = '', restoredFrom } = mesh.view ?? {}
    const followsLedger =
      mesh.hasServer &&
      restoredFrom === undefined &&
      (this.hears(arbiter) || mesh.players.isSpectator(arbiter))
    // A spectator cannot adopt it, and may have no player left that could. A new owner would announce it again.
    if (mesh.isSpectator && !mesh.hasPeer(entity.ownerId)) return entity.isDeclared || !followsLedger
    const isOnRecord = entity.epoch > 0 && !roomSettings.visibility
    return isSceneObject(entity.id) || isOnRecord || !this.hears(entity.ownerId) || !followsLedger
  }

  hears(node: NodeId): boolean {
    return node === this.context.mesh.id || (this.peers.has(node) && !this.silentPeers.has(node))
  }

  private readonly announcementEvents: AnnouncementEvents = {
    announced: (announcement) => {
      const { id, ownerId, epoch } = announcement
      if (this.context.ledger().refuses(id)) return
      const names = (owner: Ownership | undefined): boolean =>
        owner?.ownerId === ownerId && owner.epoch === epoch
      // A held entity is behind the ledger while this node waits to take it over.
      if (names(ownershipOf(this.context, id)) || names(this.set.all.get(id))) this.follow(announcement)
      else this.onUnbacked(id)
    },
    moved: (entity, pdu, { channelNames }) => {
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
    stepped: (entity, { changes }, atMs) => {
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
    withdrawn: (entity, reason, atMs) => {
      if (reason === 'handover') this.setAdrift(entity)
      else this.remove(entity, reason, atMs)
      if (reason === 'despawn') this.onDespawned(entity)
    },
  }

  private follow(announcement: Announcement): void {
    const held = this.living(announcement.id)
    // The ledger's word reaches a held entity through `ownerChanged`, which then comes back here.
    if (held && (held.ownerId !== announcement.ownerId || !held.playback)) return
    const entity = held ?? this.create(announcement)
    this.forget(entity)
    this.sources.set(entity, announcement)
    announcement.entity = entity
    entity.writesEpoch = announcement.epoch
    entity.stamps = announcement.stamps
    this.takePreset(entity, announcement)
    if (this.placeholders.delete(entity)) {
      entity.play(announcement.pdu, false)
      // It is drawn from its new playback only once it is listed again.
      this.set.list(entity)
    } else if (held?.nextFrame || entity.parentId !== announcement.pdu.parentId) {
      this.openFrame(entity, announcement.pdu)
    } else {
      held?.playback?.restart(announcement.pdu, this.context.mesh.roomNow())
    }
    // An owner that crashed may have shown this node channels that its successor never heard of.
    const names = [...announcement.channelNames, ...Object.keys(announcement.stepped.changes)]
    entity.channelValues?.keepOnly(names)
    entity.channelPlayback?.keepOnly(names)
    if (held) this.takeChannels(entity, announcement, true)
    if (held && announcement.stepped.serial > 0)
      this.announcementEvents.stepped(entity, announcement.stepped, announcement.sinceMs)
    entity.waiting = announcement.waiting
    this.set.setFrozen(entity, this.silentPeers.has(announcement.ownerId) || entity.waiting !== undefined)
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
      entity.playChannels().receive(pdu, channelNames, roomMs - entity.delayAt(roomMs), isNewOwner)
  }

  private takePreset(entity: EntityRecord, { preset }: Announcement): void {
    if (entity.ownersPreset === preset) return
    entity.ownersPreset = preset
    entity.refreshSettings()
  }

  private showAsAnnounced(
    entity: EntityRecord,
    { fields, hidden }: Announcement,
    event: 'spawn' | 'enter',
    atMs: number | undefined,
  ): void {
    const show = (): void => {
      const hasNewFields = entity.present && !isSame(fields.values, entity.fields.values)
      entity.fields = fields
      if (hidden) this.set.hide(entity)
      else this.set.show(entity, event)
      if (hasNewFields && entity.present) this.context.events.emit('fields', entity.handle)
    }
    const bytes = entity.isDelayed ? JSON.stringify(fields).length : 0
    if (hidden || !entity.isDelayed) this.timeline.add(entity, atMs, show, bytes)
    else this.timeline.addInTurn(entity.ownerId, entity, atMs, show, bytes)
  }

  private reportPdu(entity: EntityRecord, pdu: Pdu): void {
    const { events } = this.context
    this.context.ledger().onPdu(entity.id, pdu)
    if (entity.present && events.has('pdu')) {
      events.emit('pdu', { entity: entity.handle, position: entity.placeOf(pdu), cause: undefined })
    }
  }
}

import type { Interest } from '../../../protocol/entity-messages.js'
import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { MotionSample } from '../../api/motion.js'
import { createVector, distance } from '../../motion/vector.js'
import type { EntityContext, EntityData } from '../context.js'
import { OwnedEntity, type Watcher } from './owned-entity.js'
import { PeerSender } from './peer-sender.js'

/** How often entities are held against peers' radii. */
const REVIEW_INTERVAL_MS = 100
/** The far peers of a large room are many. What they know of the viewpoint is checked once it has moved by this share of the radius. */
const FAR_VIEWPOINT_STEP = 0.01

/** The sending side: runs the send rule on every owned entity, and keeps a sender for each peer. */
export class Sender implements Watcher {
  readonly peers = new Map<NodeId, PeerSender>()
  errorSumM = 0
  errorSamples = 0
  /** The wire bytes of the packets that a threshold caused. */
  thresholdBytes = 0
  /**
   * With a time before which each needs no check, so that finding those that are overdue reads no other's memory.
   * The times are whole, which V8 keeps in the table itself. They change too often for a heap.
   */
  private readonly entities = new Map<OwnedEntity, number>()
  private readonly coasting = new Set<OwnedEntity>()
  private hasMoved = false
  private frame = { timeMs: -Infinity, clockMs: 0 }
  private toCheck: OwnedEntity[] = []
  /** No entity needs a check before this, unless it is touched. */
  private nextCheckMs = Infinity
  private nextReviewMs = -Infinity
  needsReview = false
  /** Those that are looked at after every move. The rest have packets only as often as there are reviews. */
  private readonly nearPeers = new Set<PeerSender>()
  private checkedViewpoint: Vec3 | undefined
  /** Those that may have reliable messages waiting. */
  private readonly busyPeers = new Set<PeerSender>()

  constructor(private readonly context: EntityContext) {}

  /** The entity is announced at the next flush, with its state as it is by then. */
  add(entity: EntityData, first: MotionSample, previous: Pdu | undefined, coast: boolean): OwnedEntity {
    const owned = new OwnedEntity(entity, first, previous, coast, this.context, this)
    this.entities.set(owned, 0)
    if (coast) this.coasting.add(owned)
    owned.touch()
    for (const peer of this.peers.values()) peer.consider(owned, entity.epoch > 0)
    return owned
  }

  remove(owned: OwnedEntity, reason: 'despawn' | 'handover' = 'despawn'): void {
    owned.finish()
    this.entities.delete(owned)
    this.coasting.delete(owned)
    for (const peer of this.peers.values()) peer.withdraw(owned, reason)
  }

  open(peerId: NodeId): PeerSender {
    this.close(peerId)
    const peer = new PeerSender(peerId, this.context, this)
    this.peers.set(peerId, peer)
    this.nearPeers.add(peer)
    peer.ownViewpoint.update(this.context.roomSettings.visibility)
    this.needsReview = true
    return peer
  }

  close(peerId: NodeId): void {
    const peer = this.peers.get(peerId)
    if (!peer) return
    peer.close()
    this.busyPeers.delete(peer)
    this.nearPeers.delete(peer)
    this.peers.delete(peerId)
  }

  setInterest(peerId: NodeId, interest: Interest | undefined): void {
    this.peers.get(peerId)?.setInterest(interest, this.entities.keys())
  }

  setPins(peerId: NodeId, ids: string[]): void {
    const peer = this.peers.get(peerId)
    if (peer) peer.peerViewpoint.pins = new Set(ids)
    this.reviewSoon()
  }

  clockStepped(shiftMs: number): void {
    for (const owned of this.entities.keys()) {
      owned.rule.clockStepped(shiftMs)
      owned.touch()
    }
  }

  advanceCoasting(localMs: number): void {
    // Even an empty loop allocates, and this runs in every `update`.
    if (this.coasting.size === 0) return
    for (const owned of this.coasting) owned.advanceCoasting(localMs)
  }

  /** Queues spawns and fields now, ahead of a message that may speak of them. False if it cannot yet. */
  flushTo(peerId: NodeId): boolean {
    const localMs = this.context.mesh.localNow()
    for (const owned of this.toCheck) owned.publishFields(localMs)
    return this.peers.get(peerId)?.flush(true) ?? false
  }

  poll(localMs: number): number {
    this.checkTouched(localMs)
    if (localMs >= this.nextCheckMs) this.checkOverdue(localMs)

    const isReviewDue = localMs >= this.nextReviewMs
    if (isReviewDue) this.nextReviewMs = localMs + REVIEW_INTERVAL_MS
    // A poll for one peer's packet leaves the other peers alone.
    if (this.hasMoved || isReviewDue) this.reviewPeers(localMs, isReviewDue)
    this.hasMoved = this.toCheck.length > 0
    for (const peer of this.busyPeers) {
      if (peer.flush()) this.busyPeers.delete(peer)
      this.needsReview ||= peer.packets.isBehind || peer.peerViewpoint.interest !== undefined
    }
    return Math.min(this.nextCheckMs, this.needsReview ? this.nextReviewMs : Infinity)
  }

  /** Has every peer looked at in the next poll. */
  reviewSoon(): void {
    this.nextReviewMs = -Infinity
    this.checkedViewpoint = undefined
  }

  private reviewPeers(localMs: number, checksRadii: boolean): void {
    const { mesh, roomSettings } = this.context
    const { visibility } = roomSettings
    // The viewpoint can move at any time, unannounced.
    if (checksRadii) this.needsReview = visibility !== undefined && this.peers.size > 0
    const roomMs = mesh.roomNow()
    const hasTravelled = checksRadii && this.hasTravelled()
    for (const peer of checksRadii ? this.peers.values() : this.nearPeers) {
      const isFar = checksRadii && mesh.isFar(peer.peerId)
      this.nearPeers[isFar ? 'delete' : 'add'](peer)
      if (hasTravelled || !isFar) peer.ownViewpoint.update(visibility)
      if (visibility) peer.ownViewpoint.pin(this.context.tree().pinned())
      const hasRadius = peer.peerViewpoint.interest !== undefined && this.entities.size > 0
      if (hasRadius && checksRadii) {
        this.advanceCoasting(localMs)
        for (const owned of this.entities.keys()) peer.consider(owned, true)
      }
      if (peer.packets.isBehind) peer.packets.review(roomMs)
      this.needsReview ||= hasRadius || peer.packets.isBehind
    }
  }

  private hasTravelled(): boolean {
    const { visibility } = this.context.roomSettings
    if (!visibility) return true
    const { viewpoint, radius } = visibility
    if (this.checkedViewpoint && distance(viewpoint, this.checkedViewpoint) < FAR_VIEWPOINT_STEP * radius)
      return false
    this.checkedViewpoint = createVector(viewpoint)
    return true
  }

  hasWork(peer: PeerSender): void {
    this.busyPeers.add(peer)
  }

  touched(owned: OwnedEntity): void {
    this.toCheck.push(owned)
    this.hasMoved = true
    this.context.mesh.wake()
  }

  checked(owned: OwnedEntity): void {
    const { nextCheckMs, isEnded } = owned
    if (!isEnded) this.entities.set(owned, Math.floor(nextCheckMs))
    this.nextCheckMs = Math.min(this.nextCheckMs, nextCheckMs)
  }

  sampled(errorM: number): void {
    this.errorSumM += errorM
    this.errorSamples += 1
    if (!this.hasMoved) this.context.mesh.wake()
    this.hasMoved = true
  }

  clockIn(frameMs: number): number {
    if (this.frame.timeMs !== frameMs) this.frame = { timeMs: frameMs, clockMs: this.context.mesh.localNow() }
    return this.frame.clockMs
  }

  private checkTouched(localMs: number): void {
    if (this.toCheck.length === 0) return
    const touched = this.toCheck
    this.toCheck = []
    for (const owned of touched) {
      owned.isTouched = false
      if (!owned.isEnded) owned.check(localMs)
    }
  }

  private checkOverdue(localMs: number): void {
    this.nextCheckMs = Infinity
    this.entities.forEach((checkMs, owned) => {
      if (checkMs > localMs) this.nextCheckMs = Math.min(this.nextCheckMs, checkMs)
      else if (owned.nextCheckMs <= localMs) owned.check(localMs)
      else this.checked(owned)
    })
  }
}

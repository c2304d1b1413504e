import type { Release } from '../../protocol/entity-messages.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import { stop } from '../motion/pose.js'
import { type EntityContext, type Ownership, ownershipOf, type Tenure } from './context.js'
import type { Custody } from './custody.js'
import type { EntityRecord, EntitySet } from './entity.js'
import type { Receiver } from './receive/receiver.js'
import { Releases } from './releases.js'
import type { Sender } from './send/sender.js'
import { adoptParent, adoptValues } from './writes.js'

/** How long a new owner waits for the state of an entity that it does not hold: well short of how long others keep it. */
const AWAIT_STATE_MS = 8000

/** How long it waits for the last owner's release, which as a rule takes one trip. After that, it is merged late. */
const AWAIT_RELEASE_MS = 5000

/** The first of these tenures is this node's, and waits for its release. The others came meanwhile, and follow it in turn. */
interface Wait {
  tenures: Tenure[]
  untilMs: number
}

/** Carries out changes of owner, so that an entity keeps its handle and what was set on it, and its motion shows no jump. */
export class Handover {
  readonly releases: Releases
  /** Entities that are mine by the ledger, and the time until which their state may still come. */
  private readonly awaited = new Map<EntityId, number>()
  private readonly waits = new Map<EntityId, Wait>()
  private readonly callbacks = new Map<EntityId, ((hasArrived: boolean) => void)[]>()
  private readonly latestReports = new WeakMap<EntityRecord, () => void>()

  constructor(
    private readonly context: EntityContext,
    private readonly set: EntitySet,
    private readonly sender: Sender,
    private readonly receiver: Receiver,
    private readonly custody: Custody,
  ) {
    this.releases = new Releases(set)
  }

  ownerChanged(id: EntityId): void {
    const tenure = ownershipOf(this.context, id)
    const { tenures = [], untilMs } = this.waits.get(id) ?? {}
    const isNews = tenures.at(-1)?.epoch !== tenure.epoch || tenures.at(-1)?.ownerId !== tenure.ownerId
    this.advance(id, isNews ? [...tenures, tenure] : tenures, untilMs)
  }

  whenTaken(id: EntityId, done: (hasArrived: boolean) => void): void {
    this.callbacks.set(id, [...(this.callbacks.get(id) ?? []), done])
    this.callBack(id)
  }

  /** The last owner's announcement may be the state that this node is waiting for. */
  onUnbacked(id: EntityId): void {
    if (this.awaited.has(id)) this.ownerChanged(id)
  }

  onRelease(from: NodeId, release: Release): void {
    this.releases.receive(from, release)
    const entity = this.set.all.get(release.id)
    if (this.waits.has(release.id)) this.ownerChanged(release.id)
    else if (entity?.owned) this.releases.applyLate(entity)
  }

  /** No release is to be expected from a peer that has left or fallen silent. */
  stopWaitingFor(peerId: NodeId): void {
    for (const [id, { tenures }] of [...this.waits]) {
      if (tenures[0]?.previousId === peerId) this.advance(id, tenures, -Infinity)
    }
  }

  /** The entity was despawned. */
  cancel(id: EntityId): void {
    this.waits.delete(id)
    this.awaited.delete(id)
    this.releases.forget(id)
    this.callBack(id, false)
  }

  /** The ledger rejects the requests that were waiting. */
  onLeave(): void {
    this.callbacks.clear()
  }

  poll(localMs: number): number {
    let nextMs = Infinity
    if (this.waits.size > 0) {
      for (const [id, { tenures, untilMs }] of [...this.waits])
        if (untilMs <= localMs) this.advance(id, tenures, untilMs)
      for (const { untilMs } of this.waits.values()) nextMs = Math.min(nextMs, untilMs)
    }
    for (const [id, untilMs] of this.awaited) {
      if (untilMs > localMs) {
        nextMs = Math.min(nextMs, untilMs)
        continue
      }
      this.awaited.delete(id)
      this.callBack(id)
      const { ownerId, epoch } = ownershipOf(this.context, id)
      if (ownerId === this.context.mesh.id) this.context.ledger().onMissing(id, epoch)
    }
    return Math.min(nextMs, this.releases.poll(localMs))
  }

  /** Goes through the tenures in order, as far as it can. `waitsUntilMs` is for the first, if that is already waiting. */
  private advance(id: EntityId, tenures: Tenure[], waitsUntilMs: number | undefined): void {
    const { mesh } = this.context
    this.waits.delete(id)
    for (const [index, tenure] of tenures.entries()) {
      const isMine = tenure.ownerId === mesh.id
      const entity = this.receiver.living(id) ?? (isMine ? this.createFromAnyPeer(id, tenure) : undefined)
      if (entity || !isMine) this.awaited.delete(id)
      const untilMs = (index === 0 ? waitsUntilMs : undefined) ?? mesh.localNow() + AWAIT_RELEASE_MS
      const isChange = entity && (entity.ownerId !== tenure.ownerId || entity.epoch !== tenure.epoch)
      if (isChange && isMine && this.expectsRelease(id, tenure) && mesh.localNow() < untilMs) {
        this.waits.set(id, { tenures: tenures.slice(index), untilMs })
        mesh.wake()
        return
      }
      this.releases.onOwner(id, tenure)
      if (isChange) this.change(entity, tenure)
    }
    if (tenures.at(-1)?.ownerId !== mesh.id) this.receiver.bind(id)
    this.callBack(id)
  }

  private expectsRelease(id: EntityId, { previousId, epoch }: Tenure): boolean {
    const isPeer = previousId !== undefined && previousId !== this.context.mesh.id
    return isPeer && this.receiver.hears(previousId) && !this.releases.find(id, epoch - 1)
  }

  private change(entity: EntityRecord, tenure: Tenure): void {
    const { id } = this.context.mesh
    const lastOwnerId = entity.waiting?.ownerId ?? entity.ownerId
    const wasMine = entity.ownerId === id && !entity.waiting
    this.custody.onChange(entity, tenure)
    if (tenure.ownerId === id) this.take(entity, tenure)
    else this.pass(entity, tenure)
    // Users are not told of a custodian, only that an entity has ceased to be theirs or is theirs again.
    const isMine = tenure.ownerId === id && !entity.waiting
    if (wasMine !== isMine || (!entity.waiting && lastOwnerId !== tenure.ownerId))
      this.reportOwner(entity, lastOwnerId)
  }

  private callBack(id: EntityId, mayHaveArrived = true): void {
    const callbacks = this.callbacks.get(id)
    if (!callbacks || this.waits.has(id) || this.awaited.has(id)) return
    this.callbacks.delete(id)
    for (const done of callbacks) done(mayHaveArrived && this.receiver.living(id) !== undefined)
  }

  /** The two nodes concerned must know at once. The others see it when they draw that moment. */
  private reportOwner(entity: EntityRecord, lastOwnerId: NodeId): void {
    const { ownerId } = entity
    const report = (): void => {
      entity.shownOwnerId = this.latestReports.get(entity) === report ? undefined : ownerId
      if (entity.present) this.context.events.emit('owner', entity.handle)
    }
    this.latestReports.set(entity, report)
    // A reset can take a scene object back to having no owner, and that report may still be waiting to be drawn.
    const isFirstOwner = lastOwnerId === '' && entity.shownOwnerId === undefined
    if (entity.owned || lastOwnerId === this.context.mesh.id || isFirstOwner) {
      report()
    } else {
      entity.shownOwnerId ??= lastOwnerId
      this.receiver.timeline.add(entity, undefined, report)
    }
  }

  private createFromAnyPeer(id: EntityId, ownership: Ownership): EntityRecord | undefined {
    if (ownership.epoch === 0 || this.context.ledger().refuses(id)) return undefined
    const announcement = this.receiver.findAnnouncement(id)
    if (announcement) return this.receiver.create(announcement)
    if (!this.awaited.has(id)) this.awaited.set(id, this.context.mesh.localNow() + AWAIT_STATE_MS)
    this.context.mesh.wake()
    return undefined
  }

  private take(entity: EntityRecord, ownership: Tenure): void {
    const { owned } = entity
    this.receiver.timeline.flush(entity)
    // Others may have owned it in between, unknown to this node. Its own writes are then merged with theirs.
    if (owned) this.releases.release(entity, ownership)
    // This also brings the channels up to date, so it comes first.
    const newest = entity.newestPose()
    const start = this.releases.startOf(entity, ownership)
    if (entity.waiting) stop(newest)
    adoptValues(entity, start.writes)
    this.set.setFrozen(entity, entity.waiting !== undefined)
    this.receiver.placeholders.delete(entity)
    if (owned) this.sender.remove(owned, '')
    this.receiver.forget(entity)
    entity.ownerId = ownership.ownerId
    entity.epoch = ownership.epoch
    const { pdu } = entity
    entity.own(() => this.sender.add(entity, newest, pdu, owned?.coast ?? false))
    this.set.list(entity)
    this.set.show(entity, entity.wasReplica ? 'enter' : 'spawn')
    adoptParent(entity, start.writes)
    this.releases.onTaken(entity, ownership, start)
    entity.writesEpoch = ownership.epoch
  }

  private pass(entity: EntityRecord, ownership: Ownership): void {
    const { owned } = entity
    if (owned) {
      this.sender.remove(owned, ownership.ownerId)
      this.releases.release(entity, ownership)
      entity.play(owned.pdu, true)
      if (entity.frozen) entity.playback?.freeze(this.context.mesh.roomNow())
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

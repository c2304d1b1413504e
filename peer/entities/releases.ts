import { encodeEntityMessage, MAX_MISSED, type Missed, type Release } from '../../protocol/entity-messages.js'
import { MAX_ENTITIES_PER_NODE } from '../../protocol/limits.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import { Topic } from '../mesh/service.js'
import type { Tenure } from './context.js'
import type { EntityRecord, EntitySet } from './entity.js'
import { mergeLate, writesOf } from './writes.js'

/** As long as the ledger waits for an absent owner. */
const KEEP_MS = 10 * 60_000
const SWEEP_INTERVAL_MS = 10_000
/** For one entity, and the characters of JSON of all that wait on this node. */
const MAX_RECEIVED = 4
const MAX_RECEIVED_LENGTH = 32 * 1024 * 1024

interface Received {
  release: Release
  from: NodeId
  atMs: number
  length: number
}

/**
 * An owner learns that it has lost an entity no sooner than the next one learns that it has won, and may write to it
 * until then. So it then sends a *release* with all that it has set, and the next owner starts from that. An owner that
 * had to start without one remembers what it started from, and merges the release when it does come.
 */
export class Releases {
  /** This node's own and those of leavers, until an owner says that it has applied them. */
  private readonly sent = new Map<EntityId, { release: Release; to: NodeId; atMs: number }>()
  private readonly received = new Map<EntityId, Received[]>()
  private readonly missed = new WeakMap<EntityRecord, Missed[]>()
  private receivedLength = 0
  private nextSweepMs = 0

  constructor(private readonly set: EntitySet) {}

  private get mesh() {
    return this.set.context.mesh
  }

  /** What it would release now. */
  describe(entity: EntityRecord): Release {
    const missed = this.missed.get(entity)
    return {
      id: entity.id,
      epoch: entity.epoch,
      writes: writesOf(entity),
      missed: missed?.length ? missed : undefined,
    }
  }

  unconfirmed(): Release[] {
    return [...this.sent.values()].map(({ release }) => release).reverse()
  }

  /** To be called while the entity is still this node's. */
  release(entity: EntityRecord, to: NodeId): void {
    this.send(this.describe(entity), to)
    this.missed.delete(entity)
  }

  /** The next owner may have been offline for a leaver's last words, so every node that heard them stands in for it. */
  standIn(release: Release, ownerId: NodeId): void {
    if (!this.sent.has(release.id)) this.send(release, ownerId)
  }

  /** The entity has another owner, who may need this node's release if the last one never applied it. */
  redirect(id: EntityId, to: NodeId): void {
    const sent = this.sent.get(id)
    if (!sent || sent.to === to) return
    sent.to = to
    if (to === this.mesh.id) this.receive(to, sent.release)
    else this.mesh.send(to, Topic.entities, encodeEntityMessage({ type: 'release', release: sent.release }))
  }

  onOpen(peerId: NodeId): void {
    for (const [id, sent] of this.sent) {
      if (sent.to !== peerId) continue
      sent.to = ''
      this.redirect(id, peerId)
    }
  }

  onApplied(id: EntityId, epoch: number): void {
    if (this.sent.get(id)?.release.epoch === epoch) this.sent.delete(id)
  }

  receive(from: NodeId, release: Release): void {
    const length = JSON.stringify(release).length
    if (this.receivedLength + length > MAX_RECEIVED_LENGTH) return
    const others = this.take(release.id).filter((other) => other.release.epoch !== release.epoch)
    this.keep(
      release.id,
      [...others, { release, from, atMs: this.mesh.localNow(), length }].slice(-MAX_RECEIVED),
    )
  }

  find(id: EntityId, epoch: number): Release | undefined {
    return this.received.get(id)?.find(({ release }) => release.epoch === epoch)?.release
  }

  /** The release that a new owner should start from, unless what it holds of the entity is newer than any. */
  newestFor({ id, writesEpoch }: EntityRecord, { epoch }: Tenure): Release | undefined {
    const releases = (this.received.get(id) ?? []).map(({ release }) => release)
    const usable = releases.filter((release) => release.epoch >= writesEpoch && release.epoch < epoch)
    return usable.sort((a, b) => b.epoch - a.epoch)[0]
  }

  /** This node has just taken over, from that release or without one. */
  onTaken(entity: EntityRecord, { epoch, previousId }: Tenure, start: Release | undefined): void {
    const least = start ? start.epoch + 1 : entity.writesEpoch
    // With no previous owner, nobody held it in the epoch before: it is a new scene object, or a gift that came back.
    const most = epoch - (previousId === undefined ? 2 : 1)
    const own =
      least <= most ? [{ least, most, base: writesOf(entity), isFromReplica: !start || undefined }] : []
    this.missed.set(entity, [...(start?.missed ?? []), ...own].slice(-MAX_MISSED))
    this.applyLate(entity, start)
  }

  /** Merges and answers the releases that have come for an entity of this node's. */
  applyLate(entity: EntityRecord, start?: Release): void {
    const all = this.take(entity.id)
    const waiting: Received[] = []
    for (const received of all.sort((a, b) => b.release.epoch - a.release.epoch)) {
      const { release, from } = received
      const { id, epoch } = release
      if (release !== start && this.isEarly(entity, epoch)) {
        waiting.push(received)
        continue
      }
      if (release !== start) this.merge(entity, release)
      if (from === this.mesh.id) this.onApplied(id, epoch)
      else this.mesh.send(from, Topic.entities, encodeEntityMessage({ type: 'applied', id, epoch }))
    }
    this.keep(entity.id, waiting)
  }

  forget(id: EntityId): void {
    this.sent.delete(id)
    this.take(id)
  }

  poll(localMs: number): number {
    if (this.sent.size + this.received.size === 0) return Infinity
    if (localMs < this.nextSweepMs) return this.nextSweepMs
    for (const [id, { atMs }] of this.sent) if (localMs - atMs > KEEP_MS) this.sent.delete(id)
    for (const id of [...this.received.keys()]) {
      const entity = this.set.all.get(id)
      // What an owner still holds is early, and not stale.
      const heldEpoch = entity?.owned ? 0 : (entity?.writesEpoch ?? Infinity)
      const isOfUse = ({ release, atMs }: Received): boolean =>
        localMs - atMs < (release.epoch >= heldEpoch ? KEEP_MS : SWEEP_INTERVAL_MS)
      this.keep(id, this.take(id).filter(isOfUse))
    }
    this.nextSweepMs = localMs + SWEEP_INTERVAL_MS
    return this.nextSweepMs
  }

  private send(release: Release, to: NodeId): void {
    this.sent.delete(release.id)
    this.sent.set(release.id, { release, to: '', atMs: this.mesh.localNow() })
    const [oldest] = this.sent.keys()
    if (oldest !== undefined && this.sent.size > MAX_ENTITIES_PER_NODE) this.sent.delete(oldest)
    this.redirect(release.id, to)
  }

  /**
   * This node may be about to lose the entity and win it again, and not know that yet. Or the release of a later owner
   * is still to come, and only that can say whether it went without this one.
   */
  private isEarly(entity: EntityRecord, epoch: number): boolean {
    const missed = this.missed.get(entity) ?? []
    if (missed.some(({ least, most }) => least <= epoch && epoch <= most)) return false
    return epoch >= entity.epoch || missed.some(({ least }) => least > epoch)
  }

  private merge(entity: EntityRecord, { epoch, writes, missed: itsOwn = [] }: Release): void {
    const all = this.missed.get(entity) ?? []
    const missed = all.find(({ least, most }) => least <= epoch && epoch <= most)
    if (!missed) return
    // Its sender may itself have gone on without writes that this node has, and has not undone them by that.
    const lateBase = itsOwn.findLast(({ least }) => least < missed.least)?.base ?? missed.base
    mergeLate(entity, missed.base, writes, lateBase)
    // A release accounts for the epochs before it: it holds their writes, or lists them as missed.
    const rest = epoch < missed.most ? [{ base: missed.base, least: epoch + 1, most: missed.most }] : []
    this.missed.set(
      entity,
      [
        ...itsOwn.filter(({ most }) => missed.isFromReplica || most >= missed.least),
        ...all.filter((other) => other !== missed),
        ...rest,
      ].slice(-MAX_MISSED),
    )
  }

  private take(id: EntityId): Received[] {
    const all = this.received.get(id) ?? []
    this.received.delete(id)
    for (const { length } of all) this.receivedLength -= length
    return all
  }

  private keep(id: EntityId, all: Received[]): void {
    if (all.length > 0) this.received.set(id, all)
    for (const { length } of all) this.receivedLength += length
  }
}

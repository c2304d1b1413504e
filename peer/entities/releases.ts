import { encodeEntityMessage, type Release, type Stamps } from '../../protocol/entity-messages.js'
import { MAX_ENTITIES_PER_NODE } from '../../protocol/limits.js'
import { RecentMap } from '../../protocol/recent-map.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import { Topic } from '../mesh/service.js'
import { type Ownership, ownershipOf, type Tenure } from './context.js'
import type { EntityRecord, EntitySet } from './entity.js'
import { allStamped, atMost, merge, releasedIn, type Stamped, shownIn } from './stamps.js'
import { adoptLate } from './writes.js'

/** As long as the ledger waits for an absent owner. */
const KEEP_MS = 10 * 60_000
const SWEEP_INTERVAL_MS = 10_000
/** For one entity, and the characters of JSON of all that wait on this node. */
const MAX_RECEIVED = 4
const MAX_RECEIVED_LENGTH = 32 * 1024 * 1024

interface Sent {
  release: Release
  to: NodeId
  atMs: number
}

interface Received {
  release: Release
  from: NodeId
  atMs: number
  length: number
}

/**
 * An owner learns that it has lost an entity no sooner than the next one learns that it has won, and may write to it
 * until then. So it then sends a *release* with all that it has set, and the next owner starts from that. An owner that
 * had to start without one merges the release when it does come.
 */
export class Releases {
  /** This node's own and those of leavers, until an owner says that it has applied them. */
  private readonly sent = new RecentMap<EntityId, Sent>(MAX_ENTITIES_PER_NODE)
  private readonly received = new Map<EntityId, Received[]>()
  private receivedLength = 0
  private nextSweepMs = 0

  constructor(private readonly set: EntitySet) {}

  private get mesh() {
    return this.set.context.mesh
  }

  /** What it would release now. */
  describe(entity: EntityRecord): Release {
    const { id, epoch } = entity
    return { id, epoch, writes: entity.writes(), stamps: entity.stampsNow(releasedIn(epoch)) }
  }

  unconfirmed(): Release[] {
    return [...this.sent.values()].map(({ release }) => release).reverse()
  }

  /** To be called while the entity is still this node's. */
  release(entity: EntityRecord, next: Ownership): void {
    const release = this.describe(entity)
    // A reset can undo this node's ownership, and its epoch will then be another's.
    if (next.epoch > entity.epoch) this.send(release, next.ownerId)
    entity.stamps = stamped(release).stamps
    entity.base = undefined
  }

  /** The ledger has gone back, and the epochs that it has lost will be used again. */
  onReset(): void {
    const stands = (release: Release): boolean => {
      const { epoch } = ownershipOf(this.set.context, release.id)
      // A leaver's is the last that it will ever send.
      return release.epoch < epoch || (release.epoch === epoch && release.leaverId !== undefined)
    }
    for (const [id, { release }] of this.sent) if (!stands(release)) this.sent.delete(id)
    for (const id of [...this.received.keys()]) {
      const standing = this.take(id).filter(({ release }) => stands(release))
      this.keep(id, standing)
    }
  }

  /** The next owner may have been offline for a leaver's last words, so every node that heard them stands in for it. */
  standIn(release: Release, ownerId: NodeId): void {
    if (!this.sent.has(release.id)) this.send(release, ownerId)
  }

  /** The entity has another owner, who may need this node's release if the last one never applied it. */
  onOwner(id: EntityId, ownership: Ownership): void {
    const sent = this.sent.get(id)
    if (sent && isUndone(sent.release, ownership)) this.sent.delete(id)
    const standing = this.take(id).filter(({ release }) => !isUndone(release, ownership))
    this.keep(id, standing)
    this.redirect(id, ownership.ownerId)
  }

  private redirect(id: EntityId, to: NodeId): void {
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

  /** What a new owner starts from: all that it holds of the entity, merged with the releases that it has. */
  startOf(entity: EntityRecord, { epoch }: Tenure): Stamped {
    const held = entity.stamps ?? allStamped(shownIn(entity.writesEpoch))
    return this.mergeInto(
      { writes: entity.writes(), stamps: atMost(held, releasedIn(epoch - 1)) },
      entity.id,
      epoch,
    )
  }

  /** This node has just taken over. */
  onTaken(entity: EntityRecord, { epoch, previousId }: Tenure, { stamps }: Stamped): void {
    // With no previous owner, nobody held it in the epoch before: it is a new scene object, or a gift that came back.
    this.settle(entity, stamps, epoch - (previousId === undefined ? 2 : 1))
  }

  /** Merges the releases that have come for an entity of this node's. */
  applyLate(entity: EntityRecord): void {
    const { id, epoch } = entity
    const stamps = entity.stampsNow(releasedIn(epoch))
    const merged = stamps && this.mergeInto({ writes: entity.writes(), stamps }, id, epoch)
    if (merged) adoptLate(entity, merged.writes)
    this.settle(entity, merged?.stamps, epoch - 1)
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
      const heldEpoch = entity?.stamps ? 0 : (entity?.writesEpoch ?? Infinity)
      const isOfUse = ({ release, atMs }: Received): boolean =>
        localMs - atMs < (release.epoch >= heldEpoch ? KEEP_MS : SWEEP_INTERVAL_MS)
      this.keep(id, this.take(id).filter(isOfUse))
    }
    this.nextSweepMs = localMs + SWEEP_INTERVAL_MS
    return this.nextSweepMs
  }

  private send(release: Release, to: NodeId): void {
    this.sent.set(release.id, { release, to: '', atMs: this.mesh.localNow() })
    this.redirect(release.id, to)
  }

  private mergeInto(held: Stamped, id: EntityId, epoch: number): Stamped {
    const earlier = (this.received.get(id) ?? []).filter(({ release }) => release.epoch < epoch)
    return earlier.reduce((merged, { release }) => merge(merged, stamped(release)), held)
  }

  /** Answers the releases that have been merged, and keeps the stamps unless none is missing up to `lastEpoch`. */
  private settle(entity: EntityRecord, stamps: Stamps | undefined, lastEpoch: number): void {
    const isMissingAny = stamps !== undefined && stamps.rest < releasedIn(lastEpoch)
    entity.stamps = isMissingAny ? stamps : undefined
    entity.base = isMissingAny ? entity.writes() : undefined

    const all = this.take(entity.id)
    // This node may be about to lose the entity and win it again, and not know that yet.
    this.keep(
      entity.id,
      all.filter(({ release }) => release.epoch >= entity.epoch),
    )
    for (const { release, from } of all.filter(({ release }) => release.epoch < entity.epoch)) {
      const { id, epoch } = release
      if (from === this.mesh.id) this.onApplied(id, epoch)
      else this.mesh.send(from, Topic.entities, encodeEntityMessage({ type: 'applied', id, epoch }))
    }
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

/**
 * Whether the ledger gives a leaver's epoch to another node. The leaver then owned the entity in a ledger that has since
 * been lost, and its release would pass for that other node's.
 */
export function isUndone({ leaverId, epoch }: Release, ownership: Ownership): boolean {
  return leaverId !== undefined && epoch === ownership.epoch && ![leaverId, ''].includes(ownership.ownerId)
}

/** A peer cannot stamp anything later than its own epoch. */
function stamped({ writes, stamps, epoch }: Release): Stamped {
  return { writes, stamps: stamps ? atMost(stamps, releasedIn(epoch)) : allStamped(releasedIn(epoch)) }
}

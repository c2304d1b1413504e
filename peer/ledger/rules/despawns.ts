import type { Entry } from '../../../protocol/ledger.js'
import type { Operation, TableRows } from '../../../protocol/ledger-operations.js'
import type { EntityId } from '../../api/entity.js'
import { creatorOf } from '../../entities/context.js'
import type { Ledger } from '../ledger.js'
import type { EntityAccess, Restoration, Rule } from '../rule.js'
import { Table } from '../tables.js'
import { isGone, recordOf } from './owners.js'

/** Despawns that this node remembers: those that belong in the ledger, and the far more frequent rest. */
const MAX_RECORDED = 16_384
const MAX_UNRECORDED = 4096
/** How many of the rest, of its own, a leaver repeats. */
const MAX_RECENT_OWN = 256
/** How long the despawner has to put it in the ledger, before a node that heard of it does. */
const DESPAWNER_FIRST_MS = 5000

/**
 * Makes a despawn final. Most entities, such as projectiles, never change hands, and their despawns stay out of the
 * ledger. But a request for one may be in flight, a despawner may leave before its entry is ordered, and a node that
 * was away may still hold the entity. So each node remembers the despawns that it knows of, and has the ledger drop
 * any of those entities that shows a sign of life.
 */
export class Despawns implements Rule {
  private readonly recorded = new Table<true>(MAX_RECORDED)
  private readonly others = new Table<true>(MAX_UNRECORDED)
  private readonly recentOwn = new Table<true>(MAX_RECENT_OWN)
  /** Those that another node should be recording, with the room time at which this one does if it has not. */
  private readonly expected = new Map<EntityId, number>()
  private readonly submitted = new Set<EntityId>()
  /** On a spectator, which cannot ask for an entry: those to order if the players leave it the ledger. */
  private readonly unordered = new Table<true>(MAX_UNRECORDED)

  constructor(
    private readonly ledger: Ledger,
    private readonly entities: EntityAccess,
  ) {}

  /** If it is known to be despawned, this also sees to it that the ledger says so. */
  refuses(id: EntityId): boolean {
    const isKnown = Boolean(this.recorded.get(id) ?? this.others.get(id))
    if (isKnown) this.record(id)
    return isKnown
  }

  /** A node that misses the despawn of a persistent entity would adopt it, so that belongs in the ledger too. */
  note(id: EntityId, persistent: boolean, isOwn: boolean): void {
    const { mesh, tables } = this.ledger
    if (!persistent && !recordOf(tables, id)) {
      this.others.set(id, true)
      if (isOwn) this.recentOwn.set(id, true)
      return
    }
    this.recorded.set(id, true)
    if (isOwn || recordOf(tables, id)?.ownerId === mesh.id || mesh.isSpectator) this.record(id)
    else if (this.expected.size < MAX_RECORDED) this.expected.set(id, mesh.roomNow() + DESPAWNER_FIRST_MS)
    this.ledger.wake()
  }

  /** For a leaver's last words. The newest come first. */
  unconfirmed(): { unrecorded: EntityId[]; despawned: EntityId[] } {
    const despawned = this.recentOwn.list().map(([id]) => id)
    return {
      unrecorded: [...this.submitted, ...this.expected.keys()].reverse(),
      despawned: despawned.reverse(),
    }
  }

  vet(operation: Operation): string | undefined {
    const isRevival = operation.op === 'take' || operation.op === 'adopt' || operation.op === 'give'
    return isRevival && this.refuses(operation.id) ? 'it was despawned' : undefined
  }

  apply({ operation }: Entry): undefined {
    if ('id' in operation) this.review(operation.id)
  }

  /** To be called when the ledger first has a record of an entity. */
  onFirstRecord(id: EntityId): void {
    // Until now it was its creator's, so a creator that does not hold it has despawned it, however long ago.
    if (creatorOf(id) === this.ledger.mesh.id && !this.entities.get(id)) this.note(id, true, true)
  }

  restore({ before, isReset }: Restoration): void {
    const { tables } = this.ledger
    const known = new Set(before.owners.map(([id]) => id))
    for (const [id] of tables.owners.list()) if (!known.has(id)) this.onFirstRecord(id)
    for (const [id] of [...tables.owners.list(), ...tables.dropped.list()]) this.review(id)
    if (!isReset && this.hasMissedDrops(before)) this.removeUnvouched()
  }

  duty(_roomMs: number, order: (operation: Operation) => void): number {
    for (const [id] of this.unordered.list()) {
      this.unordered.delete(id)
      if (!this.isOnRecord(id)) order({ op: 'drop', id })
    }
    return Infinity
  }

  poll(roomMs: number): number {
    for (const [id, dueMs] of this.expected) {
      if (roomMs < dueMs) return dueMs
      this.record(id)
    }
    return Infinity
  }

  private review(id: EntityId): void {
    if (!this.isOnRecord(id)) {
      const { mesh } = this.ledger
      if (!this.refuses(id) || !mesh.isSpectator || mesh.view?.arbiter === mesh.id) return
      // Any other spectator cannot have a despawn recorded. If no player does, it must show what the players have.
      this.unordered.delete(id)
      this.recorded.delete(id)
      this.others.delete(id)
      this.entities.ownerChanged(id)
      return
    }
    this.recorded.set(id, true)
    this.expected.delete(id)
    this.unordered.delete(id)
  }

  private record(id: EntityId): void {
    this.expected.delete(id)
    if (this.isOnRecord(id) || this.submitted.has(id)) return
    if (this.ledger.mesh.isSpectator) {
      this.unordered.set(id, true)
      return
    }
    this.submitted.add(id)
    this.ledger.submit({ operation: { op: 'drop', id }, settle: () => this.submitted.delete(id) })
  }

  private isOnRecord(id: EntityId): boolean {
    const record = recordOf(this.ledger.tables, id)
    return record !== undefined && isGone(record)
  }

  /** Whether more entities despawned while this node was away than the table of recent ones lists. */
  private hasMissedDrops(before: TableRows): boolean {
    const { hasJoined, tables } = this.ledger
    const [newest] = before.dropped.at(-1) ?? []
    return hasJoined && tables.dropped.hasAllRows && !(newest && tables.dropped.get(newest))
  }

  /** Had one of these outlived its absent creator, another node would have adopted it, and there would be a record. */
  private removeUnvouched(): void {
    const { mesh, tables } = this.ledger
    for (const id of [...this.entities.ids()]) {
      const creator = creatorOf(id)
      const isAbsent = creator !== '' && !mesh.view?.members.includes(creator)
      if (isAbsent && !recordOf(tables, id)) this.entities.retire(id)
    }
  }
}

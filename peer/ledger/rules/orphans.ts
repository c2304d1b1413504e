import type { Operation } from '../../../protocol/ledger-operations.js'
import type { EntityId } from '../../api/entity.js'
import type { Ledger } from '../ledger.js'
import type { EntityAccess, Rule } from '../rule.js'
import { ownerOf } from './owners.js'

/** The arbiter may never have seen the entity, so after this long any node that holds it may step in. */
const ARBITER_FIRST_MS = 5000

/** Passes a persistent entity whose owner has left to the arbiter. */
export class Orphans implements Rule {
  /** Entities whose owner this node does not hear, with the room time since which it has been absent. */
  private readonly watched = new Map<EntityId, number>()
  private readonly asked = new Set<EntityId>()

  constructor(
    private readonly ledger: Ledger,
    private readonly entities: EntityAccess,
  ) {}

  watch(id: EntityId): void {
    if (!this.entities.outlivesOwner(id) || this.ledger.mesh.isSpectator) return
    this.watched.set(id, Infinity)
    this.ledger.wake()
  }

  apply(): undefined {}

  /** A node that merely lost its own link to the owner must not take the entity away. */
  vet(operation: Operation): string | undefined {
    if (operation.op !== 'adopt') return undefined
    const { ownerId, epoch } = ownerOf(this.ledger.tables, operation.id)
    return epoch === operation.epoch && this.ledger.isAbsent(ownerId) ? undefined : 'the owner has not left'
  }

  poll(roomMs: number): number {
    const { mesh, tables, hasJoined } = this.ledger
    if (!hasJoined) return Infinity
    let nextMs = Infinity
    for (const [id, sinceMs] of this.watched) {
      const { ownerId, epoch } = ownerOf(tables, id)
      if (!this.entities.get(id) || !ownerId || ownerId === mesh.id || this.ledger.hears(ownerId)) {
        this.watched.delete(id)
      } else if (this.ledger.isAbsent(ownerId) && !this.asked.has(id)) {
        if (sinceMs === Infinity) this.watched.set(id, roomMs)
        const isFirstInLine = mesh.view?.arbiter === mesh.id && sinceMs === Infinity
        const dueMs = isFirstInLine ? roomMs : Math.min(sinceMs, roomMs) + ARBITER_FIRST_MS
        if (roomMs >= dueMs) this.adopt(id, epoch)
        else nextMs = Math.min(nextMs, dueMs)
      }
    }
    return nextMs
  }

  private adopt(id: EntityId, epoch: number): void {
    this.asked.add(id)
    const settle = (): void => {
      this.asked.delete(id)
      if (this.watched.has(id)) this.watched.set(id, this.ledger.mesh.roomNow())
    }
    this.ledger.submit({ operation: { op: 'adopt', id, epoch }, settle })
  }
}

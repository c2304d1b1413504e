// The owner of each entity, as the tables have it. Nothing here depends on which node runs it.
import type { Entry } from '../../../protocol/ledger.js'
import type { OwnerRecord } from '../../../protocol/ledger-operations.js'
import type { EntityId } from '../../api/entity.js'
import { creatorOf, isSceneObject } from '../../entities/context.js'
import type { Tables } from '../tables.js'

export const GONE: OwnerRecord = { ownerId: '', epoch: Number.MAX_SAFE_INTEGER, locked: true }

export const isGone = (record: OwnerRecord): boolean => record.epoch === GONE.epoch

/** Undefined for an entity that the ledger has never been asked about. */
export function recordOf(tables: Tables, id: EntityId): OwnerRecord | undefined {
  return tables.owners.get(id) ?? (tables.dropped.get(id) && GONE)
}

/** An entity without a record belongs to its creator, whose id it starts with. A scene object has none. */
export function ownerOf(tables: Tables, id: EntityId): OwnerRecord {
  return recordOf(tables, id) ?? { ownerId: creatorOf(id), epoch: 0, locked: false }
}

/** What an entry makes of an entity's record, or undefined if it is refused. */
export function nextOwner(old: OwnerRecord, { operation, from }: Entry): OwnerRecord | undefined {
  if (isGone(old)) return undefined
  const isOwner = old.ownerId === from
  const passTo = (ownerId: string, locked: boolean): OwnerRecord => ({
    ownerId,
    epoch: old.epoch + 1,
    locked,
    previousId: old.ownerId || undefined,
  })

  switch (operation.op) {
    case 'take':
      // Asking twice is harmless, but a request that lost stays lost, even if its sender was given it since.
      if (isOwner && old.epoch <= operation.epoch + 1) return { ...old, locked: old.locked || operation.lock }
      // The compare-and-swap: of the requests that saw one epoch, only the first finds it.
      return old.epoch === operation.epoch && !old.locked ? passTo(from, operation.lock) : undefined
    case 'adopt':
      return old.epoch === operation.epoch ? { ...passTo(from, false), isAdopted: true } : undefined
    case 'give':
      return isOwner ? passTo(operation.to, false) : undefined
    case 'lock':
      return isOwner ? { ...old, locked: operation.lock } : undefined
    case 'drop':
      return GONE
    case 'decline':
      if (!isOwner || old.epoch !== operation.epoch) return undefined
      return old.previousId ? { ownerId: old.previousId, epoch: old.epoch + 1, locked: false } : GONE
    default:
      return undefined
  }
}

export function writeOwner(tables: Tables, id: EntityId, record: OwnerRecord): void {
  // A scene object's record stays, or the next node to declare it would bring it back.
  if (isGone(record) && !isSceneObject(id)) {
    tables.owners.delete(id)
    tables.dropped.set(id, true)
    return
  }
  tables.owners.set(id, record)
  if (record.ownerId) tables.presence.set(record.ownerId, null)
}

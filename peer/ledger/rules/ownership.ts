import type { Entry } from '../../../protocol/ledger.js'
import type { Operation, OwnerRecord, Result } from '../../../protocol/ledger-operations.js'
import { type NodeId, nodeIdSchema } from '../../../protocol/signaling.js'
import { checkBoolean, checkEntity, invalid } from '../../api/check.js'
import type { EntityId, SpawnOptions } from '../../api/entity.js'
import type { AnyEntity, OwnershipOptions, RequestOptions } from '../../api/world.js'
import { isSceneObject } from '../../entities/context.js'
import { checkOptions } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { EntityAccess, Restoration, Rule } from '../rule.js'
import { FULL } from '../tables.js'
import type { Despawns } from './despawns.js'
import { GONE, isGone, nextOwner, ownerOf, recordOf, writeOwner } from './owners.js'

/** Asks for changes of owner, and tells this node's entities of those that are final. */
export class Ownership implements Rule {
  constructor(
    private readonly ledger: Ledger,
    private readonly entities: EntityAccess,
    private readonly despawns: Despawns,
    private readonly onChange: (id: EntityId) => void,
  ) {}

  declare(key: string, options: SpawnOptions): AnyEntity {
    this.ledger.checkNotLeft('declare')
    const entity = this.entities.declare(key, options)
    this.reconcile(entity.id)
    return entity
  }

  request(entity: AnyEntity, options: OwnershipOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    checkOptions(options, { lock: checkBoolean })
    // The arbiter checks this again, but may not have heard of the entity yet.
    if (this.entities.isGuarded(entity.id) && !entity.isMine && entity.ownerId !== '')
      return Promise.resolve(false)
    const { epoch } = ownerOf(this.ledger.tables, entity.id)
    return this.ask({ op: 'take', id: entity.id, epoch, lock: options.lock ?? false }, options)
  }

  give(entity: AnyEntity, to: NodeId, options: RequestOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    if (!nodeIdSchema.safeParse(to).success) throw invalid('to', "a node's id", to)
    checkOptions(options)
    // Until its link opens, the receiver cannot have heard of the entity.
    const isReady = (): boolean => !this.ledger.isConnecting(to)
    return this.ask({ op: 'give', id: entity.id, to }, options, isReady)
  }

  lock(entity: AnyEntity, locked = true, options: RequestOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    checkBoolean('locked', locked)
    checkOptions(options)
    return this.ask({ op: 'lock', id: entity.id, lock: locked }, options)
  }

  isLocked(entity: AnyEntity): boolean {
    checkEntity('entity', entity)
    const record = ownerOf(this.ledger.tables, entity.id)
    return record.locked && !isGone(record)
  }

  /** This node was named the owner of an entity that never reached it. */
  onMissing(id: EntityId, epoch: number): void {
    this.ledger.submit({ operation: { op: 'decline', id, epoch } })
  }

  vet(operation: Operation, from: NodeId): string | undefined {
    if (operation.op === 'take' && this.isGuardedFrom(from, operation.id)) return 'it is not transferable'
    if (operation.op !== 'give') return undefined
    const { to } = operation
    return this.ledger.isAbsent(to) || this.ledger.mesh.players.isSpectator(to) ? 'no such player' : undefined
  }

  apply(entry: Entry): Result | undefined {
    const { operation } = entry
    const { tables } = this.ledger
    if (operation.op === 'forget') this.forget(operation.node)
    if (!('id' in operation)) return undefined

    const record = nextOwner(ownerOf(tables, operation.id), entry)
    if (!record) return false
    const isFirst = !tables.owners.get(operation.id)
    if (isFirst && tables.owners.isFull && (!isGone(record) || isSceneObject(operation.id))) return FULL
    if (isFirst && !isGone(record)) this.despawns.onFirstRecord(operation.id)
    this.write(operation.id, record)
    return true
  }

  restore({ before, isReset }: Restoration): void {
    const { tables } = this.ledger
    if (isReset) this.entities.onReset()
    // Only a despawn takes a record out of the table, even if that is too long ago to be listed.
    for (const [id] of isReset ? [] : before.owners) {
      if (!recordOf(tables, id)) this.entities.retire(id)
    }
    // After a reset, what the old ledger had moved or retired may be its creator's again.
    const rows = [...before.owners, ...(isReset ? before.dropped : []), ...tables.owners.list()]
    const ids = new Set([...rows.map(([id]) => id), ...this.entities.ids()])
    for (const id of ids) this.reconcile(id)
  }

  /** A scene object must get its first owner, and an owner may ask again to lock what it has. */
  private isGuardedFrom(node: NodeId, id: EntityId): boolean {
    const { ownerId } = ownerOf(this.ledger.tables, id)
    return ownerId !== '' && ownerId !== node && this.entities.isGuarded(id)
  }

  private ask(
    operation: Operation & { id: EntityId },
    options: RequestOptions,
    isReady?: () => boolean,
  ): Promise<boolean> {
    if (!this.entities.get(operation.id)) return Promise.resolve(false)
    return this.ledger.request<boolean>(options, {
      operation,
      isReady,
      read: (result) => result === true,
      // A request has won only once the entity is here: its last owner may have despawned it meanwhile.
      confirm: (won, resolve) =>
        won && operation.op === 'take' ? this.entities.whenTaken(operation.id, resolve) : resolve(won),
    })
  }

  private forget(node: NodeId): void {
    for (const [id, { ownerId }] of this.ledger.tables.owners.list()) {
      if (ownerId === node && !isSceneObject(id)) this.write(id, GONE)
    }
  }

  private write(id: EntityId, record: OwnerRecord): void {
    writeOwner(this.ledger.tables, id, record)
    this.reconcile(id)
  }

  /** Brings the entities in line with the table. */
  private reconcile(id: EntityId): void {
    const record = recordOf(this.ledger.tables, id)
    if (record && isGone(record)) {
      this.entities.retire(id)
      return
    }
    if (!record && isSceneObject(id) && this.entities.get(id))
      this.ledger.submit({ operation: { op: 'take', id, epoch: 0, lock: false } })
    this.entities.ownerChanged(id)
    this.onChange(id)
  }
}

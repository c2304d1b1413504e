import type { Entry } from '../../../protocol/ledger.js'
import type { Operation, OwnerRecord, Result } from '../../../protocol/ledger-operations.js'
import { type NodeId, nodeIdSchema } from '../../../protocol/signaling.js'
import type { EntityId, SpawnOptions } from '../../api/entity.js'
import type { AnyEntity, OwnershipOptions, RequestOptions } from '../../api/world.js'
import { checkEntity, checkKey, refuse } from '../arguments.js'
import type { Entities } from '../entities.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'
import { FULL } from '../tables.js'
import { GONE, isGone, isSceneId, nextOwner, ownerOf, recordOf, writeOwner } from './owners.js'

/** Asks for changes of owner, and tells this node's entities of those that are final. */
export class Ownership implements Rule {
  /** The entity whose new owner is being announced to the store. */
  private announcing: EntityId | undefined

  constructor(
    private readonly ledger: Ledger,
    private readonly entities: Entities,
    private readonly onChange: (id: EntityId) => void,
  ) {}

  declare(key: string, options: SpawnOptions): AnyEntity {
    checkKey('"@" + key', `@${checkKey('key', key)}`)
    const entity = this.entities.declare(key, options)
    this.reconcile(entity.id)
    return entity
  }

  request(entity: AnyEntity, options: OwnershipOptions = {}): Promise<boolean> {
    const { id } = checkEntity('entity', entity)
    const { epoch } = ownerOf(this.ledger.tables, id)
    return this.ask(entity, { op: 'take', id, epoch, lock: Boolean(options.lock) }, options)
  }

  give(entity: AnyEntity, to: NodeId, options: RequestOptions = {}): Promise<boolean> {
    if (!nodeIdSchema.safeParse(to).success) refuse('to', "a node's id", to)
    const { mesh } = this.ledger
    // Until its link opens, the receiver cannot have heard of the entity.
    const isReady = (): boolean => !mesh.hasPeer(to) || [...mesh.openPeers()].includes(to)
    return this.ask(entity, { op: 'give', id: checkEntity('entity', entity).id, to }, options, isReady)
  }

  lock(entity: AnyEntity, locked = true, options: RequestOptions = {}): Promise<boolean> {
    return this.ask(
      entity,
      { op: 'lock', id: checkEntity('entity', entity).id, lock: Boolean(locked) },
      options,
    )
  }

  isLocked(entity: AnyEntity): boolean {
    const record = ownerOf(this.ledger.tables, checkEntity('entity', entity).id)
    return record.locked && !isGone(record)
  }

  /** This node despawned an entity, or was named the owner of one that it does not hold. */
  onGone(id: EntityId, epoch: number): void {
    if (!recordOf(this.ledger.tables, id) && !isSceneId(id)) return
    this.ledger.submit({ operation: { op: 'drop', id, epoch, unseen: this.announcing === id } })
  }

  vet(operation: Operation): string | undefined {
    return operation.op === 'give' && this.ledger.isAbsent(operation.to) ? 'no such node' : undefined
  }

  apply(entry: Entry): Result | undefined {
    const { operation } = entry
    const { tables } = this.ledger
    if (operation.op === 'forget') this.forget(operation.node)
    if (!('id' in operation)) return undefined

    const record = nextOwner(ownerOf(tables, operation.id), entry)
    if (!record) return false
    if (tables.owners.isFull && !tables.owners.get(operation.id)) return FULL
    this.write(operation.id, record)
    return true
  }

  restore({ before, isReset }: Restoration): void {
    const { tables } = this.ledger
    // Only a despawn takes a record out of the table, even if that is too long ago to be listed.
    for (const [id] of isReset ? [] : before.owners) {
      if (!recordOf(tables, id)) this.entities.retire(id)
    }
    const held = [...this.entities.all()].map(({ id }) => id)
    for (const id of new Set([...held, ...tables.owners.list().map(([id]) => id)])) this.reconcile(id)
  }

  private ask(
    entity: AnyEntity,
    operation: Operation,
    options: RequestOptions,
    isReady?: () => boolean,
  ): Promise<boolean> {
    const isHeld = this.entities.get(entity.id) !== undefined
    if (!isHeld) return Promise.resolve(false)
    return this.ledger.request(options, { operation, isReady, read: (result) => result === true })
  }

  private forget(node: NodeId): void {
    for (const [id, { ownerId }] of this.ledger.tables.owners.list()) {
      if (ownerId === node && !isSceneId(id)) this.write(id, GONE)
    }
  }

  private write(id: EntityId, record: OwnerRecord): void {
    writeOwner(this.ledger.tables, id, record)
    this.reconcile(id)
  }

  /** Brings the store in line with the table. */
  private reconcile(id: EntityId): void {
    const record = recordOf(this.ledger.tables, id)
    if (record && isGone(record)) {
      this.entities.retire(id)
      return
    }
    if (!record && isSceneId(id)) this.ledger.submit({ operation: { op: 'take', id, epoch: 0, lock: false } })
    this.announcing = this.entities.get(id) ? undefined : id
    this.entities.ownerChanged(id)
    this.announcing = undefined
    this.onChange(id)
  }
}

// What this node must tell the log of its entities, unasked: that they exist, that they have ended, and their values.
import type { EntityState } from '../../protocol/entity-state.js'
import type { EntityId } from '../api/entity.js'
import { isSceneObject } from '../entities/context.js'
import type { EntityRecord } from '../entities/entity.js'
import { asLastWord } from '../entities/stamps.js'
import { ownState, termsOf } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import { fullError, type WorldContext } from './context.js'
import { FULL, latestWithin } from './tables.js'

/** Entities in one entry. */
const BATCH_SIZE = 256
/** How long a despawner has to put it in the log, before a node that heard of it does. */
const DESPAWNER_FIRST_MS = 5000
/** Characters of JSON that a goodbye has for entities with no row. More could push the world out of it. */
const TAKEABLE_LENGTH = 8 * 1024

export class Rows {
  /** The entities for which this node has asked for a row, and has had no answer. */
  private readonly asked = new Set<EntityId>()
  /** Those of them that have yet to be sent, and can be joined by more. */
  private batch: EntityRecord[] | undefined
  /** Despawns that are not in the log, with the room time at which this node puts them there. */
  private readonly unlogged = new Map<EntityId, { dueMs: number; mark: number }>()

  constructor(private readonly world: WorldContext) {}

  /** Any request that this node makes afterwards finds the row. */
  create(id: EntityId): void {
    const { tables, entities, ledger, mesh, events } = this.world
    const entity = entities.all.get(id)
    if (!entity || tables.rows.get(id) || this.asked.has(id) || mesh.isSpectator) return
    this.asked.add(id)
    if (this.batch && this.batch.length < BATCH_SIZE) return void this.batch.push(entity)
    const batch = [entity]
    this.batch = batch
    const describe = () => {
      if (this.batch === batch) this.batch = undefined
      const wanted = batch.filter((each) => !tables.rows.get(each.id) && entities.all.get(each.id) === each)
      const rows = wanted.map((each) => ({
        id: each.id,
        epoch: each.epoch,
        slot: each.slot,
        ...termsOf(each),
      }))
      return rows.length > 0
        ? { op: 'create' as const, rows, states: wanted.map((each) => this.logged(each)) }
        : PASS
    }
    const branch = tables.head.branch
    ledger.submit(describe, (result) => {
      if (result === FULL) events.emit('error', fullError())
      for (const { id: each } of batch) {
        this.asked.delete(each)
        if (result !== true || tables.rows.get(each) || !entities.all.has(each)) continue
        // A snapshot has brought the answer, and the row has come and gone: with the entity, or with its world.
        if (isSceneObject(each) || branch !== tables.head.branch) this.create(each)
        else entities.lifecycle.end(each, false)
      }
    })
  }

  write(states: EntityState[]): void {
    for (let first = 0; first < states.length; first += BATCH_SIZE)
      this.world.ledger.submit({ op: 'write', states: states.slice(first, first + BATCH_SIZE) })
  }

  onDespawned(id: EntityId, isOwn: boolean, mark: number): void {
    const { tables, ledger, mesh } = this.world
    if (!tables.rows.get(id) && !this.asked.has(id)) return
    const known = this.unlogged.get(id)
    if (!known) this.unlogged.set(id, { dueMs: mesh.roomNow() + DESPAWNER_FIRST_MS, mark })
    if (isOwn && known?.dueMs !== Infinity) this.drop(id)
    ledger.wake()
  }

  /** What was despawned in the last world may be back in this one. */
  forgetDespawns(): void {
    this.unlogged.clear()
  }

  /** For a leaver, whose links resend nothing once it has gone. */
  sayAll(): void {
    const { all, lifecycle } = this.world.entities
    const isLasting = ({ id, persistent }: EntityRecord): boolean =>
      persistent || this.world.tables.rows.get(id) !== undefined
    // One that is passing stays this node's if the release is refused.
    const unsaid = [...all.values()].filter(
      ({ life, isDirty, owned }) => life.is === 'passing' || (owned && (isDirty || owned.coast)),
    )
    const lastWordsOf = (entities: EntityRecord[]): EntityState[] =>
      entities.flatMap((entity) => {
        const state = entity.owned ? ownState(entity) : lifecycle.stateOf(entity.id)
        return state ? asLastWord(state, entity.epoch) : []
      })
    // Any of these may have been seized while this node was out of reach.
    const takeable = unsaid.filter((each) => !isLasting(each) && each.transferable && !each.endsAtMs)
    this.write([
      ...lastWordsOf(unsaid.filter(isLasting)),
      ...latestWithin(lastWordsOf(takeable.slice(-BATCH_SIZE)), TAKEABLE_LENGTH),
    ])
    for (const [id, { dueMs }] of this.unlogged) if (dueMs < Infinity) this.drop(id)
  }

  poll(roomMs: number): number {
    let nextMs = Infinity
    for (const [id, { dueMs }] of this.unlogged) {
      if (roomMs >= dueMs) this.drop(id)
      else nextMs = Math.min(nextMs, dueMs)
    }
    return nextMs
  }

  private drop(id: EntityId): void {
    const { tables, ledger, mesh, entities } = this.world
    const { mark = 0 } = this.unlogged.get(id) ?? {}
    const row = tables.rows.get(id)
    this.unlogged.delete(id)
    if (row ? row.away === 'ended' : !this.asked.has(id)) return
    // A spectator cannot have it logged. If no player does, it must show what the players have.
    if (mesh.isSpectator) {
      entities.lifecycle.overrule(id)
      return
    }
    this.unlogged.set(id, { dueMs: Infinity, mark })
    ledger.submit({ op: 'drop', id, mark: mark || undefined }, () => this.unlogged.delete(id))
  }

  private logged(entity: EntityRecord): EntityState {
    entity.isDirty = false
    return ownState(entity)
  }
}

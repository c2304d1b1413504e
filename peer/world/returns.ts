/**
 * What comes back to this node's player: in answer to `reclaimed`, or later, with a world that this one gives way to.
 * A player that is told that nothing waits for it makes a new avatar, and would have two if the old one then came back.
 * So each kept entity that a player starts with has a *slot*, and two that have the same are made one.
 */
import type { EntityState } from '../../protocol/entity-state.js'
import type { Row } from '../../protocol/world.js'
import type { Entity, EntityId } from '../api/entity.js'
import type { EntityRecord } from '../entities/entity.js'
import { allStamped, mergeStates, PLACE_KEY, withWritten } from '../entities/stamps.js'
import { ownState, putLate } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import { copyPose, createPose } from '../motion/pose.js'
import type { WorldContext } from './context.js'

/** The kept entities that a player starts with are spawned within this time of each other. */
const STARTING_MS = 1000
/** Of each kind. */
const MAX_SLOTS = 256

export class Returns {
  private callers: ((entities: Entity[]) => void)[] = []
  private hasAnswered = false
  private startedAtMs: number | undefined
  /** The kept entities that the program has spawned, or has been given by `reclaimed`, each with its epoch then. */
  private readonly known = new WeakMap<EntityRecord, number>()
  /** By slot: the last entity to have it. */
  private readonly slots = new Map<string, EntityId>()
  /** Those that a world lacked when the whole room was put back to it. Each stands for one of its kind there. */
  private readonly broughtAlong = new Set<EntityId>()
  private arrived: EntityRecord[] = []

  constructor(private readonly world: WorldContext) {}

  reclaimed(): Promise<Entity[]> {
    const { ledger, mesh } = this.world
    if (mesh.isSpectator || mesh.players.playerOf(mesh.id) === mesh.id) return Promise.resolve([])
    return ledger.request({}, PASS, (_, resolve) => this.callers.push(resolve))
  }

  /** One that is spawned later has no slot, unless it is an avatar that respawns. Nobody may take an avatar. */
  onSpawn(id: EntityId): void {
    const { entities, mesh } = this.world
    const entity = entities.all.get(id)
    if (entity?.keepForMs === undefined) return
    this.know(entity)
    if (!this.hasAnswered || entity.outlivesWait) return
    const isStarting = mesh.localNow() - (this.startedAtMs ?? 0) < STARTING_MS
    for (let index = 0; index < MAX_SLOTS; index++) {
      const slot = `${entity.transferable ? 'item' : 'avatar'} ${entity.kind} ${index}`
      const holder = this.slots.get(slot)
      const isFree = holder ? !entity.transferable && entities.isOver(holder) : isStarting
      if (!isFree) continue
      this.slots.set(slot, id)
      entity.slot = slot
      return
    }
  }

  onPutBack(broughtAlong: readonly EntityRecord[]): void {
    this.broughtAlong.clear()
    for (const { id, keepForMs } of broughtAlong) if (keepForMs !== undefined) this.broughtAlong.add(id)
  }

  onTaken(id: EntityId): void {
    const { tables, entities } = this.world
    const entity = entities.all.get(id) as EntityRecord
    const { by = 'return', keepForMs, persistent, slot } = tables.rows.get(id) ?? {}
    entity.slot = slot
    if (!this.known.has(entity)) {
      if (by === 'return' && keepForMs !== undefined && !persistent) this.arrived.push(entity)
    } else if (slot) this.slots.set(slot, id)
  }

  /** Of two with one slot, the one that the program knows goes on, or else the one that was made in place of the other. */
  settle(): void {
    if (this.arrived.length === 0) return
    const { tables, entities } = this.world
    const rankOf = ({ id }: EntityRecord): number => tables.rows.get(id)?.generation ?? 0
    const ownedOf = (id = ''): EntityRecord | undefined => entities.all.get(id)?.owned && entities.all.get(id)
    const unmatched: EntityRecord[] = []
    for (const entity of this.arrived.splice(0).sort((a, b) => rankOf(b) - rankOf(a))) {
      const { id, slot, owned } = entity
      const twin = slot && ownedOf(this.slots.get(slot))
      if (!owned) continue
      if (!twin || twin === entity) {
        if (slot) this.slots.set(slot, id)
        unmatched.push(entity)
      } else if (this.known.has(twin) || rankOf(twin) >= rankOf(entity)) this.merge(entity, twin)
      else this.merge(twin, entity)
    }
    for (const entity of unmatched) {
      const standIn = [...this.broughtAlong]
        .map(ownedOf)
        .find((other) => other?.kind === entity.kind && other.transferable === entity.transferable)
      if (standIn && entity.owned) this.merge(entity, standIn)
    }
  }

  poll(): number {
    this.settle()
    if (this.callers.length > 0) this.answer()
    return Infinity
  }

  private know(entity: EntityRecord): void {
    if (!this.known.has(entity)) this.known.set(entity, entity.epoch)
    if (this.hasAnswered) this.startedAtMs ??= this.world.mesh.localNow()
  }

  /** The successor takes on the old one's values and children. */
  private merge(old: EntityRecord, successor: EntityRecord): void {
    const { entities, ledger } = this.world
    this.takeOn(successor, ownState(old))
    for (const child of [...entities.tree.attached.keys()]) {
      if (child.parentId !== old.id || !child.owned || child === successor) continue
      const seat = copyPose(createPose(), child.localPose)
      child.reparent(successor.id)
      child.owned.teleport(seat, undefined)
    }
    if (old.slot) {
      for (const [slot, id] of this.slots) if (id === successor.id) this.slots.delete(slot)
      this.slots.set(old.slot, successor.id)
    }
    ledger.submit({ op: 'write', states: [ownState(successor)] })
    ledger.submit({ op: 'drop', id: old.id, isReplaced: true })
    entities.lifecycle.end(old.id, false)
  }

  /** It keeps its place, and the keys that the old one lacks, unless the whole room was put back. */
  private takeOn(successor: EntityRecord, old: EntityState): void {
    const isPutBack = this.broughtAlong.delete(successor.id)
    const keys = [
      ...Object.keys(old.fields ?? {}).map((name) => `f${name}`),
      ...Object.keys(old.channels ?? {}).map((name) => `c${name}`),
    ]
    // If the old one had once replaced this very entity, what has been set on this since is the newer.
    const epoch = ((this.world.tables.gone.get(successor.id) && this.known.get(successor)) || Infinity) - 1
    const stamps = withWritten(allStamped(-1), keys, epoch)
    const state = isPutBack ? old : mergeStates({ ...old, stamps }, ownState(successor))
    successor.wrote('f', { ...successor.fields.values, ...state.fields })
    successor.wrote('c', state.channels ?? {})
    if (isPutBack) successor.wrote(PLACE_KEY)
    putLate(successor, { ...state, mark: successor.mark }, isPutBack)
  }

  private answer(): void {
    const { mesh, tables, entities } = this.world
    const player = mesh.players.playerOf(mesh.id)
    const rows = tables.rows.list().filter(([, row]) => row.player === player && row.keepForMs !== undefined)
    const isOnItsWay = ([id, { owner, away, by }]: [EntityId, Row]): boolean =>
      owner === mesh.id
        ? by === 'return' && !entities.all.get(id)?.owned && !entities.isOver(id)
        : away !== 'dormant'
    if (rows.some(isOnItsWay)) return
    const returned = rows
      .flatMap(([id, { by }]) => (by === 'return' && entities.all.get(id)) || [])
      .filter(({ owned }) => owned)
    this.hasAnswered = true
    for (const entity of returned) this.know(entity)
    for (const resolve of this.callers.splice(0)) resolve(returned.map(({ handle }) => handle))
  }
}

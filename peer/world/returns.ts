// What comes back to this node's player: in answer to `reclaimed`, or later, with a world that this one gives way to.
import type { EntityState } from '../../protocol/entity-state.js'
import type { Row } from '../../protocol/world.js'
import type { Entity, EntityId } from '../api/entity.js'
import type { EntityRecord } from '../entities/entity.js'
import { allStamped, mergeStates, PLACE_KEY, withWritten } from '../entities/stamps.js'
import { ownState, putLate } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import { copyPose, createPose } from '../motion/pose.js'
import type { WorldContext } from './context.js'
import type { Rows } from './rows.js'
import { isLoad } from './rules/identity.js'

/** The kept entities that a player starts with are spawned within this time of each other. */
const STARTING_MS = 1000

export class Returns {
  private callers: ((entities: Entity[]) => void)[] = []
  private hasAnswered = false
  /** The kept entities that the program has spawned, or has been given by `reclaimed`. */
  private readonly known = new WeakSet<EntityRecord>()
  /** Those that its player started with, each with its epoch then. They may stand for one in a world that has yet to come. */
  private readonly starters = new Map<EntityId, number>()
  private startedAtMs: number | undefined
  /** Each takes the place of one entity at most, on one branch of the world. */
  private readonly succeededOn = new WeakMap<EntityRecord, number>()
  private unknown: EntityRecord[] = []

  constructor(
    private readonly world: WorldContext,
    private readonly rows: Rows,
  ) {}

  reclaimed(): Promise<Entity[]> {
    const { ledger, mesh } = this.world
    if (mesh.isSpectator || mesh.players.playerOf(mesh.id) === mesh.id) return Promise.resolve([])
    return ledger.request({}, PASS, (_, resolve) => this.callers.push(resolve))
  }

  /** The program has a handle of this entity. */
  onKnown(id: EntityId): void {
    const { entities, mesh } = this.world
    const entity = entities.all.get(id)
    if (entity?.keepForMs === undefined) return
    this.known.add(entity)
    if (!this.hasAnswered) return
    this.startedAtMs ??= mesh.localNow()
    if (mesh.localNow() - this.startedAtMs < STARTING_MS) this.starters.set(id, entity.epoch)
  }

  onBroughtAlong({ id, keepForMs }: EntityRecord): void {
    if (keepForMs !== undefined) this.starters.set(id, Infinity)
  }

  onTaken(id: EntityId): void {
    const { tables, entities } = this.world
    const entity = entities.all.get(id)
    const { by = 'return', keepForMs, persistent } = tables.rows.get(id) ?? {}
    if (entity && by === 'return' && keepForMs !== undefined && !persistent && !this.known.has(entity))
      this.unknown.push(entity)
  }

  /**
   * A player that was told that nothing waited for it has made a new avatar. If the old one then comes back, the program
   * would have two and know of one. So the one that it knows takes on the other's values and children.
   */
  replace(): void {
    const { tables, entities } = this.world
    for (const old of this.unknown.splice(0)) {
      const successor = old.owned && this.successorOf(old)
      if (!successor) continue
      this.succeededOn.set(successor, tables.head.branch)
      this.takeOn(successor, ownState(old))
      for (const child of [...entities.tree.attached.keys()]) {
        if (child.parentId !== old.id || !child.owned || child === successor) continue
        const seat = copyPose(createPose(), child.localPose)
        child.reparent(successor.id)
        child.owned.teleport(seat, undefined)
      }
      this.rows.write([ownState(successor)])
      this.drop(old.id)
    }
  }

  poll(): number {
    this.replace()
    if (this.callers.length > 0) this.answer()
    return Infinity
  }

  /** It keeps its place, and the keys that the old one lacks, unless the host has put the whole room back. */
  private takeOn(successor: EntityRecord, old: EntityState): void {
    const { gone, head } = this.world.tables
    const isPutBack = head.upsets.some(isLoad)
    const keys = [
      ...Object.keys(old.fields ?? {}).map((name) => `f${name}`),
      ...Object.keys(old.channels ?? {}).map((name) => `c${name}`),
    ]
    // If the old one had once replaced this very entity, what has been set on this since is the newer.
    const epoch = ((gone.get(successor.id) && this.starters.get(successor.id)) || Infinity) - 1
    const stamps = withWritten(allStamped(-1), keys, epoch)
    const state = isPutBack ? old : mergeStates({ ...old, stamps }, ownState(successor))
    successor.wrote('f', { ...successor.fields.values, ...state.fields })
    successor.wrote('c', state.channels ?? {})
    if (isPutBack) successor.wrote(PLACE_KEY)
    putLate(successor, { ...state, mark: successor.mark }, isPutBack)
  }

  private drop(id: EntityId): void {
    this.world.ledger.submit({ op: 'drop', id, isReplaced: true })
    this.world.entities.lifecycle.end(id, false)
  }

  private successorOf({ id, kind }: EntityRecord): EntityRecord | undefined {
    const { tables, entities } = this.world
    for (const [starter, epoch] of this.starters) {
      const other = entities.all.get(starter)
      const isFree = other?.owned && this.succeededOn.get(other) !== tables.head.branch
      // One that was reclaimed from this very world is a sibling of the old one, as one pet is of another.
      const row = tables.rows.get(starter)
      const isSibling =
        row?.by === 'return' && epoch < Infinity && !row.standsFor && !tables.gone.get(starter)
      if (isFree && !isSibling && other.kind === kind && starter !== id) return other
    }
    return undefined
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
    // A stand-in's avatar may have come back just ahead of the world's own, and before the program has had either.
    for (const [id, { standsFor = '' }] of rows) {
      const entity = entities.all.get(id)
      if (entity?.owned && !this.known.has(entity) && entities.owned.has(standsFor)) this.drop(id)
    }
    const returned = rows.flatMap(([id, { by }]) => (by === 'return' && entities.owned.get(id)) || [])
    this.hasAnswered = true
    for (const { id } of returned) this.onKnown(id)
    for (const resolve of this.callers.splice(0)) resolve([...returned])
  }
}

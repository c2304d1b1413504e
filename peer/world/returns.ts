// What comes back to this node's player: in answer to `reclaimed`, or later, with a world that this one gives way to.
import type { Row } from '../../protocol/world.js'
import type { Entity, EntityId } from '../api/entity.js'
import { creatorOf } from '../entities/context.js'
import type { EntityRecord } from '../entities/entity.js'
import { ownState, putLate } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import type { WorldContext } from './context.js'
import { isLoad } from './rules/identity.js'

/** The kept entities that a player starts with are spawned within this time of each other. */
const STARTING_MS = 1000

export class Returns {
  private callers: ((entities: Entity[]) => void)[] = []
  /** What `reclaimed` has given the program. Undefined until it has answered. */
  private given: WeakSet<Entity> | undefined
  /** Those, and what the program spawned in place of the ones that it was not given. */
  private readonly starters = new Set<EntityId>()
  /** Each takes the place of one entity at most, on one branch of the world. */
  private readonly succeededOn = new WeakMap<EntityRecord, number>()
  private startedAtMs: number | undefined

  constructor(private readonly world: WorldContext) {}

  reclaimed(): Promise<Entity[]> {
    const { ledger, mesh } = this.world
    if (mesh.isSpectator || mesh.players.playerOf(mesh.id) === mesh.id) return Promise.resolve([])
    return ledger.request({}, PASS, (_, resolve) => this.callers.push(resolve))
  }

  onSpawned(id: EntityId): void {
    const { entities, mesh } = this.world
    const entity = entities.all.get(id)
    if (!this.given || entity?.keepForMs === undefined) return
    this.startedAtMs ??= mesh.localNow()
    if (mesh.localNow() - this.startedAtMs < STARTING_MS) this.starters.add(id)
  }

  /**
   * A player that was told that nothing waited for it has made a new avatar. If the old one then comes back, the program
   * would have two and know of one. So the one that it knows takes on the other's values.
   */
  onTaken(id: EntityId): void {
    const { tables, entities, mesh } = this.world
    const entity = entities.all.get(id)
    if (!entity || tables.rows.get(id)?.by !== 'return' || entity.outlivesWait) return
    if (this.given?.has(entity.handle) || creatorOf(id) === mesh.id) return
    const { branch } = tables.head
    const successor = [...this.starters]
      .map((other) => entities.all.get(other))
      .find((other) => other?.owned && other.kind === entity.kind && this.succeededOn.get(other) !== branch)
    if (!successor) return
    this.succeededOn.set(successor, branch)
    // It stays where it is played, unless the host has put the whole room back.
    putLate(successor, { ...ownState(entity), mark: successor.mark }, tables.head.upsets.some(isLoad))
    entities.despawn(entity)
  }

  poll(): number {
    if (this.callers.length > 0) this.answer()
    return Infinity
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
    const returned = rows.flatMap(([id, { by }]) => (by === 'return' && entities.owned.get(id)) || [])
    this.given ??= new WeakSet()
    for (const entity of returned) {
      this.given.add(entity)
      this.onSpawned(entity.id)
    }
    for (const resolve of this.callers.splice(0)) resolve([...returned])
  }
}

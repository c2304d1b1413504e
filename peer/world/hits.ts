/**
 * Hits and projectiles. The arbiter judges a hit, and it then waits in the world until the target's owner has handled it.
 * That owner's *mark* travels with the fields that its listeners set, so whoever owns the target next knows from the
 * values that it has which hits are in them, and handles exactly the rest.
 */
import { copyJson } from '../../protocol/json.js'
import { RecentMap } from '../../protocol/recent-map.js'
import type { NodeId } from '../../protocol/signaling.js'
import { type HitRecord, idOf, type OperationOf, type Result } from '../../protocol/world.js'
import { checkEntity, checkObject } from '../api/check.js'
import type { EntityId, SpawnOptions } from '../api/entity.js'
import type { AnyEntity, Hit, HitOptions, HitVerdict } from '../api/world.js'
import { Deadlines } from '../deadlines.js'
import { creatorOf } from '../entities/context.js'
import type { EntityRecord } from '../entities/entity.js'
import { ownState } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import { checkLater, checkMs, checkOptions, copyData, copyVector } from './arguments.js'
import { checkNotLeft, type WorldContext } from './context.js'
import type { Judge } from './judge.js'
import { NO_TARGET, SPENT } from './rules/hits.js'

const DEFAULT_LIFE_MS = 5000
/** A node that shows another's hit takes it back if the arbiter has allowed none by then. */
const WITNESS_MS = 1500
/** A page listens for hits only once `reclaimed` has given it its entities. Theirs wait this long for a listener. */
const LISTENER_WAIT_MS = 5000
const LISTENER_POLL_MS = 50
/** A hit is refused once its target's owner is missed, which takes longer than this. */
const FRESH_MS = 2500
/** More than wait at once, and have verdicts on record. */
const MAX_REMEMBERED = 32_768

type Resolve = (verdict: HitVerdict) => void

function verdictOf(result: Result): HitVerdict {
  return result === true ? { confirmed: true } : { confirmed: false, reason: String(result) }
}

function hitOf({ targetId, projectileId, point, atMs, data, from, player }: Omit<HitRecord, 'number'>): Hit {
  return {
    from,
    playerId: player ?? from,
    targetId,
    projectileId,
    point: { ...point },
    atMs,
    data: copyJson(data),
  }
}

export class Hits {
  /** This node's projectiles that await the arbiter. */
  private readonly claimed = new Set<EntityId>()
  /** This node's hits that await the target's owner, and others' projectiles that it saw hit. */
  private readonly awaited = new Map<string, Resolve>()
  private readonly witnessed = new Map<EntityId, { targetId: EntityId; untilMs: number; resolve: Resolve }>()
  /** The hits that listeners have been told of, and those that this node has answered for as the owner. */
  private readonly told = new RecentMap<string, true>(MAX_REMEMBERED)
  private readonly answered = new Set<string>()
  /** The targets of `hit` events that are still in the queue. */
  private readonly justTold = new Set<EntityId>()
  /** This node's projectiles, by the local time at which they end. */
  private readonly flying = new Deadlines<EntityId>()
  /** The entities that have come back to this player before it had a listener, and until when their hits wait. */
  private readonly unheard = new Map<EntityId, number>()
  /** The last hit that was still waiting when this node last caught up with the log. Undefined while it does that. */
  private checkedThrough: number | undefined = 0

  constructor(
    private readonly world: WorldContext,
    private readonly judge: Judge,
  ) {}

  fire(options: SpawnOptions & { lifeMs?: number }): AnyEntity {
    const { entities, mesh } = this.world
    checkNotLeft(this.world, 'fire')
    checkObject('the options', options as unknown)
    const { lifeMs = DEFAULT_LIFE_MS, ...spawnOptions } = options
    checkMs('lifeMs', lifeMs)
    const projectile = entities.spawn({ ...spawnOptions, coast: true })
    const record = entities.all.get(projectile.id) as EntityRecord
    record.endsAtMs = mesh.localNow() + lifeMs
    this.onTaken(projectile.id)
    return projectile
  }

  hit(target: AnyEntity, options: HitOptions = {}): Promise<HitVerdict> {
    checkEntity('target', target)
    checkOptions(options, { projectile: checkEntity, point: checkLater, data: checkLater })
    const { mesh, ledger, tables } = this.world
    const targetId = target.id
    const { projectile } = options
    const point = copyVector('point', options.point ?? (projectile ?? target).position)
    const data = copyData(options.data)
    if (projectile && this.isSpent(projectile)) return Promise.resolve(verdictOf(SPENT))
    if (projectile && !projectile.isMine) return this.witness(projectile.id, targetId, options)

    const projectileId = projectile?.id
    const drawDelayMs = Math.round(this.delayOf(target)) || undefined
    const atMs = Math.round(mesh.roomNow() - (drawDelayMs ?? 0))
    if (projectileId && !options.signal?.aborted) this.claimed.add(projectileId)
    return ledger.request(
      options,
      { op: 'hit', targetId, projectileId, point, atMs, drawDelayMs, data },
      (result, resolve, _reject, serial) => {
        const id = idOf({ from: mesh.id, serial })
        if (result !== true) resolve(verdictOf(result))
        else if (this.told.has(id)) resolve(verdictOf(true))
        else if (tables.hits.get(id)) this.awaited.set(id, resolve)
        else resolve(verdictOf(tables.verdicts.get(id)?.verdict ?? NO_TARGET))
      },
      (result) => {
        if (projectileId) this.claimed.delete(projectileId)
        if (result === true) projectile?.despawn()
      },
    )
  }

  isSpent(projectile: AnyEntity): boolean {
    checkEntity('projectile', projectile)
    const { id } = projectile
    return this.claimed.has(id) || this.witnessed.has(id) || this.world.tables.spent.get(id) !== undefined
  }

  vet(operation: OperationOf<'hit'>, from: NodeId): string | undefined {
    const { mesh } = this.world
    const hit = hitOf({ ...operation, from, player: mesh.players.playerOf(from) })
    return this.judge.judge(hit, mesh.roomNow(), operation.drawDelayMs ?? 0)
  }

  /** To be called when a hit has come, or got its verdict. With `isNews` false it was over before this node joined. */
  show(id: string, isNews: boolean): void {
    const { tables, entities } = this.world
    const waiting = tables.hits.get(id)
    if (waiting) {
      const target = entities.all.get(waiting.targetId)
      if (target && !target.owned && waiting.number <= target.mark) this.tell(id, waiting)
      else this.handleSoon(waiting.targetId)
      return
    }
    const settled = tables.verdicts.get(id)
    this.answered.delete(id)
    if (settled?.verdict === true && isNews) this.tell(id, settled)
    else if (settled?.verdict === true) this.told.set(id, true)
    else this.resolve(id, settled, settled?.verdict ?? NO_TARGET)
  }

  tellHits(targetId: EntityId, mark: number): boolean {
    for (const [id, hit] of this.waitingOn(targetId)) if (hit.number <= mark) this.tell(id, hit)
    return this.justTold.has(targetId)
  }

  onTaken(id: EntityId): void {
    const { tables, events, mesh } = this.world
    if (tables.rows.get(id)?.by === 'return' && !events.has('hit'))
      this.unheard.set(id, mesh.localNow() + LISTENER_WAIT_MS)
    this.flying.set(id, this.world.entities.all.get(id)?.endsAtMs ?? Infinity)
    this.handleSoon(id)
    this.world.ledger.wake()
  }

  onRemoved(id: EntityId): void {
    this.flying.set(id, Infinity)
    this.handleSoon(id)
  }

  poll(roomMs: number): number {
    const { mesh, tables, entities } = this.world
    const localMs = mesh.localNow()
    for (const id of this.flying.takeDue(localMs)) {
      // The arbiter needs the projectile to judge its hit.
      if (this.claimed.has(id)) this.flying.set(id, localMs + 100)
      else entities.get(id)?.despawn()
    }
    let nextMs = this.flying.nextMs
    for (const [id, untilMs] of this.unheard) {
      if (localMs < untilMs && !this.world.events.has('hit'))
        nextMs = Math.min(nextMs, localMs + LISTENER_POLL_MS)
      else if (this.unheard.delete(id)) this.handleSoon(id)
    }
    for (const [id, { untilMs, resolve }] of this.witnessed) {
      if (localMs < untilMs) nextMs = Math.min(nextMs, untilMs)
      else if (!tables.hits.list().some(([, { projectileId }]) => projectileId === id)) {
        this.witnessed.delete(id)
        resolve(verdictOf('the arbiter did not confirm it'))
      }
    }
    return roomMs + nextMs - localMs
  }

  /** How long ago the moment is that it is drawn at. A child is drawn wherever its root is. */
  private delayOf({ id, delayMs }: AnyEntity): number {
    const root = this.world.entities.all.get(id)?.root()
    if (!root) return delayMs
    if (root.attachment?.parent) return 0
    if (root.life.is === 'parked') return 0
    return root.handle.delayMs + (root.frozen ? Math.max(0, this.world.mesh.roomNow() - root.frozenAtMs) : 0)
  }

  private waitingOn(targetId: EntityId): [string, HitRecord][] {
    const { hits } = this.world.tables
    return hits.size === 0 ? [] : hits.list().filter(([, hit]) => hit.targetId === targetId)
  }

  /** In turn with the events, since each hit must find the target as the listeners of the one before left it. */
  private handleSoon(targetId: EntityId): void {
    const { events, mesh, tables } = this.world
    if ((tables.rows.get(targetId)?.owner ?? creatorOf(targetId)) !== mesh.id || this.unheard.has(targetId))
      return
    for (const [id, hit] of this.waitingOn(targetId))
      if (!this.answered.has(id)) events.later('a hit', () => this.handle(id, hit))
  }

  private handle(id: string, hit: HitRecord): void {
    const { entities, tables, ledger, events, mesh } = this.world
    const { targetId, number: mark } = hit
    if (this.answered.has(id) || !tables.hits.get(id) || mesh.hasLeft) return
    const target = entities.all.get(targetId)
    const owned = target?.owned
    if (!owned) {
      // With a row, its `drop` or its next owner sees to the hit.
      if (target || tables.rows.get(targetId)) return
      this.answered.add(id)
      ledger.submit({ op: 'drop', id: targetId })
      return
    }
    if (!this.isStillOpen(hit)) return
    this.answered.add(id)
    // First, since a listener may despawn the target or leave. Its values are read once the listeners have run.
    ledger.submit(() => {
      const states = target.owned && target.persistent ? [ownState(target)] : undefined
      return { op: 'handled', id: targetId, mark, states }
    })
    if (mark <= target.mark) return
    target.mark = mark
    owned.offerMark()
    this.told.set(id, true)
    this.resolve(id, hit, true)
    events.emitNow('hit', { ...hitOf(hit), target: target.handle })
    if (target.owned) owned.publishFields(Infinity)
  }

  /** A node that wakes reads old entries, and a later one may have refused the hit. So it catches up first. */
  private isStillOpen({ number }: HitRecord): boolean {
    const { mesh, ledger, tables } = this.world
    if (this.checkedThrough === undefined) return false
    if (number <= this.checkedThrough || (!mesh.mayBeBehind && mesh.roomNow() - number < FRESH_MS))
      return true
    this.checkedThrough = undefined
    ledger.submit(PASS, () => {
      this.checkedThrough = tables.head.lastHit
      for (const id of new Set(tables.hits.list().map(([, { targetId }]) => targetId))) this.handleSoon(id)
    })
    return false
  }

  private tell(id: string, hit: HitRecord): void {
    const { entities, events } = this.world
    if (this.told.has(id)) return
    this.told.set(id, true)
    this.resolve(id, hit, true)
    const target = entities.all.get(hit.targetId)
    // This node was out of reach while another owned the target and handled the hit. It must not do that again.
    if (target?.owned) return
    events.emit('hit', { ...hitOf(hit), target: target?.handle })
    this.justTold.add(hit.targetId)
    events.later('a hit', () => this.justTold.delete(hit.targetId))
  }

  private resolve(id: string, hit: HitRecord | undefined, result: Result): void {
    this.awaited.get(id)?.(verdictOf(result))
    this.awaited.delete(id)
    const witness = hit?.projectileId === undefined ? undefined : this.witnessed.get(hit.projectileId)
    if (!witness || !hit?.projectileId) return
    this.witnessed.delete(hit.projectileId)
    witness.resolve(
      verdictOf(witness.targetId === hit.targetId ? result : 'the projectile hit something else'),
    )
  }

  private witness(id: EntityId, targetId: EntityId, options: HitOptions): Promise<HitVerdict> {
    const { mesh, ledger } = this.world
    return ledger.promises.create(options, (resolve) => {
      this.witnessed.set(id, { targetId, untilMs: mesh.localNow() + WITNESS_MS, resolve })
      ledger.wake()
      return () => this.witnessed.delete(id)
    })
  }
}

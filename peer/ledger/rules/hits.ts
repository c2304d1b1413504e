import { copyJson } from '../../../protocol/json.js'
import type { Entry } from '../../../protocol/ledger.js'
import type { Operation, OperationOf, Result } from '../../../protocol/ledger-operations.js'
import type { PlayerId } from '../../../protocol/players.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { checkEntity, checkObject } from '../../api/check.js'
import type { EntityId, SpawnOptions } from '../../api/entity.js'
import type { EntityOf, Kinds } from '../../api/kinds.js'
import type { AnyEntity, Hit, HitOptions, HitVerdict } from '../../api/world.js'
import { checkLater, checkMs, checkOptions, copyData, copyVector } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { EntityAccess, Rule } from '../rule.js'
import type { Judge } from './judge.js'

const DEFAULT_LIFE_MS = 5000
/** A node that shows another's hit takes it back if no verdict has come by then. */
const WITNESS_MS = 1500
const SPENT = 'the projectile has already hit'

interface Witness {
  targetId: EntityId
  untilMs: number
  resolve: (verdict: HitVerdict) => void
}

function verdictOf(result: Result): HitVerdict {
  return result === true ? { confirmed: true } : { confirmed: false, reason: String(result) }
}

/** A child is drawn wherever its root is, so the root's delay says which moment the shooter saw. */
function delayOf({ parent, delayMs }: AnyEntity): number {
  if (!parent) return delayMs
  return 'id' in parent ? delayOf(parent) : 0
}

function hitOf(
  { targetId, projectileId, point, atMs, data }: OperationOf<'hit'>,
  from: NodeId,
  playerId: PlayerId,
): Hit {
  return { from, playerId, targetId, projectileId, point: { ...point }, atMs, data: copyJson(data) }
}

/** Hits and projectiles: shown where they are seen, and decided by the arbiter. */
export class Hits implements Rule {
  /** This node's projectiles that await a verdict. */
  private readonly claimed = new Set<EntityId>()
  /** Others' projectiles that this node saw hit. */
  private readonly witnessed = new Map<EntityId, Witness>()
  /** This node's projectiles, with the local time at which they end. */
  private readonly flying = new Map<EntityId, number>()

  constructor(
    private readonly ledger: Ledger,
    private readonly entities: EntityAccess,
    private readonly judge: Judge,
  ) {}

  fire(options: SpawnOptions & { lifeMs?: number }): AnyEntity {
    this.ledger.checkNotLeft('fire')
    checkObject('the options', options as unknown)
    const { lifeMs = DEFAULT_LIFE_MS, ...spawnOptions } = options
    checkMs('lifeMs', lifeMs)
    const projectile = this.entities.spawn({ ...spawnOptions, coast: true })
    this.flying.set(projectile.id, this.ledger.mesh.localNow() + lifeMs)
    this.ledger.wake()
    return projectile
  }

  hit(target: AnyEntity, options: HitOptions = {}): Promise<HitVerdict> {
    checkEntity('target', target)
    checkOptions(options, { projectile: checkEntity, point: checkLater, data: checkLater })
    const targetId = target.id
    const delayMs = delayOf(target)
    const { projectile } = options
    const point = copyVector('point', options.point ?? (projectile ?? target).position)
    const data = copyData(options.data)
    if (projectile && this.isSpent(projectile)) return Promise.resolve(verdictOf(SPENT))
    if (projectile && !projectile.isMine) return this.witness(projectile.id, targetId, options)

    const projectileId = projectile?.id
    const drawDelayMs = Math.round(delayMs) || undefined
    const atMs = Math.round(this.ledger.mesh.roomNow() - (drawDelayMs ?? 0))
    return this.ledger.request(options, {
      operation: { op: 'hit', targetId, projectileId, point, atMs, drawDelayMs, data },
      begin: () => projectileId && this.claimed.add(projectileId),
      settle: (result) => {
        if (projectileId) this.claimed.delete(projectileId)
        if (result === true) projectile?.despawn()
      },
      read: verdictOf,
    })
  }

  isSpent(projectile: AnyEntity): boolean {
    checkEntity('projectile', projectile)
    const { id } = projectile
    return this.claimed.has(id) || this.witnessed.has(id) || this.ledger.tables.spent.get(id) !== undefined
  }

  forget(id: EntityId): void {
    this.flying.delete(id)
  }

  vet(operation: Operation, from: NodeId): string | undefined {
    if (operation.op !== 'hit') return undefined
    return this.judge.judge(
      hitOf(operation, from, this.ledger.mesh.players.playerOf(from)),
      this.ledger.mesh.roomNow(),
      operation.drawDelayMs ?? 0,
    )
  }

  apply({ operation, from, player = from }: Entry): Result | undefined {
    if (operation.op !== 'hit') return undefined
    const { projectileId, targetId } = operation
    if (projectileId !== undefined) {
      const { spent } = this.ledger.tables
      if (spent.get(projectileId) !== undefined) return SPENT
      spent.set(projectileId, targetId)
    }
    const target = this.entities.get(targetId) as EntityOf<Kinds> | undefined
    this.ledger.emit('hit', { ...hitOf(operation, from, player), target })
    return true
  }

  poll(roomMs: number): number {
    const localMs = this.ledger.mesh.localNow()
    let nextMs = Infinity
    for (const [id, { targetId, untilMs, resolve }] of this.witnessed) {
      const struckId = this.ledger.tables.spent.get(id)
      if (struckId === undefined && localMs < untilMs) {
        nextMs = Math.min(nextMs, untilMs)
        continue
      }
      this.witnessed.delete(id)
      const reason =
        struckId === undefined ? 'the arbiter did not confirm it' : 'the projectile hit something else'
      resolve(verdictOf(struckId === targetId || reason))
    }
    for (const [id, endMs] of this.flying) {
      if (localMs < endMs) nextMs = Math.min(nextMs, endMs)
      // The arbiter needs the projectile to judge its hit.
      else if (!this.claimed.has(id)) {
        this.flying.delete(id)
        this.entities.get(id)?.despawn()
      }
    }
    return roomMs + nextMs - localMs
  }

  private witness(id: EntityId, targetId: EntityId, options: HitOptions): Promise<HitVerdict> {
    const { mesh, promises } = this.ledger
    return promises.create(options, (resolve) => {
      this.witnessed.set(id, { targetId, untilMs: mesh.localNow() + WITNESS_MS, resolve })
      this.ledger.wake()
      return () => this.witnessed.delete(id)
    })
  }
}

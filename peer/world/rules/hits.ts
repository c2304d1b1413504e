// A hit that the arbiter has allowed waits in the world until the target's owner, whoever that is by then, has handled it.
import { type Act, type HitRecord, idOf, type OperationOf, type Result } from '../../../protocol/world.js'
import { creatorOf } from '../../entities/context.js'
import { FULL, type Tables } from '../tables.js'

export const SPENT = 'the projectile has already hit'
export const NO_TARGET = 'the target does not exist'
const REMEMBERED = 1024

export function hit(tables: Tables, act: Act, { op: _, ...claimed }: OperationOf<'hit'>): Result {
  const { targetId, projectileId } = claimed
  const row = tables.rows.get(targetId)
  const creator = creatorOf(targetId)
  if (row ? row.away === 'dormant' || row.away === 'ended' : !creator) return NO_TARGET
  if (projectileId !== undefined && tables.spent.get(projectileId)) return SPENT
  if (tables.hits.isFull) return FULL
  if (projectileId !== undefined) tables.spent.set(projectileId, true)
  tables.spent.trim(REMEMBERED)
  if (!row) tables.present.set(creator, true)
  // Numbered by time, so that a mark from another branch of the world does not cover it.
  const number = Math.max(tables.head.lastHit + 1, Math.floor(act.atMs))
  tables.head = { ...tables.head, lastHit: number }
  tables.hits.set(idOf(act), { ...claimed, from: act.from, player: act.player, number })
  return true
}

/** Gives a verdict to each waiting hit for which `verdictOf` has one. */
export function settleHits(
  { hits, verdicts }: Tables,
  verdictOf: (hit: HitRecord) => Result | undefined,
): void {
  for (const [id, waiting] of hits.list()) {
    const verdict = verdictOf(waiting)
    if (verdict === undefined) continue
    hits.delete(id)
    verdicts.set(id, { ...waiting, verdict })
  }
  verdicts.trim(REMEMBERED)
}

import { type Act, idOf, type OperationOf, type Result } from '../../../protocol/world.js'
import { FULL, type Tables } from '../tables.js'

/** An event stays in the table this long after its time, for a member that was asleep. */
const KEEP_MS = 10 * 60_000

export function schedule(tables: Tables, act: Act, { op: _, ...event }: OperationOf<'schedule'>): Result {
  const { from, player, atMs: orderedAtMs } = act
  const { schedule: table } = tables
  const number = tables.head.events + 1
  // Once in about as many events as the table holds, so that a sweep costs each of them the same.
  const isSweepDue = number % 2 ** Math.ceil(Math.log2(table.size + 1)) === 0
  if (table.isFull || isSweepDue) {
    const beforeMs = orderedAtMs - (table.isFull ? 0 : KEEP_MS)
    for (const [id, { atMs }] of table.list()) if (atMs < beforeMs) table.delete(id)
  }
  if (table.isFull) return FULL
  tables.head = { ...tables.head, events: number }
  table.set(idOf(act), { ...event, from, player, orderedAtMs, number })
  return true
}

/** A node that joins later than this does not fire it. */
export function lastMomentOf({ atMs, orderedAtMs }: { atMs: number; orderedAtMs: number }): number {
  return Math.max(atMs, orderedAtMs)
}

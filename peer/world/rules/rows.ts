/**
 * A lasting entity has a row, which says that it exists, who owns it, and what its owner's departure does to it.
 * Rows depend on the final log alone. With no row it is dead, or is its creator's for as long as that announces it.
 */
import type { Someone } from '../../../protocol/acts.js'
import type { EntityState } from '../../../protocol/entity-state.js'
import type { Act, OperationOf, Result, Row } from '../../../protocol/world.js'
import { creatorOf, isSceneObject } from '../../entities/context.js'
import { asLastWord, latestEpoch, mergeStates } from '../../entities/stamps.js'
import { FULL, type Tables } from '../tables.js'
import { NO_TARGET, settleHits } from './hits.js'

export const MAX_ROWS = 100_000
/** How many nodes that went with no goodbye can still wake to their dormant entities. */
const MAX_ABSENT = 64
const MAX_GONE = 256

export function create(
  tables: Tables,
  { from, player, atMs }: Act,
  { rows, states }: OperationOf<'create'>,
): Result {
  const created = new Set<string>()
  let result: Result = true
  for (const { id, epoch, ...terms } of rows) {
    if (tables.rows.get(id) || tables.gone.get(id)) continue
    if (tables.rows.size >= MAX_ROWS) result = FULL
    else {
      created.add(id)
      setRow(tables, id, {
        ...terms,
        owner: from,
        player,
        generation: terms.slot === undefined ? undefined : nextGeneration(tables, player, terms.slot),
        epoch: isSceneObject(id) ? after(epoch, atMs) : epoch,
      })
    }
  }
  // Only the first to declare a scene object says where it is. What a creator has set counts even after a seizure.
  write(
    tables,
    atMs,
    states?.filter(({ id }) => created.has(id) || !isSceneObject(id)),
  )
  return result
}

function nextGeneration({ rows }: Tables, player: string | undefined, slot: string): number | undefined {
  const twins = rows.list().filter(([, row]) => row.slot === slot && row.player === player)
  return Math.max(0, ...twins.map(([, { generation = 0 }]) => generation + 1)) || undefined
}

export function release(tables: Tables, { from, atMs }: Act, operation: OperationOf<'release'>): boolean {
  const { id, epoch, to, lock, isAsked } = operation
  const row = tables.rows.get(id)
  if (row?.owner !== from || row.epoch !== epoch || row.away === 'ended' || (isAsked && row.lock))
    return false
  setRow(tables, id, { ...passed(row, to, 'release', atMs), lock })
  return true
}

/** What its owner had set counts whatever came of a release. It is its last word, unless that owner is to go on. */
export function writeReleased(
  tables: Tables,
  { from, atMs }: Act,
  { id, epoch, states }: OperationOf<'release'>,
): void {
  const row = tables.rows.get(id)
  const goesOn = row?.owner === from && row.epoch === epoch
  write(tables, atMs, goesOn ? states : states?.map((state) => asLastWord(state, epoch)))
}

export function seize(tables: Tables, { from, player, atMs }: Act, operation: OperationOf<'seize'>): Result {
  const { id, epoch, lock, terms, states } = operation
  const owner = creatorOf(id)
  const row: Row | undefined =
    tables.rows.get(id) ??
    (terms && owner && !tables.gone.get(id) ? { ...terms, owner, epoch: 0 } : undefined)
  // The compare-and-swap: of the requests that saw one epoch, only the first finds it.
  if (row?.epoch !== epoch || row.lock || row.untransferable || row.away) return false
  if (tables.rows.size >= MAX_ROWS && !tables.rows.get(id)) return FULL
  setRow(tables, id, { ...passed(row, { node: from, player }, 'seizure', atMs), lock })
  write(tables, atMs, states)
  return true
}

export function lock({ rows }: Tables, { from }: Act, { id, lock }: OperationOf<'lock'>): boolean {
  const row = rows.get(id)
  if (row?.owner !== from || row.away === 'ended') return false
  rows.set(id, { ...row, lock })
  return true
}

export function write({ rows, values }: Tables, atMs: number, states: readonly EntityState[] = []): true {
  for (const state of states) {
    const row = rows.get(state.id)
    if (!row || row.away === 'ended') continue
    values.set(state.id, mergeStates(values.get(state.id), state))
    // It is from an owner on a branch that gave way. What the present owner sets next must outrank it.
    const epoch = latestEpoch(state)
    if (epoch > row.epoch) rows.set(state.id, { ...row, epoch: after(Math.ceil(epoch), atMs) })
  }
  return true
}

export function left(tables: Tables, { atMs }: Act, { node, heir, saidGoodbye }: OperationOf<'left'>): true {
  const { rows, present, absent } = tables
  for (const [id, row] of rows.list()) {
    if (row.owner !== node || (row.away && row.away !== 'orphaned')) continue
    const { keepForMs } = row
    if (keepForMs === undefined) outlive(tables, id, row, heir, atMs, !saidGoodbye)
    else rows.set(id, { ...row, away: 'parked', untilMs: atMs + keepForMs })
  }
  present.delete(node)
  if (!saidGoodbye) absent.set(node, true)
  for (const [forgotten] of absent.trim(MAX_ABSENT))
    for (const [id, { owner, away }] of rows.list())
      if (owner === forgotten && away === 'dormant') end(tables, id)
  refuseHitsOnTheGone(tables, node)
  return true
}

/** The node itself goes on in its epoch, since it may never have stopped. */
export function back(tables: Tables, { atMs }: Act, { who }: OperationOf<'back'>): true {
  for (const [id, row] of tables.rows.list()) {
    if (!row.away || row.away === 'ended') continue
    if (row.owner === who.node) setRow(tables, id, { ...row, away: undefined, untilMs: undefined })
    else if (row.away === 'parked' && who.player && row.player === who.player)
      setRow(tables, id, { ...passed(row, who, 'return', atMs), slot: row.slot, generation: row.generation })
  }
  tables.absent.delete(who.node)
  return true
}

export function endWaits(tables: Tables, { atMs }: Act, { ids, heir }: OperationOf<'expire'>): void {
  for (const id of ids) {
    const row = tables.rows.get(id)
    if (row?.away === 'parked') outlive(tables, id, row, heir, atMs, tables.absent.get(row.owner) ?? false)
  }
  refuseHitsOnTheGone(tables, undefined)
}

/** For an entity that has no player to wait for. */
function outlive(
  tables: Tables,
  id: string,
  row: Row,
  heir: Someone | undefined,
  atMs: number,
  mayWake: boolean,
): void {
  const unkept = { ...row, keepForMs: undefined, untilMs: undefined }
  if (row.persistent && heir) setRow(tables, id, passed(unkept, heir, 'adoption', atMs))
  else if (row.persistent) tables.rows.set(id, { ...unkept, away: 'orphaned' })
  else if (mayWake) tables.rows.set(id, { ...row, away: 'dormant', untilMs: undefined })
  else end(tables, id)
}

function refuseHitsOnTheGone(tables: Tables, leaver: string | undefined): void {
  settleHits(tables, ({ targetId }) => {
    const row = tables.rows.get(targetId)
    const creator = creatorOf(targetId)
    const isGone = row ? row.away === 'dormant' : creator === leaver || !tables.present.get(creator)
    return isGone ? NO_TARGET : undefined
  })
}

/** A scene object's row stays, or the next node to declare it would bring it back. */
export function end(tables: Tables, id: string, mark = 0): true {
  const { rows, values, gone } = tables
  settleHits(tables, ({ targetId, number }) => (targetId === id ? number <= mark || NO_TARGET : undefined))
  const row = rows.get(id)
  values.delete(id)
  if (row && isSceneObject(id)) rows.set(id, { owner: row.owner, epoch: row.epoch, away: 'ended' })
  else rows.delete(id)
  if (row?.by && !isSceneObject(id)) gone.set(id, true)
  gone.trim(MAX_GONE)
  return true
}

function passed(row: Row, { node, player }: Someone, by: Row['by'], atMs: number): Row {
  const { persistent, keepForMs, untransferable } = row
  return { owner: node, player, epoch: after(row.epoch, atMs), by, persistent, keepForMs, untransferable }
}

export function setRow({ rows, present }: Tables, id: string, row: Row): void {
  rows.set(id, row)
  if (!present.get(row.owner)) present.set(row.owner, true)
}

export function after(epoch: number, atMs: number): number {
  return Math.max(epoch + 1, Math.floor(atMs))
}

// The one way in which a world changes. It depends on the tables and the act alone, so every node comes to the same.
import { type Act, idOf, type Operation, type Result, type TableRows } from '../../../protocol/world.js'
import { FULL, type Table, type Tables } from '../tables.js'
import { nextClaim } from './claims.js'
import { hit, settleHits } from './hits.js'
import { found, load, lost } from './identity.js'
import { nextObject } from './objects.js'
import { hasRun, noteResult } from './receipts.js'
import { back, create, end, endWaits, left, lock, release, seize, write, writeReleased } from './rows.js'
import { schedule } from './schedule.js'
import { check, doubt, share, transact } from './states.js'

/** And 4 MiB, like any table. */
const MAX_JOURNAL_ACTS = 16_384
/** These say nothing that would still be true on another branch. */
const NOT_REPLAYED: readonly Operation['op'][] = [
  'share',
  'check',
  'doubt',
  'write',
  'hit',
  'handled',
  'load',
]

type Replayable = TableRows['journal'][number][1]['operation']

/** Undefined if the act has run already. */
export function run(tables: Tables, act: Act, refusal?: Result): Result | undefined {
  if (act.serial === 0) return refusal ?? applyRule(tables, act)
  if (hasRun(tables, { from: act.from, serial: act.serial })) return undefined
  const result = refusal ?? applyRule(tables, act)
  if (act.operation.op === 'release') writeReleased(tables, act, act.operation)
  noteResult(tables, act, result)
  const { from, player, serial, askedMs, atMs, tick } = act
  const operation = forJournal(act.operation, result)
  tables.journal.set(idOf(act), { from, player, serial, askedMs, atMs, tick, operation })
  tables.journal.trim(MAX_JOURNAL_ACTS)
  return result
}

/** What was refused must not win when it is replayed. Entities' values come with a copy, and need no replay. */
function forJournal(operation: Operation, result: Result): Replayable {
  if (result !== true || NOT_REPLAYED.includes(operation.op)) return { op: 'pass' }
  return ('states' in operation ? { ...operation, states: undefined } : operation) as Replayable
}

function applyRule(tables: Tables, act: Act): Result {
  const { operation } = act
  switch (operation.op) {
    case 'pass':
      return true
    case 'claim': {
      const result = change(tables.claims, operation.key, act, nextClaim)
      if (result === true && operation.lapses) tables.present.set(act.from, true)
      return result === true ? transact(tables, act) : result
    }
    case 'free':
      return change(tables.claims, operation.key, act, nextClaim)
    case 'schedule':
      return schedule(tables, act, operation)
    case 'transact':
      return transact(tables, act)
    case 'share':
      return share(tables, operation)
    case 'check':
      return check(tables, operation)
    case 'doubt':
      return doubt(tables, operation)
    case 'add':
    case 'remove':
    case 'place':
    case 'update':
    case 'patch':
    case 'animate':
      return change(tables.objects, operation.key, act, nextObject)
    case 'create':
      return create(tables, act, operation)
    case 'release':
      return release(tables, act, operation)
    case 'seize':
      return seize(tables, act, operation)
    case 'lock':
      return lock(tables, act, operation)
    case 'write':
      return write(tables, act.atMs, operation.states)
    case 'drop':
      return end(tables, operation.id, operation.mark)
    case 'hit':
      return hit(tables, act, operation)
    case 'handled':
      settleHits(
        tables,
        ({ targetId, number }) => (targetId === operation.id && number <= operation.mark) || undefined,
      )
      return write(tables, act.atMs, operation.states)
    case 'found':
      return found(tables, act, operation)
    case 'left':
      for (const [key, { from, lapses }] of tables.claims.list())
        if (lapses && from === operation.node) tables.claims.delete(key)
      return left(tables, act, operation)
    case 'back':
      return back(tables, act, operation)
    case 'expire':
      for (const key of operation.keys)
        if ((tables.claims.get(key)?.untilMs ?? Infinity) <= act.atMs) tables.claims.delete(key)
      endWaits(tables, act, operation)
      return true
    case 'lost':
      return lost(tables, operation)
    case 'load':
      return load(tables, act, operation)
  }
}

function change<Value>(
  table: Table<Value>,
  key: string,
  act: Act,
  next: (old: Value | undefined, act: Act) => Value | undefined | false,
): Result {
  const old = table.get(key)
  const value = next(old, act)
  if (value === false) return false
  const lengthOf = (each: Value | undefined): number => JSON.stringify(each)?.length ?? 0
  if (table.isFull && lengthOf(value) > lengthOf(old)) return FULL
  if (value === undefined) table.delete(key)
  else table.set(key, value)
  return true
}

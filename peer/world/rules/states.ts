// A shared state is a checkpoint and the transactions since. The rules know no reducer, so every member can hold it.
import type { Act, OperationOf, Result, TransactionRecord } from '../../../protocol/world.js'
import { FULL, type Tables } from '../tables.js'

export const MAX_STATES = 256
const MAX_BACKLOG = 16_384

/** The transaction that an act runs, if it takes effect. */
export function transactionOf({ operation, from, player, tick }: Act): TransactionRecord | undefined {
  const asked =
    operation.op === 'transact' ? operation : operation.op === 'claim' ? operation.transact : undefined
  return asked && { type: asked.type, data: asked.data, from, player, tick }
}

export function transact(tables: Tables, act: Act): true {
  const transaction = transactionOf(act)
  if (!transaction) return true
  const number = tables.head.transactions + 1
  tables.head = { ...tables.head, transactions: number }
  if (tables.states.size > 0) tables.backlog.set(String(number), transaction)
  // It fills up only while some state has no node with its reducer. That one then skips the oldest transactions.
  tables.backlog.trim(MAX_BACKLOG)
  return true
}

export function share({ states, head }: Tables, { name, text }: OperationOf<'share'>): Result {
  if (states.get(name)) return false
  if (states.size >= MAX_STATES) return FULL
  states.set(name, { text, ran: head.transactions })
  return true
}

export function check(tables: Tables, { name, branch, ran, checksum, text }: OperationOf<'check'>): boolean {
  const { states, head } = tables
  const old = states.get(name)
  if (!old || branch !== head.branch || ran > head.transactions) return false
  // Of two nodes that check at once, the first is the reference.
  const [checked = -1] = old.check ?? []
  if (ran < checked || (ran === checked && !(text && old.isDoubted))) return false
  states.set(name, text ? { text, ran, check: [ran, checksum] } : { ...old, check: [ran, checksum] })
  trimBacklog(tables)
  return true
}

export function doubt({ states }: Tables, { name }: OperationOf<'doubt'>): boolean {
  const old = states.get(name)
  if (old) states.set(name, { ...old, isDoubted: true })
  return old !== undefined
}

export function trimBacklog({ states, backlog, head }: Tables): void {
  const least = Math.min(...states.list().map(([, { ran }]) => ran))
  backlog.trim(Math.max(0, head.transactions - least))
}

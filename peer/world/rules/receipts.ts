/**
 * A world notes which of each node's requests have run in it. That makes a retry harmless, tells a node its results, and
 * shows what one copy of a world has that another lacks: the receipts are a version vector.
 */
import { MAX_OPEN_REQUESTS } from '../../../protocol/ledger.js'
import type { Act, Receipt, Result, TableRows, WorldData } from '../../../protocol/world.js'
import type { Tables } from '../tables.js'

const MAX_RECEIPTS = 1024

type Stretches = Receipt['ran']
/** Enough of a world to say what has run in it. */
export interface Receipts {
  readonly head: { horizonMs: number }
  readonly receipts: { get(node: string): Receipt | undefined }
}

export function receiptsOf({ head, receipts }: Pick<WorldData, 'head' | 'receipts'>): Receipts {
  return { head, receipts: new Map(receipts) }
}

export function hasRun(
  { head, receipts }: Receipts,
  act: Pick<Act, 'from' | 'serial'> & { atMs?: number },
): boolean {
  const { from, serial, atMs = Infinity } = act
  return (
    receipts.get(from)?.ran.some(([first, last]) => first <= serial && serial <= last) ??
    atMs <= head.horizonMs
  )
}

/** Undefined until it has run. */
export function resultOf(tables: Tables, from: string, serial: number): Result | undefined {
  if (!hasRun(tables, { from, serial })) return undefined
  return tables.receipts.get(from)?.refused.find(([each]) => each === serial)?.[1] ?? true
}

export function noteResult(tables: Tables, { from, serial, atMs }: Act, result: Result): void {
  // A node that was quiet for so long that its receipt was dropped does not start again with a gap.
  const isForgotten = !tables.receipts.get(from) && tables.head.horizonMs >= 0
  const refused: Receipt['refused'] = result === true ? [] : [[serial, result]]
  addReceipt(tables, from, { ran: [[isForgotten ? 1 : serial, serial]], refused, atMs })
}

export function addReceipt(tables: Tables, node: string, added: Receipt): void {
  const old = tables.receipts.get(node)
  const ran = join([...(old?.ran ?? []), ...added.ran])
  const leastOpen = (ran.at(-1)?.[1] ?? 0) - MAX_OPEN_REQUESTS
  const isNews = ([serial]: [number, Result]): boolean => !old || !hasRun(tables, { from: node, serial })
  const refused = [...(old?.refused ?? []), ...added.refused.filter(isNews)].filter(
    ([serial]) => serial > leastOpen,
  )
  tables.receipts.set(node, { ran, refused, atMs: Math.max(old?.atMs ?? added.atMs, added.atMs) })
  for (const [, { atMs }] of tables.receipts.trim(MAX_RECEIPTS))
    tables.head = { ...tables.head, horizonMs: Math.max(tables.head.horizonMs, atMs, 0) }
}

/** How many requests have run by these receipts, and not in the other world. */
export function countUnshared(receipts: TableRows['receipts'], other: Receipts): number {
  let count = 0
  for (const [node, { ran, atMs }] of receipts) {
    const theirs = other.receipts.get(node)?.ran
    if (theirs || atMs > other.head.horizonMs)
      count += lengthOf(join([...ran, ...(theirs ?? [])])) - lengthOf(theirs ?? [])
  }
  return count
}

function join(stretches: Stretches): Stretches {
  const joined: Stretches = []
  for (const [first, last] of stretches.sort((a, b) => a[0] - b[0])) {
    const previous = joined.at(-1)
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last)
    else joined.push([first, last])
  }
  return joined
}

function lengthOf(stretches: Stretches): number {
  return stretches.reduce((sum, [first, last]) => sum + last - first + 1, 0)
}

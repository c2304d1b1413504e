import type { TableRows } from '../../protocol/ledger-operations.js'
import { MAX_GAPS } from '../../protocol/signaling.js'

/** Characters of JSON in one table: about 50,000 claims. */
const MAX_TABLE_LENGTH = 4 * 1024 * 1024
/** The result of a request that would not fit. */
export const FULL = 'the ledger is full'

/** A map that every node fills in the same order, and that is full at the same moment on all of them. */
export class Table<Value> {
  private readonly rows = new Map<string, Value>()
  private length = 0

  /** With `maxRows`, the row that was set longest ago makes way for a new one. */
  constructor(private readonly maxRows = Infinity) {}

  get isFull(): boolean {
    return this.length >= MAX_TABLE_LENGTH
  }

  /** Whether the next new row makes an old one give way. */
  get hasAllRows(): boolean {
    return this.rows.size >= this.maxRows
  }

  get(key: string): Value | undefined {
    return this.rows.get(key)
  }

  /** The value must never be changed afterwards. Returns the key of the row that made way, if any. */
  set(key: string, value: Value): string | undefined {
    this.delete(key)
    this.rows.set(key, value)
    this.length += this.lengthOf(key, value)
    if (this.rows.size <= this.maxRows) return undefined
    const [oldest = key] = this.rows.keys()
    this.delete(oldest)
    return oldest
  }

  delete(key: string): void {
    const value = this.rows.get(key)
    if (value === undefined) return
    this.rows.delete(key)
    this.length -= this.lengthOf(key, value)
  }

  /** A copy, so the table may change while it is walked. */
  list(): [string, Value][] {
    return [...this.rows]
  }

  load(rows: readonly [string, Value][]): void {
    this.rows.clear()
    this.length = 0
    for (const [key, value] of rows) this.set(key, value)
  }

  private lengthOf(key: string, value: Value): number {
    return this.maxRows === Infinity ? key.length + JSON.stringify(value).length : 0
  }
}

/** All final state: what the log up to its last final entry adds up to. */
export type Tables = { readonly [Name in keyof TableRows]: Table<TableRows[Name][number][1]> }

/** How many nodes' receipts, despawned entities and spent projectiles are remembered. */
const RECENT_ROWS = 1024

export function createTables(): Tables {
  return {
    receipts: new Table(RECENT_ROWS),
    claims: new Table(),
    owners: new Table(),
    dropped: new Table(RECENT_ROWS),
    spent: new Table(RECENT_ROWS),
    objects: new Table(),
    schedule: new Table(),
    keepers: new Table(),
    seeds: new Table(),
    presence: new Table(),
    gaps: new Table(2 * MAX_GAPS),
  }
}

export function saveTables(tables: Tables): TableRows {
  return Object.fromEntries(Object.entries(tables).map(([name, table]) => [name, table.list()])) as TableRows
}

/** Without rows, empties the tables. */
export function loadTables(tables: Tables, rows?: TableRows): void {
  for (const [name, table] of Object.entries<Table<unknown>>(tables)) {
    table.load(rows?.[name as keyof TableRows] ?? [])
  }
}

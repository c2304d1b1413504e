import type { Head, TableRows, WorldData } from '../../protocol/world.js'

/** Characters of JSON in one table: about 50,000 claims. */
const MAX_TABLE_LENGTH = 4 * 1024 * 1024
/** The result of a request that would not fit. */
export const FULL = 'the ledger is full'

/** A map that every node fills in the same order, and that is full at the same moment on all of them. */
export class Table<Value> {
  /** The keys that were set or deleted since `takeChanged`, once that has been called. */
  private changed: Set<string> | undefined
  private readonly rows = new Map<string, Value>()
  /** Characters of JSON, if it counts them. */
  length = 0

  constructor(private readonly countsLength = false) {}

  get size(): number {
    return this.rows.size
  }

  get isFull(): boolean {
    return this.length >= MAX_TABLE_LENGTH
  }

  /** The key that was set longest ago. */
  get oldest(): string {
    return this.rows.keys().next().value ?? ''
  }

  get(key: string): Value | undefined {
    return this.rows.get(key)
  }

  /** The value must never be changed afterwards. */
  set(key: string, value: Value): void {
    this.delete(key)
    this.rows.set(key, value)
    this.changed?.add(key)
    if (this.countsLength) this.length += key.length + JSON.stringify(value).length
  }

  /** For a value that this node has worked out itself, and so need not be shown. */
  setQuietly(key: string, value: Value): void {
    this.rows.set(key, value)
  }

  delete(key: string): void {
    const value = this.rows.get(key)
    if (value === undefined) return
    this.rows.delete(key)
    this.changed?.add(key)
    if (this.countsLength) this.length -= key.length + JSON.stringify(value).length
  }

  /** Deletes the oldest rows until it is within its limits, and returns them. */
  trim(maxRows: number): [string, Value][] {
    const dropped: [string, Value][] = []
    if (this.size <= maxRows && !this.isFull) return dropped
    for (const row of this.rows) {
      if (this.size <= maxRows && !this.isFull) break
      dropped.push(row)
      this.delete(row[0])
    }
    return dropped
  }

  /** A copy, so the table may change while it is walked. */
  list(): [string, Value][] {
    return [...this.rows]
  }

  load(rows: readonly [string, Value][]): void {
    for (const key of [...this.rows.keys()]) this.delete(key)
    for (const [key, value] of rows) this.set(key, value)
  }

  changedKeys(): string[] {
    return [...(this.changed ?? this.rows.keys())]
  }

  forgetChange(key: string): void {
    this.changed?.delete(key)
  }

  takeChanged(): string[] {
    const keys = this.changedKeys()
    if (keys.length > 0 || !this.changed) this.changed = new Set()
    return keys
  }
}

/** A world, ready to be changed by the rules. */
export type Tables = { head: Head } & {
  readonly [Name in keyof TableRows]: Table<TableRows[Name][number][1]>
}

const NO_WORLD: Head = {
  id: '',
  aliases: [],
  branch: 0,
  upsets: [],
  horizonMs: -1,
  transactions: 0,
  events: 0,
  lastHit: 0,
}

export function createTables(world?: WorldData): Tables {
  const tables: Tables = {
    head: NO_WORLD,
    receipts: new Table(),
    claims: new Table(true),
    objects: new Table(true),
    schedule: new Table(true),
    hits: new Table(true),
    verdicts: new Table(true),
    spent: new Table(),
    states: new Table(),
    backlog: new Table(true),
    rows: new Table(),
    values: new Table(),
    gone: new Table(),
    present: new Table(),
    absent: new Table(),
    journal: new Table(true),
  }
  if (world) loadTables(tables, world)
  return tables
}

export function listTables({ head, ...tables }: Tables): WorldData {
  const lists = Object.entries(tables).map(([name, table]) => [name, table.list()])
  return { head, ...(Object.fromEntries(lists) as TableRows) }
}

export function loadTables(tables: Tables, { head, ...lists }: WorldData): void {
  tables.head = head
  for (const [name, rows] of Object.entries(lists))
    (tables[name as keyof TableRows] as Table<unknown>).load(rows)
}

/** The last of these rows, as many as come to this length of JSON. */
export function latestWithin<Item>(rows: readonly Item[], maxLength: number): Item[] {
  let [first, length] = [rows.length, 0]
  for (; first > 0; first--) {
    length += JSON.stringify(rows[first - 1]).length
    if (length > maxLength) break
  }
  return rows.slice(first)
}

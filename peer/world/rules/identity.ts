// Which world this is, and the acts that put another in its place.
import {
  type Act,
  type Head,
  idOf,
  type OperationOf,
  type Upset,
  type WorldData,
} from '../../../protocol/world.js'
import { isSceneObject } from '../../entities/context.js'
import { latestEpoch, mergeStates, restamped } from '../../entities/stamps.js'
import { loadTables, type Tables } from '../tables.js'
import { addReceipt } from './receipts.js'
import { after } from './rows.js'

/** How long a world that was founded from nothing gives way to a save. */
const YOUNG_MS = 10 * 60_000
const MAX_ALIASES = 64
const MAX_UPSETS = 8

export function found(tables: Tables, { atMs }: Act, { id, alias }: OperationOf<'found'>): true {
  const { head } = tables
  tables.head = withAliases(head.id ? head : { ...head, id, youngUntilMs: atMs + YOUNG_MS }, [alias])
  return true
}

export function lost(tables: Tables, { node }: OperationOf<'lost'>): true {
  const reason = 'the last voter left and could not hand on all that it held, so the latest entries are lost'
  tables.head = withUpset(tables.head, {
    id: node,
    reason,
    lost: [{ what: 'unknown', key: '', playerId: node }],
  })
  return true
}

export function load(tables: Tables, act: Act, { world, timeMs, isChosen }: OperationOf<'load'>): true {
  const old = tables.head
  const receipts = tables.receipts.list()
  // Each entity starts an epoch that outranks whatever was set in either world.
  const epochs = [...tables.rows.list(), ...world.rows].map(([, { epoch }]) => epoch)
  for (const [, state] of [...tables.values.list(), ...world.values])
    epochs.push(Math.ceil(latestEpoch(state)))
  const epoch = after(
    epochs.reduce((most, each) => Math.max(most, each), 0),
    act.atMs,
  )
  const rows: WorldData['rows'] = world.rows.map(([id, row]) => [id, { ...row, epoch }])
  const values: WorldData['values'] = world.values.map(([id, state]) => [
    id,
    isChosen ? restamped(state, epoch) : state,
  ])
  // A stand-in may have had a scene object of the same id, and what was set on that says nothing of this one.
  for (const [id] of old.id === world.head.id ? [] : values) if (isSceneObject(id)) tables.values.delete(id)
  replace(tables, { ...world, rows, values }, !isChosen)

  // What ran here before is not replayed when a sleeper or an older save brings it again.
  for (const [node, receipt] of receipts) addReceipt(tables, node, receipt)
  const { head } = tables
  tables.head = { ...head, branch: after(old.branch, timeMs), lastHit: Math.max(old.lastHit, head.lastHit) }
  if (isChosen) {
    const upset: Upset = { id: idOf(act), reason: 'the host has loaded a save', lost: [], isLoad: true }
    tables.head = withUpset({ ...tables.head, upsets: old.upsets, youngUntilMs: undefined }, upset)
  }
  return true
}

/** With `keepsValues`, this node goes on holding what it had that is newer. */
export function replace(tables: Tables, world: WorldData, keepsValues: boolean): void {
  const merged = ([id, state]: WorldData['values'][number]): WorldData['values'][number] => [
    id,
    mergeStates(tables.values.get(id), state),
  ]
  loadTables(tables, keepsValues ? { ...world, values: world.values.map(merged) } : world)
}

export function withAliases(head: Head, added: readonly string[]): Head {
  const aliases = [...new Set([...head.aliases, ...added])].filter((alias) => alias && alias !== head.id)
  return { ...head, aliases: aliases.slice(-MAX_ALIASES) }
}

export function withUpset(head: Head, upset: Upset): Head {
  return { ...head, upsets: [...head.upsets, upset].slice(-MAX_UPSETS) }
}

/** Whether a world is the one with this id, or has taken that one in. */
export function continues({ id, aliases }: Head, earlierId: string): boolean {
  return id === earlierId || aliases.includes(earlierId)
}

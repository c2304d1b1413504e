/**
 * When two copies meet. A save, a goodbye and a member that comes back all bring a copy of a world to the one that the
 * room plays in. One of the two stands, and what only the other had is replayed on it. Nothing here has any state.
 */
import { TICK_MS } from '../../protocol/acts.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Act, Copy, Upset, WorldData } from '../../protocol/world.js'
import { isSceneObject } from '../entities/context.js'
import { mergeStates } from '../entities/stamps.js'
import { continues, withAliases, withUpset } from './rules/identity.js'
import { addReceipt, countUnshared, hasRun, receiptsOf } from './rules/receipts.js'
import { setRow } from './rules/rows.js'
import { run } from './rules/run.js'
import { lastMomentOf } from './rules/schedule.js'
import { MAX_STATES, transactionOf } from './rules/states.js'
import { createTables, listTables, type Tables } from './tables.js'

/** Two clocks that are this close keep one time. */
const SAME_TIME_MS = 1000
const MAX_LISTED_LOSSES = 256
const REPLAYED = 'the room went on without these entries, so they were submitted again'

/** `contained`: the copy has nothing to add. `other`: it is of another world. Otherwise, the side that stands. */
export type Standing = 'contained' | 'other' | 'room' | 'copy'

/** What is needed of a world to compare it with another. */
export type Known = Pick<WorldData, 'head' | 'receipts' | 'journal'>
type Side = Omit<Copy, 'world'> & { world: Known }

export function standingOf(room: Side, copy: Side): Standing {
  const [ours, theirs] = [room.world.head, copy.world.head]
  const isAhead = copy.timeMs > room.timeMs + SAME_TIME_MS
  if (!ours.id) return 'copy'
  const [ofRoom, ofCopy] = [ownPartOf(room.world, copy.world), ownPartOf(copy.world, room.world)]
  const roomStands = ofCopy.count > 0 ? 'room' : 'contained'
  if (ofRoom.hasLoaded !== ofCopy.hasLoaded) return ofRoom.hasLoaded ? roomStands : 'copy'
  if (ours.id === theirs.id) {
    // A side that has gone further than its journal reaches could not be replayed.
    if (ofRoom.isReplayable !== ofCopy.isReplayable) return ofRoom.isReplayable ? 'copy' : 'room'
    if (ofRoom.wentOn === ofCopy.wentOn ? isAhead : ofCopy.wentOn) return 'copy'
    // One that is only ahead in time may still have newer values of entities.
    return isAhead ? 'room' : roomStands
  }
  if (continues(ours, theirs.id)) return roomStands
  if (continues(theirs, ours.id)) return 'copy'
  const isYoung = ({ world, timeMs, isSave }: Side): boolean =>
    !isSave && timeMs < (world.head.youngUntilMs ?? 0)
  // The room was founded twice.
  if (isYoung(copy)) return isYoung(room) && isAhead ? 'copy' : 'room'
  return isYoung(room) ? 'copy' : 'other'
}

/** The room as two copies meet in it. */
export interface Moment {
  nowMs: number
  /** That of the acts which are replayed. */
  tick: number
  members: readonly NodeId[]
}

/** The world in which the room goes on. */
export function merge(
  room: Copy,
  copy: Copy,
  copyStands: boolean,
  { nowMs, tick, members }: Moment,
): WorldData {
  const [ours, theirs] = [room.world.head, copy.world.head]
  // One that only missed the last moments of this very room has its times right as they are.
  const isOnTime = copyStands && ours.id === theirs.id && ours.branch === theirs.branch
  const winner = isOnTime ? copy.world : asOf(copyStands ? copy : room, nowMs)
  const loser = asOf(copyStands ? room : copy, nowMs)
  const tables = createTables(winner)
  const { acts, count } = unshared(loser, winner)
  // A state that only the loser has keeps its distance from the last transaction.
  const offset = winner.head.transactions + acts.filter(transactionOf).length - loser.head.transactions
  const added = loser.states
    .filter(([name]) => !tables.states.get(name))
    .slice(0, MAX_STATES - tables.states.size)
  for (const [name, { text }] of added) tables.states.set(name, { text, ran: 0 })
  const lost: Upset['lost'] = []
  const receipts = new Map(loser.receipts)
  for (const act of acts) {
    // Its requester may have yet to hear that it was refused.
    const refusal = receipts.get(act.from)?.refused.find(([serial]) => serial === act.serial)?.[1]
    if (run(tables, { ...act, tick }, refusal) !== true) lost.push(...lossOf(act))
  }
  for (const [name, { text, ran }] of added)
    tables.states.set(name, {
      text,
      ran: Math.min(Math.max(ran + offset, winner.head.transactions), tables.head.transactions),
    })
  const missing =
    count > acts.length && loser.receipts.find((receipt) => countUnshared([receipt], tables) > 0)
  if (missing) lost.unshift({ what: 'unknown', key: '', playerId: missing[0] })
  for (const [node, receipt] of loser.receipts) addReceipt(tables, node, receipt)

  // A save leaves out the events that are past, and a member that is asleep has yet to fire them.
  for (const [id, event] of copyStands && copy.isSave ? loser.schedule : [])
    if (!tables.schedule.get(id)) tables.schedule.set(id, event)
  keepReturned(tables, loser, winner, members)
  keepReturned(tables, winner, loser, members)

  const isOneWorld = winner.head.id === loser.head.id
  for (const [id, state] of loser.values) {
    const [row, held] = [tables.rows.get(id), tables.values.get(id)]
    if (!row || row.away === 'ended' || (held && !isOneWorld && isSceneObject(id))) continue
    tables.values.set(id, held ? mergeStates(state, held) : state)
  }
  // The loser made these and then ended them, by a departure that is not replayed.
  for (const [id, { away }] of tables.rows.list())
    if (away !== 'ended' && !tables.values.get(id)) tables.rows.delete(id)

  shareSlots(tables, loser, winner)
  shareSlots(tables, winner, loser)
  // The loser's nodes join this world only now, and one that is asleep is still owed the events of its own.
  for (const [id, former] of isOneWorld ? [] : (copyStands ? room : copy).world.schedule) {
    const event = tables.schedule.get(id)
    if (event) tables.schedule.set(id, { ...event, formerMs: lastMomentOf(former) })
  }
  tables.head = withAliases(
    {
      ...tables.head,
      upsets: [...room.world.head.upsets, ...(copyStands ? loadsOnlyIn(copy.world, room.world) : [])],
      mergedAtMs: isOneWorld ? winner.head.mergedAtMs : nowMs,
      lastHit: Math.max(winner.head.lastHit, loser.head.lastHit),
      youngUntilMs: copyStands && copy.isSave ? undefined : winner.head.youngUntilMs,
    },
    [loser.head.id, ...loser.head.aliases],
  )
  const witness =
    acts.find(isNews) ?? (missing && { from: missing[0], serial: missing[1].ran.at(-1)?.[1] ?? 0 })
  if (witness) {
    const { from, serial } = witness
    const upset = { id: `${from}.${serial}`, reason: REPLAYED, lost: lost.slice(0, MAX_LISTED_LOSSES) }
    tables.head = withUpset(tables.head, { ...upset, witness: [from, serial] })
  }
  return listTables(tables)
}

/** A player that got its entity back on one side keeps it, though on the other its wait ran out, or it was replaced. */
function keepReturned(tables: Tables, side: WorldData, other: Known, members: readonly NodeId[]): void {
  const idOfUse = ({ operation }: Act): string | false =>
    'id' in operation && !(operation.op === 'drop' && operation.isReplaced) && operation.id
  const used = new Set(unshared(other, side).acts.map(idOfUse))
  const knows = ({ receipts }: Known, node: NodeId): boolean => receipts.some(([each]) => each === node)
  const values = new Map(side.values)
  for (const [id, row] of side.rows) {
    const { owner } = tables.rows.get(id) ?? {}
    const state = tables.values.get(id) ?? values.get(id)
    if (row.by !== 'return' || !state || used.has(id) || owner === row.owner) continue
    // A node that has slept for long is no member, and may still be its player's latest.
    const isLatest =
      members.includes(row.owner) || (!knows(other, row.owner) && (!owner || knows(side, owner)))
    if (!isLatest) continue
    setRow(tables, id, row)
    tables.values.set(id, state)
  }
}

/** What a player started with on one side may stand for one of its kind on the other, that came later and has no slot. */
function shareSlots({ rows, values }: Tables, side: WorldData, other: WorldData): void {
  const keptOnlyIn = (world: WorldData, rest: WorldData): string[] => {
    const shared = new Map(rest.rows)
    return world.rows.flatMap(([id, row]) => (row.keepForMs && !row.persistent && !shared.has(id) ? id : []))
  }
  const olds = keptOnlyIn(other, side)
  for (const id of keptOnlyIn(side, other)) {
    const row = rows.get(id)
    if (!row?.slot) continue
    const own = olds.filter(
      (old) => rows.get(old)?.player === row.player && rows.get(old)?.untransferable === row.untransferable,
    )
    if (own.some((old) => rows.get(old)?.slot === row.slot)) continue
    const old = own.find((each) => !rows.get(each)?.slot && values.get(each)?.kind === values.get(id)?.kind)
    const oldRow = old && rows.get(old)
    if (!oldRow) continue
    rows.set(old, { ...oldRow, slot: row.slot })
    rows.set(id, { ...row, generation: (row.generation ?? 0) + 1 })
  }
}

/** A copy's world on the room's clock: what is timed has the time left that it had. */
export function asOf({ world, timeMs }: Copy, nowMs: number): WorldData {
  const shiftMs = Math.round(nowMs - timeMs)
  if (Math.abs(shiftMs) < SAME_TIME_MS) return world
  const shift = <Value>(value: Value, ...names: (keyof Value)[]): Value => {
    const times = names.flatMap((name) =>
      typeof value[name] === 'number' ? [[name, value[name] + shiftMs]] : [],
    )
    return { ...value, ...Object.fromEntries(times) }
  }
  const each = <Value>(rows: [string, Value][], change: (value: Value) => Value): [string, Value][] =>
    rows.map(([key, value]) => [key, change(value)])
  return {
    ...world,
    head: shift(world.head, 'youngUntilMs', 'mergedAtMs'),
    claims: each(world.claims, (claim) => shift(claim, 'untilMs')),
    objects: each(world.objects, (object) => ({
      ...object,
      animation: object.animation && shift(object.animation, 'startMs'),
    })),
    schedule: each(world.schedule, (event) => shift(event, 'atMs', 'orderedAtMs')),
    rows: each(world.rows, (row) => shift(row, 'untilMs')),
    values: each(world.values, (state) => ({ ...state, place: shift(state.place, 'atMs') })),
    journal: each(world.journal, ({ operation, ...act }) => ({
      ...shift(act, 'askedMs', 'atMs'),
      tick: act.tick + Math.round(shiftMs / TICK_MS),
      operation: operation.op === 'schedule' ? shift(operation, 'atMs') : operation,
    })),
  }
}

/** How many requests ran in one world and not in the other, and those of them that its journal still has. */
export function unshared(world: Known, other: Omit<Known, 'journal'>): { count: number; acts: Act[] } {
  const theirs = receiptsOf(other)
  const acts = world.journal.map(([, act]) => act).filter((act) => !hasRun(theirs, act))
  return { count: countUnshared(world.receipts, theirs), acts }
}

/** The times that the host has loaded a save, since this world and the other parted. */
function loadsOnlyIn(world: Known, other: Known): Upset[] {
  const theirs = receiptsOf(other)
  return world.head.upsets.filter((upset) => {
    const [from = '', serial] = upset.id.split('.')
    const isRelated = (): boolean => world.receipts.some(([node]) => theirs.receipts.get(node))
    return upset.isLoad && !hasRun(theirs, { from, serial: Number(serial), atMs: 0 }) && isRelated()
  })
}

/** What one world has that the other lacks. */
function ownPartOf(world: Known, other: Known) {
  const { count, acts } = unshared(world, other)
  const isReplayable = count <= acts.length
  const hasLoaded = loadsOnlyIn(world, other).length > 0
  return { count, isReplayable, hasLoaded, wentOn: !isReplayable || acts.some(isNews) }
}

/** Whether a user did something. Every node declares its scene objects. */
export function isNews({ operation }: Act): boolean {
  if (operation.op === 'create') return operation.rows.some(({ id }) => !isSceneObject(id))
  return operation.op !== 'pass'
}

export function lossOf({ operation, from, player: playerId = from }: Act): Upset['lost'] {
  if (operation.op === 'schedule') return [{ what: 'scheduled', key: operation.type, playerId }]
  if (operation.op === 'release' || operation.op === 'seize')
    return [{ what: 'ownership', key: operation.id, playerId }]
  // What was to be freed or removed is gone all the same.
  if (!('key' in operation) || operation.op === 'free' || operation.op === 'remove') return []
  return [{ what: operation.op === 'claim' ? 'claim' : 'object', key: operation.key, playerId }]
}

/**
 * A snapshot or a `load` puts a whole world in the place of the one that a node had, if it had any. This tells its user
 * what no longer holds and what it has missed, and brings along what is still this node's.
 */
import { TICK_MS } from '../../protocol/acts.js'
import { type Act, idOf } from '../../protocol/world.js'
import { isSceneObject } from '../entities/context.js'
import type { EntityRecord } from '../entities/entity.js'
import type { WorldContext } from './context.js'
import type { Copies } from './copies.js'
import { type Known, unshared } from './meeting.js'
import type { Presence } from './presence.js'
import type { Returns } from './returns.js'
import type { Rows } from './rows.js'
import { continues } from './rules/identity.js'
import { hasRun } from './rules/receipts.js'
import { transactionOf } from './rules/states.js'
import type { Schedule } from './schedule.js'
import type { SharedStates } from './shared-states.js'
import type { Transactions } from './transactions.js'
import { upsetsOf } from './upsets.js'

/** The longest distribution delay. A tick from further ahead is on another clock, and would hold up all that follow. */
const MAX_TICKS_AHEAD = 30

interface Parts extends WorldContext {
  readonly copies: Copies
  readonly presence: Presence
  readonly returns: Returns
  readonly rows: Rows
  readonly schedule: Schedule
  readonly states: SharedStates
  readonly transactions: Transactions
  show(atMs: number, isNews: boolean): void
}

export class Arrival {
  /** The room time since which this node has been in this world. What was over before then is no event for it. */
  private joinedAtMs = Infinity
  private readonly startedAtMs: number

  constructor(private readonly world: Parts) {
    this.startedAtMs = world.mesh.localNow()
  }

  /** To be called before the tables are replaced. What is final happens first, as its ticks may mean nothing afterwards. */
  begin(): Known {
    while (this.world.ledger.ticks.runNext(Infinity));
    return this.world.copies.known()
  }

  /** `asOfMs` is the room time of the `load`, if it was one. */
  finish(before: Known, asOfMs?: number): void {
    const { tables, mesh, events, ledger, copies, forecast, schedule, entities } = this.world
    const { head } = tables
    const roomMs = mesh.roomNow()
    const after = copies.known()
    const upsets = upsetsOf(before, after, copies.save?.world, ledger.hasJoined)
    const missed = unshared(after, before)
    const hadWorld = before.head.id !== ''
    const isChosen = upsets.some(({ isLoad }) => isLoad)
    const isUnrelated = hadWorld && (isChosen || !continues(head, before.head.id))
    const isAnother = hadWorld && (isChosen || head.id !== before.head.id)

    const formerJoinedAtMs = this.joinedAtMs
    // The room's clock may have stepped for this node's own save, and its own has yet to follow.
    if (!hadWorld) this.joinedAtMs = Math.max(roomMs, head.branch) - (mesh.localNow() - this.startedAtMs)
    else if (isAnother) this.joinedAtMs = (isUnrelated ? asOfMs : head.mergedAtMs) ?? roomMs
    if (!hadWorld || isAnother) schedule.join(this.joinedAtMs, isUnrelated ? Infinity : formerJoinedAtMs)
    if (isChosen) schedule.forgetFired()

    const skippedEntries = missed.count - missed.acts.length
    if (upsets[0])
      events.emit('reset', { reason: upsets[0].reason, lost: upsets.flatMap(({ lost }) => lost) })
    if (hadWorld && !isAnother && skippedEntries > 0) events.emit('resync', { skippedEntries })
    if (isAnother) entities.lifecycle.onAnotherWorld(isUnrelated)
    if (isUnrelated) this.bringAlong()
    forecast.sweep(mesh.localNow(), ({ from, serial }) => hasRun(tables, { from, serial }))
    this.world.states.restart()
    // Objects are not predicted until there is a world.
    forecast.touchAll()
    this.world.show(roomMs, hadWorld)
    this.tellTransactions(missed.acts)
    if (!isUnrelated) this.endEntities(missed.acts)
    copies.onReplaced(before.head.id, isChosen)
  }

  /** What is this node's only for as long as it stays or is kept for it, and its scene objects. */
  private bringAlong(): void {
    const { tables, entities, presence, rows, returns } = this.world
    const brought: EntityRecord[] = []
    rows.forgetDespawns()
    for (const id of tables.rows.changedKeys()) {
      if (tables.rows.get(id)) continue
      const entity = entities.all.get(id)
      tables.rows.forgetChange(id)
      presence.show(id, 0)
      if (entity?.owned && (isSceneObject(id) || !entity.outlivesWait)) {
        rows.create(id)
        brought.push(entity)
      } else entities.lifecycle.lose(entity)
    }
    returns.onPutBack(brought)
  }

  /** The states have them already. Those that ran before this node's save was made, its user has been told of. */
  private tellTransactions(missed: readonly Act[]): void {
    const { copies, ledger, mesh, transactions } = this.world
    const { save } = copies
    const told = new Set(
      save?.world.journal.flatMap(([id, { tick }]) => (tick * TICK_MS <= save.timeMs ? id : [])),
    )
    const latestTick = Math.ceil(mesh.roomNow() / TICK_MS) + MAX_TICKS_AHEAD
    for (const act of missed) {
      const isNews = (act.tick + 1) * TICK_MS > this.joinedAtMs && !told.has(idOf(act))
      const transaction = isNews && transactionOf(act)
      if (transaction) transactions.runOnTick(transaction, () => {})
      ledger.lastTick = Math.max(ledger.lastTick, Math.min(act.tick, latestTick))
    }
  }

  /** Those whose rows have come and gone unseen. */
  private endEntities(missed: readonly Act[]): void {
    const { tables, entities } = this.world
    for (const { operation } of missed)
      if (operation.op === 'drop' && !operation.isReplaced) entities.lifecycle.end(operation.id, true)
    for (const [id] of tables.gone.list())
      if (!tables.rows.get(id) && entities.all.has(id)) entities.lifecycle.end(id, false)
  }
}

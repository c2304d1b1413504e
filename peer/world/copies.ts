// This node's side of a meeting: the copies that it holds or has been left, and what it makes of its own world.
import { TICK_MS } from '../../protocol/acts.js'
import type { Goodbye } from '../../protocol/ledger.js'
import { MAX_MEMBERS, type NodeId } from '../../protocol/signaling.js'
import type { Copy, Operation, WorldData } from '../../protocol/world.js'
import type { Order, Visitor } from '../ledger/machine.js'
import type { WorldContext } from './context.js'
import { type Known, merge, standingOf } from './meeting.js'
import { continues } from './rules/identity.js'
import { countUnshared } from './rules/receipts.js'
import type { SharedStates } from './shared-states.js'
import { latestWithin, listTables } from './tables.js'

/** The part of the journal that a joiner, a goodbye and a save get: acts, and characters of JSON. */
const SHORT_JOURNAL_ACTS = 1024
const SHORT_JOURNAL_LENGTH = 256 * 1024
/** A goodbye comes just ahead of the view that makes this node the arbiter, or else is for another. */
const GOODBYE_KEPT_MS = 30_000

interface Left extends Goodbye {
  from: NodeId
  /** Local time less the leaver's room time. */
  offsetMs: number
  untilMs: number
}

export class Copies {
  /** The save that this node has brought, until it has met the room's world. */
  save: Copy | undefined
  /** Whether that save stood. */
  isRestored = false
  /** Set while the room plays in another world than the one that this node brought. */
  otherWorldId: string | undefined
  private goodbyes: Left[] = []
  /** Room time less local time: in the room that this node's world was last played in, if that is not this one. */
  private formerOffsetMs: number | undefined
  private offsetMs = 0

  constructor(
    private readonly world: WorldContext,
    private readonly states: SharedStates,
    private readonly onOtherWorld: (isSave: boolean) => void,
  ) {}

  /** With the newest values that this node has. With `isFresh`, its reducers' values are the checkpoints. */
  snapshot(isFresh = false, hasWholeJournal = false): WorldData {
    const { tables, entities } = this.world
    const world = listTables(tables)
    world.values = world.values.map(([id, state]) => [id, entities.lifecycle.stateOf(id) ?? state])
    if (!hasWholeJournal)
      world.journal = latestWithin(world.journal.slice(-SHORT_JOURNAL_ACTS), SHORT_JOURNAL_LENGTH)
    if (!isFresh) return world
    world.states = world.states.map(([name, state]) => [name, this.states.checkpointOf(name) ?? state])
    const least = Math.min(...world.states.map(([, { ran }]) => ran))
    return { ...world, backlog: world.backlog.filter(([number]) => Number(number) > least) }
  }

  /** What to answer the room's snapshot with, if this node holds something that it lacks. */
  copyFor(theirs: WorldData): Copy | undefined {
    const { mesh, tables } = this.world
    const room = { world: theirs, timeMs: mesh.roomNow() }
    const isNews = (copy: Parameters<typeof standingOf>[1]): boolean =>
      ['room', 'copy'].includes(standingOf(room, copy))
    if (this.save) return isNews(this.save) ? this.save : undefined
    const timeMs = this.timeMs
    return tables.head.id && isNews({ world: this.known(), timeMs })
      ? { world: this.snapshot(true, true), timeMs }
      : undefined
  }

  /** To be called when the world was replaced. `earlierId` is of the one that this node was in. */
  onReplaced(earlierId: string, isChosen: boolean): void {
    this.formerOffsetMs = undefined
    const { head } = this.world.tables
    if (isChosen || (this.otherWorldId && continues(head, this.otherWorldId))) this.otherWorldId = undefined
    else if (earlierId && !continues(head, earlierId)) this.noteOtherWorld(earlierId, false)
  }

  /** To be called once the save that this node brought has met the room's world. */
  onSaveMet(hasStood: boolean): void {
    const { save } = this
    const { head } = this.world.tables
    if (!save || !head.id) return
    this.save = undefined
    this.isRestored = hasStood
    if (!continues(head, save.world.head.id)) this.noteOtherWorld(save.world.head.id, true)
  }

  onAnotherRoom(): void {
    this.formerOffsetMs ??= this.offsetMs
    this.goodbyes = []
  }

  onGoodbye(from: NodeId, goodbye: Goodbye, roomMs: number): void {
    const localMs = this.world.mesh.localNow()
    const left = { ...goodbye, from, offsetMs: roomMs - localMs, untilMs: localMs + GOODBYE_KEPT_MS }
    this.goodbyes = [...this.goodbyes, left].slice(-2 * MAX_MEMBERS)
    this.world.ledger.wake()
  }

  /** A leaver's world comes before a save, which would otherwise found the room in its place. */
  nextVisitor(): Visitor | undefined {
    const { mesh } = this.world
    if (this.formerOffsetMs !== undefined && this.world.tables.head.id) mesh.catchUpWith(this.timeMs)
    this.formerOffsetMs = undefined
    for (const left of this.goodbyes) {
      if (!left.world) continue
      // Its clock may have been off by a little, and it has not gone on since.
      const copy = { world: left.world, timeMs: Math.min(mesh.localNow() + left.offsetMs, mesh.roomNow()) }
      const done = (): void => {
        left.world = undefined
      }
      if (standingOf({ world: this.known(), timeMs: mesh.roomNow() }, copy) !== 'contained')
        return { copy, done }
      done()
    }
    return this.save && { copy: this.save, done: (hasStood) => this.onSaveMet(hasStood) }
  }

  meet(copy: Copy): { operation?: Operation; stands: boolean } {
    const { mesh, ledger } = this.world
    const timeMs = mesh.roomNow()
    const standing = standingOf({ world: this.known(), timeMs }, copy)
    if (standing === 'contained' || standing === 'other') return { stands: false }
    const stands = standing === 'copy'
    const room = { world: this.snapshot(true, true), timeMs }
    const nowMs = stands || copy.world.head.id === room.world.head.id ? Math.max(timeMs, copy.timeMs) : timeMs
    const tick = Math.max(ledger.lastTick, Math.ceil(nowMs / TICK_MS))
    const world = merge(room, copy, stands, { nowMs, tick, members: mesh.view?.members ?? [] })
    return { operation: { op: 'load', world, timeMs: nowMs }, stands }
  }

  /** Founds a world if there is none, and orders what leavers have left. */
  duty(order: Order, createId: () => string): void {
    const { mesh, tables } = this.world
    const { incarnation = 0, gap } = mesh.view ?? {}
    // After a gap the room's world may be with a node that is only asleep. This is the id by which that knows its stand-in.
    const alias = `room-${incarnation.toString(36)}`
    if (!continues(tables.head, alias))
      order({ op: 'found', id: gap === undefined ? createId() : alias, alias })
    const goodbyes = this.goodbyes.splice(0)
    for (const { from, acts, receipts = [] } of goodbyes) {
      if (!mesh.players.isSpectator(from)) for (const act of acts) if (act.serial > 0) order(act)
      const brought = new Set(goodbyes.flatMap((each) => each.acts.map((act) => `${act.from}.${act.serial}`)))
      const isTold = tables.head.upsets.some(({ id }) => id === from)
      if (!isTold && countUnshared(receipts, tables) > brought.size) order({ op: 'lost', node: from })
    }
  }

  poll(roomMs: number): void {
    const { mesh } = this.world
    const localMs = mesh.localNow()
    this.offsetMs = roomMs - localMs
    if (mesh.view?.arbiter !== mesh.id && this.goodbyes.length > 0)
      this.goodbyes = this.goodbyes.filter(({ untilMs }) => localMs < untilMs)
  }

  /** On the clock of this node's world. */
  get timeMs(): number {
    const { mesh } = this.world
    return Math.round(
      this.formerOffsetMs === undefined ? mesh.roomNow() : mesh.localNow() + this.formerOffsetMs,
    )
  }

  known(): Known {
    const { head, receipts, journal } = this.world.tables
    return { head, receipts: receipts.list(), journal: journal.list() }
  }

  private noteOtherWorld(id: string, isSave: boolean): void {
    this.otherWorldId = id
    this.onOtherWorld(isSave)
  }
}

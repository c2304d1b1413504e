/**
 * The world on this node. Final entries change its tables by the rules in `rules/`, and each part then shows the user
 * what has changed in its own. A snapshot, a save and a meeting of two copies change the tables too, and are shown the same way.
 */
import type { EntityState } from '../../protocol/entity-state.js'
import type { Entry, LedgerMessage } from '../../protocol/ledger.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId, View } from '../../protocol/signaling.js'
import type { Act, Copy, Operation, Result, Row, WorldData } from '../../protocol/world.js'
import type { EntityId } from '../api/entity.js'
import type { RoomOptions } from '../api/options.js'
import type { Frame } from '../entities/attachment.js'
import { creatorOf, type EntityWorld } from '../entities/context.js'
import { Ledger } from '../ledger/ledger.js'
import type { Machine, Order, Visitor } from '../ledger/machine.js'
import type { Envelope, MeshPort } from '../mesh/service.js'
import { Arrival } from './arrival.js'
import { Claims } from './claims.js'
import type { WorldContext } from './context.js'
import { Copies } from './copies.js'
import { Forecast, topicsOf } from './forecast.js'
import { openGoodbye, sealGoodbye } from './goodbye.js'
import { Hits } from './hits.js'
import { History, Judge } from './judge.js'
import { Objects } from './objects.js'
import { Ownership } from './ownership.js'
import { Presence } from './presence.js'
import { Returns } from './returns.js'
import { Rows } from './rows.js'
import { NO_TARGET } from './rules/hits.js'
import { replace } from './rules/identity.js'
import { hasRun, resultOf } from './rules/receipts.js'
import { run } from './rules/run.js'
import { transactionOf } from './rules/states.js'
import { Saves } from './saves/saves.js'
import { Schedule } from './schedule.js'
import { SharedStates } from './shared-states.js'
import { createTables, type Tables } from './tables.js'
import { Transactions } from './transactions.js'

const DEFAULT_HIT_RADIUS_M = 2
const SWEEP_MS = 1000
const DUTIES: readonly Operation['op'][] = ['found', 'left', 'back', 'expire', 'lost']
/** Somebody waits for these to be final, and not for their tick. */
const AWAITED: readonly Operation['op'][] = ['claim', 'free', 'schedule', 'release', 'seize', 'lock', 'hit']

/** What the world needs of the node around it. */
export interface WorldHost extends Pick<WorldContext, 'mesh' | 'entities' | 'events'> {
  readonly options: RoomOptions
  isHost(node: NodeId): boolean
  createId(): string
}

export class World implements WorldContext, Machine, EntityWorld {
  readonly mesh: MeshPort
  readonly entities: WorldContext['entities']
  readonly events: WorldContext['events']
  readonly ledger: Ledger
  readonly tables: Tables = createTables()
  readonly forecast: Forecast = new Forecast()
  readonly transactions: Transactions
  readonly claims: Claims = new Claims(this, (type, data) => this.transactions.check(type, data))
  readonly objects: Objects = new Objects(this)
  readonly schedule: Schedule = new Schedule(this)
  readonly states: SharedStates
  readonly hits: Hits
  readonly presence: Presence = new Presence(this, this.claims.expiries)
  readonly rows: Rows = new Rows(this)
  readonly returns: Returns = new Returns(this)
  readonly copies: Copies
  readonly saves: Saves
  readonly ownership: Ownership = new Ownership(this, this.rows)
  private readonly arrival: Arrival
  private readonly history = new History((key) => this.objects.frameOf(key))
  private nextSweepMs = 0
  private goneAtSweep = new Set<NodeId>()

  constructor(private readonly host: WorldHost) {
    const { mesh, options } = host
    const { ticksBehind = 0, unitsPerMetre = 1, hitRadius = DEFAULT_HIT_RADIUS_M * unitsPerMetre } = options
    this.mesh = mesh
    this.entities = host.entities
    this.events = host.events
    this.arrival = new Arrival(this)
    this.ledger = new Ledger(mesh, this, options.preferArbiter ?? false, ticksBehind)
    this.transactions = new Transactions(this, options.transactions)
    this.states = new SharedStates(this, this.transactions, this.claims)
    this.hits = new Hits(this, new Judge(this, this.history, hitRadius, options.hitRule))
    this.copies = new Copies(this, this.states, (isSave) => this.saves.reportOtherWorld(isSave))
    this.saves = new Saves(this, this.copies, options, (node) => host.isHost(node))
  }

  // As the ledger's machine.

  get isReady(): boolean {
    return this.saves.isRead
  }

  resultOf(from: NodeId, serial: number): Result | undefined {
    return resultOf(this.tables, from, serial)
  }

  isPredicted(operation: Operation): boolean {
    return topicsOf(operation).length > 0
  }

  foresee(act: Act, index = Infinity): void {
    if (act.serial === 0 || hasRun(this.tables, { from: act.from, serial: act.serial })) return
    this.forecast.add(act, index, act.from === this.mesh.id, this.mesh.localNow())
    this.showForecast()
  }

  forget(act: Pick<Act, 'from' | 'serial'>): void {
    this.forecast.delete(act)
    this.showForecast()
  }

  awaitersOf({ operation, from }: Entry): NodeId[] {
    if (operation.op === 'release') return [from, operation.to.node]
    if (operation.op === 'hit')
      return [from, this.rowOf(operation.targetId)?.owner ?? creatorOf(operation.targetId)]
    return AWAITED.includes(operation.op) ? [from] : []
  }

  apply(entry: Entry): void {
    const { tables, mesh } = this
    const { operation, refusal } = entry
    const isWhole =
      !refusal &&
      (operation.op === 'load' || operation.op === 'lost' || (operation.op === 'found' && !tables.head.id))
    const before = isWhole ? this.arrival.begin() : undefined
    // The clock steps with the times in the tables, and by as much on every node.
    if (operation.op === 'load' && !refusal && mesh.roomNow() < operation.timeMs)
      mesh.catchUpWith(operation.timeMs + (mesh.synced ? Math.max(0, mesh.roomNow() - entry.atMs) : 0))
    const { transactions } = tables.head
    const result = run(tables, entry, refusal)
    this.forecast.delete(entry)
    if (before) {
      this.arrival.finish(before, operation.op === 'load' ? operation.timeMs : undefined)
      return
    }
    const transaction = tables.head.transactions > transactions && transactionOf(entry)
    if (transaction) this.transactions.runOnTick(transaction, this.states.expect(transaction))
    this.show(entry.atMs)
    if (operation.op === 'drop' && result === true)
      this.entities.lifecycle.end(operation.id, !operation.isReplaced)
  }

  snapshot(): WorldData {
    return this.copies.snapshot()
  }

  copyFor(world: WorldData): Copy | undefined {
    return this.copies.copyFor(world)
  }

  install(world: WorldData, hasStood: boolean): void {
    const before = this.arrival.begin()
    replace(this.tables, world, world.head.id === before.head.id)
    this.arrival.finish(before)
    this.copies.onSaveMet(hasStood)
  }

  onView(view: View): void {
    this.presence.onView(view)
  }

  onClockStep(): void {
    this.history.shift(this.entities.context.clock)
    this.schedule.holdUntilCaughtUp()
  }

  onAnotherRoom(): void {
    this.arrival.begin()
    this.copies.onAnotherRoom()
  }

  onMessage(peerId: NodeId, message: LedgerMessage): void {
    if (message.type === 'ask') this.ownership.onAsk(peerId, message)
    else if (message.type === 'deny') this.ownership.onDeny(peerId, message.id)
    else if (message.type === 'refresh' || message.type === 'refreshed') this.saves.onMessage(peerId, message)
    else if (message.type === 'goodbye') {
      this.presence.saidGoodbye.set(peerId, true)
      this.copies.onGoodbye(peerId, message.goodbye, this.mesh.roomNow())
    }
  }

  onLink(peerId: NodeId): void {
    this.ownership.onLink(peerId)
  }

  goodbye(serverRelays: boolean): Envelope {
    this.rows.sayAll()
    const acts = this.ledger.openActs()
    const world = this.tables.head.id ? this.copies.snapshot(true) : undefined
    this.saves.storeLast(acts, world)
    return sealGoodbye(this, acts, world, serverRelays)
  }

  onGoodbye(from: NodeId, bytes: Uint8Array, roomMs: number): void {
    this.presence.saidGoodbye.set(from, true)
    this.copies.onGoodbye(from, openGoodbye(bytes), roomMs)
  }

  poll(roomMs: number): number {
    const { mesh, forecast, ledger } = this
    this.copies.poll(roomMs)
    if (forecast.size > 0 && mesh.localNow() >= this.nextSweepMs) {
      this.nextSweepMs = mesh.localNow() + SWEEP_MS
      // A leaver's requests are still on their way in its goodbye, and get until the next sweep.
      const before = this.goneAtSweep
      this.goneAtSweep = new Set()
      forecast.sweep(mesh.localNow(), ({ from }) => {
        if (!ledger.isGone(from) || this.presence.saidGoodbye.has(from)) return false
        this.goneAtSweep.add(from)
        return before.has(from)
      })
    }
    this.showForecast()
    const parts = [
      this.schedule,
      this.states,
      this.hits,
      this.ownership,
      this.rows,
      this.returns,
      this.presence,
      this.saves,
    ]
    return Math.min(
      forecast.size > 0 ? roomMs + SWEEP_MS : Infinity,
      ...parts.map((part) => part.poll(roomMs)),
    )
  }

  duty(roomMs: number, order: Order): number {
    this.copies.duty(order, () => this.host.createId())
    return this.presence.duty(roomMs, order)
  }

  vet(operation: Operation, from: NodeId): string | undefined {
    const isWatching = operation.op === 'pass' || operation.op === 'doubt'
    if (this.mesh.players.isSpectator(from) && !isWatching) return 'a spectator only watches'
    if (DUTIES.includes(operation.op)) return "that is the arbiter's to say"
    if (operation.op === 'load')
      return operation.isChosen && this.host.isHost(from) ? undefined : 'only the host can load'
    if (operation.op === 'hit')
      return this.presence.wentWithCreator(operation.targetId) ? NO_TARGET : this.hits.vet(operation, from)
    if (operation.op === 'seize')
      return this.presence.wentWithCreator(operation.id) || this.entities.isOver(operation.id)
        ? 'it was despawned'
        : undefined
    return operation.op === 'release' && !this.ownership.isPlaying(operation.to.node)
      ? 'no such player'
      : undefined
  }

  nextVisitor(): Visitor | undefined {
    return this.copies.nextVisitor()
  }

  meet(copy: Copy): ReturnType<Machine['meet']> {
    return this.copies.meet(copy)
  }

  // As the entities know it.

  rowOf(id: EntityId): Row | undefined {
    return this.tables.rows.get(id)
  }

  valuesOf(id: EntityId): EntityState | undefined {
    return this.tables.values.get(id)
  }

  keepValues(state: EntityState): void {
    const row = this.rowOf(state.id)
    if (row && row.away !== 'ended') this.tables.values.setQuietly(state.id, state)
  }

  write(states: EntityState[]): void {
    this.rows.write(states)
  }

  frameOf(key: string): Frame | undefined {
    return this.objects.frameOf(key)
  }

  tellHits(id: EntityId, mark: number): boolean {
    return this.hits.tellHits(id, mark)
  }

  onPdu(id: EntityId, pdu: Pdu): void {
    this.history.record(id, pdu)
  }

  onLasting(id: EntityId): void {
    this.returns.onSpawn(id)
    this.rows.create(id)
  }

  onTaken(id: EntityId): void {
    this.hits.onTaken(id)
    this.returns.onTaken(id)
    this.ownership.onChange(id)
  }

  onDespawned(id: EntityId, isOwn: boolean, mark: number): void {
    this.rows.onDespawned(id, isOwn, mark)
  }

  onRemoved(id: EntityId): void {
    this.history.forget(id)
    this.hits.onRemoved(id)
    this.ownership.onChange(id)
  }

  // Showing what has changed.

  private showForecast(): void {
    const topics = this.forecast.takeChanged()
    for (const topic of topics) {
      if (topic.startsWith('c')) this.claims.show(topic.slice(1))
      else if (topic.startsWith('o')) this.objects.show(topic.slice(1))
    }
    if (topics.size > 0 || this.forecast.size === 0) this.states.showForecast()
  }

  /** `atMs` is the room time as of which the tables were written. Objects come first, since entities may ride on them. */
  show(atMs: number, isNews = true): void {
    const { tables, entities } = this
    for (const key of tables.objects.takeChanged()) this.objects.show(key)
    for (const key of tables.claims.takeChanged()) this.claims.show(key)
    for (const id of tables.schedule.takeChanged()) this.schedule.show(id)
    for (const name of tables.states.takeChanged()) this.states.show(name)
    for (const id of tables.verdicts.takeChanged()) if (tables.verdicts.get(id)) this.hits.show(id, isNews)
    const ids = tables.rows.takeChanged()
    for (const id of ids) {
      this.presence.show(id, atMs)
      entities.lifecycle.reconcile(id)
      this.ownership.onChange(id)
    }
    const reconciled = new Set(ids)
    for (const id of tables.values.takeChanged())
      if (!isNews || !reconciled.has(id) || this.rowOf(id)?.by) entities.lifecycle.takeValues(id)
    this.returns.settle()
    for (const id of tables.hits.takeChanged()) this.hits.show(id, isNews)
    this.showForecast()
  }
}

import {
  decodeHandoff,
  decodeLedgerMessage,
  type Entry,
  type LedgerCopy,
  type LedgerMessage,
  type Request,
  type Snapshot,
  TICK_MS,
} from '../../protocol/ledger.js'
import type { Operation, Result, TableRows } from '../../protocol/ledger-operations.js'
import type { NodeId, View } from '../../protocol/signaling.js'
import { ReckonError } from '../api/error.js'
import { Promises } from '../api/promises.js'
import type { RequestOptions } from '../api/world.js'
import { type MeshPort, type PartingTexts, type Service, Topic } from '../mesh/service.js'
import { adoptLog, copyLedger, isBetter, mayHaveSuccessor, tipOf, writeHandoff } from './handoff.js'
import type { ReplicationHost } from './log/host.js'
import { epochOfIndex, isAhead, Log } from './log/log.js'
import { Replication } from './log/replication.js'
import { Requests, type Submission } from './log/requests.js'
import type { Emit, Rule } from './rule.js'
import { Gaps } from './rules/gaps.js'
import { createTables, FULL, loadTables, saveTables, type Tables } from './tables.js'
import { TickQueue } from './tick-queue.js'

/**
 * Most polls are for packets of motion. Those concern the ledger only by making room on a link or slewing the
 * clock, so it looks this seldom unless it has had an input of its own.
 */
const IDLE_POLL_MS = 50

export interface RequestSpec<Value> extends Submission {
  /** Resolve on the entry's tick, and not as soon as it is final. */
  onTick?: boolean
  /** Called once the request is queued, unless it is rejected first. */
  begin?: () => void
  read: (result: Result) => Value
  /** Has the last word on the value, and may take its time. */
  confirm?: (value: Value, resolve: (value: Value) => void) => void
}

/** The log as a service on the mesh: it feeds final entries to the rules, and their requests to the log. */
export class Ledger implements Service, ReplicationHost {
  readonly topic: Topic = Topic.ledger
  private readonly gaps = new Gaps(this)
  readonly rules: Rule[] = [this.gaps]
  readonly log: Log = new Log((entry, index) => this.apply(entry, index))
  readonly tables: Tables = createTables()
  readonly promises: Promises = new Promises()
  readonly ticks: TickQueue
  /** The room time at which this node joined this ledger. Known once the clock is. */
  joinedAtMs = Infinity
  delayMs = 0

  private readonly requests = new Requests()
  private readonly replication = new Replication(this, this.requests)
  /** By peer: false once it has been silent for 5 s. Missing while its link is first being opened. */
  private readonly isHeard = new Map<NodeId, boolean>()
  private joinedAtLocalMs: number
  private incarnation: number | undefined
  private lastTick = 0
  private hasLeft = false
  /** When it was last polled, or `-Infinity` if it has had an input since; and the time that it then asked for. */
  private polledMs = -Infinity
  private nextPollMs = Infinity
  /** The furthest that a leaver has left to this node. It is used only if the room loses its voters. */
  private handoff: { from: NodeId; copy: LedgerCopy } | undefined
  /** The arbiter orders a duty once: it looks for more only when this entry is final. */
  private lastDuty: { index: number; by: unknown } | undefined

  constructor(
    readonly mesh: MeshPort,
    readonly emit: Emit,
    ticksBehind: number,
  ) {
    this.ticks = new TickQueue(() => mesh.roomNow(), ticksBehind * TICK_MS)
    this.joinedAtLocalMs = mesh.localNow()
  }

  /** Whether the tables are the room's, and not just empty. */
  get hasJoined(): boolean {
    return this.replication.hasJoined
  }

  get isVoter(): boolean {
    return this.mesh.view?.voters.includes(this.mesh.id) ?? false
  }

  /** Every entry up to this index has had its tick. */
  get ranThrough(): number {
    return (this.ticks.firstWaiting ?? this.log.final + 1) - 1
  }

  checkNotLeft(action: string): void {
    if (this.hasLeft) throw new ReckonError('left', `cannot ${action} in a room that was left; join again`)
  }

  /** For a request that has no way to answer no. */
  checkIsPlayer(action: string): void {
    if (this.mesh.isSpectator)
      throw new ReckonError('unauthorized', `a spectator cannot ${action}; join as a player`)
  }

  /** Has the ledger polled as soon as the running code returns. */
  wake(): void {
    this.polledMs = -Infinity
    this.mesh.wake()
  }

  /** Runs one effect whose tick has come. Returns false if there is none. */
  runNextTick(): boolean {
    if (this.ticks.firstWaiting === undefined || !this.mesh.synced) return false
    const hasRun = this.ticks.runNext(this.mesh.roomNow())
    if (hasRun) this.wake()
    return hasRun
  }

  /** Queues a request that no caller waits for. */
  submit(submission: Submission): () => void {
    this.wake()
    return this.requests.add(submission)
  }

  request<Value>(options: RequestOptions, spec: RequestSpec<Value>): Promise<Value> {
    this.requests.checkRoom()
    return this.promises.create(options, (resolve, reject) => {
      const settle = (result: Result | undefined): void => {
        spec.settle?.(result)
        if (result === undefined) return
        if (result === FULL) reject(this.reportFull(spec.operation))
        else if (spec.confirm) spec.confirm(spec.read(result), resolve)
        else if (!spec.onTick) resolve(spec.read(result))
        else this.afterTick(() => resolve(spec.read(result)))
      }
      const withdraw = this.submit({ operation: spec.operation, isReady: spec.isReady, settle })
      spec.begin?.()
      return () => {
        withdraw()
        this.wake()
      }
    })
  }

  /** Runs something once every entry that is final now has had its tick. */
  afterTick(run: () => void): void {
    this.ticks.add(this.log.final, this.lastTick, run)
  }

  send(peerId: NodeId, message: LedgerMessage): void {
    this.mesh.send(peerId, this.topic, message)
    this.wake()
  }

  hears(peerId: NodeId): boolean {
    return this.isHeard.get(peerId) ?? false
  }

  isConnecting(peerId: NodeId): boolean {
    return this.mesh.hasPeer(peerId) && !this.isHeard.has(peerId)
  }

  /** Whether a node has left or timed out, as far as this one can tell. */
  isAbsent(node: NodeId): boolean {
    return node !== this.mesh.id && !this.mesh.hasPeer(node) && !this.mesh.view?.voters.includes(node)
  }

  vet({ operation, serial }: Request, from: NodeId): string | undefined {
    const isDuty = serial === 0 && from === this.mesh.id
    // Waiting for the log and holding a copy of a shared state are all that watching takes.
    const isWatching = operation.op === 'pass' || operation.op === 'keep'
    if (this.mesh.players.isSpectator(from) && !isDuty && !isWatching) return 'a spectator only watches'
    for (const rule of this.rules) {
      const refusal = rule.vet?.(operation, from)
      if (refusal !== undefined) return refusal
    }
    return undefined
  }

  lastFinalSerial(node: NodeId): number {
    return this.tables.receipts.get(node)?.last ?? 0
  }

  saveTables(): TableRows {
    return saveTables(this.tables)
  }

  install(snapshot: Snapshot): void {
    const { final } = this.log
    const epoch = epochOfIndex(snapshot.epochStarts, final)
    const hasForked = snapshot.index < final || (epoch !== undefined && epoch !== this.log.epochAt(final))
    this.restore(
      snapshot,
      hasForked ? 'the room went on without any node that held its last entries' : undefined,
    )
  }

  gapFindings(): Operation[] {
    return this.gaps.findings()
  }

  onClockStep(): void {
    this.wake()
  }

  onView(view: View): void {
    this.wake()
    const isReplaced = this.incarnation !== undefined && this.incarnation !== view.incarnation
    if (this.incarnation !== view.incarnation) this.gaps.onFirstView(view)
    this.incarnation = view.incarnation
    this.replication.onView(view)
    if (!isReplaced) return
    this.handoff = undefined
    this.joinedAtLocalMs = this.mesh.localNow()
    this.restore(undefined, 'the room was founded twice, and the server kept the other one')
  }

  onOpen(peerId: NodeId): void {
    this.onClose(peerId)
    this.isHeard.set(peerId, true)
  }

  onSilence(peerId: NodeId, silent: boolean): void {
    this.wake()
    this.isHeard.set(peerId, !silent)
  }

  onClose(peerId: NodeId): void {
    this.wake()
    this.isHeard.delete(peerId)
    this.replication.onLinkLost(peerId)
    for (const rule of this.rules) rule.onLinkLost?.(peerId)
  }

  onMessage(peerId: NodeId, unchecked: unknown): void {
    this.wake()
    const message = decodeLedgerMessage(unchecked)
    this.replication.onMessage(peerId, message)
    for (const rule of this.rules) rule.onMessage?.(peerId, message)
  }

  handOff(serverRelays: boolean): PartingTexts | undefined {
    const { view, id } = this.mesh
    if (!view) return undefined
    const states = this.hasJoined ? this.rules.flatMap((rule) => rule.handOff?.() ?? []) : []
    const { incarnation, epoch } = view
    const tip = this.replication.arbiter?.possiblyFinal ?? this.log.tip
    const farewell = { incarnation, epoch, tip, omitsStates: states.length > 0 && mayHaveSuccessor(view, id) }
    for (const peerId of this.mesh.openPeers()) this.send(peerId, { type: 'farewell', farewell })
    // Even where all others vote: they may be leaving too, just as a node joins that this one has yet to hear of.
    const copy = this.hasJoined && serverRelays ? copyLedger(this, this.ranThrough, states) : undefined
    return writeHandoff(this, view, farewell, copy)
  }

  onHandoff(text: string): void {
    this.wake()
    const { from, farewell, copy } = decodeHandoff(text)
    if (farewell.incarnation !== this.incarnation) return
    this.gaps.noteFarewell(from, farewell)
    if (copy && isBetter(copy, this.handoff?.copy)) this.handoff = { from, copy }
  }

  onLeave(): void {
    this.hasLeft = true
    this.requests.clear()
    this.ticks.clear()
    this.promises.leave()
  }

  poll(localMs: number): number {
    if (!this.mesh.synced) return Infinity
    const dueMs = Math.min(this.nextPollMs, this.polledMs + IDLE_POLL_MS)
    if (localMs < dueMs) return dueMs
    this.polledMs = localMs
    this.nextPollMs = this.work(localMs)
    return this.nextPollMs
  }

  private work(localMs: number): number {
    const roomMs = this.mesh.roomNow()
    if (!this.hasJoined) this.joinedAtMs = roomMs - (localMs - this.joinedAtLocalMs)

    if (this.handoff) this.inherit(this.handoff)
    this.replication.advance(this.joinedAtMs, this.delayMs)
    let nextRoomMs = Math.min(this.doDuties(roomMs), this.ticks.nextMs)
    for (const rule of this.rules) nextRoomMs = Math.min(nextRoomMs, rule.poll?.(roomMs) ?? Infinity)
    // Room time is slewed, so waking at the exact moment could be a hair early.
    const nextLocalMs = localMs + Math.max(nextRoomMs - roomMs, 0) + 0.25
    return Math.min(nextLocalMs, this.replication.flush(localMs))
  }

  /**
   * A successor takes any copy. Another member takes that of a lost voter before it greets the successor, which then
   * gives its place to whoever holds the most.
   */
  private inherit({ from, copy }: { from: NodeId; copy: LedgerCopy }): void {
    const { isSucceeding, follower } = this.replication
    const isWanted =
      isSucceeding || (!this.isVoter && !follower && this.gaps.open.some(({ nodes }) => nodes.includes(from)))
    const tip = tipOf(copy)
    const isOutrun = this.ranThrough > tip[1] && !isAhead(tip, this.log.tip)
    if (isWanted || isOutrun || this.isVoter) this.handoff = undefined
    if (!isWanted) return
    // A state is of use only if every transaction after it has yet to run here.
    const states = copy.states.filter(({ index }) => index >= this.ranThrough)
    adoptLog(this, copy)
    this.replication.hasJoined = true
    for (const rule of this.rules) rule.inherit?.(states)
  }

  private doDuties(roomMs: number): number {
    const { arbiter } = this.replication
    if (!arbiter || (this.lastDuty?.by === arbiter && this.lastDuty.index > this.log.final)) return Infinity
    // Duties are ordered directly and never retried: a successor may see things differently.
    const order = (operation: Operation): void => {
      arbiter.order({ serial: 0, open: 0, operation }, this.mesh.id)
      this.lastDuty = { index: this.log.last, by: arbiter }
      this.wake()
    }
    return Math.min(...this.rules.map((rule) => rule.duty?.(roomMs, order) ?? Infinity))
  }

  private apply(entry: Entry, index: number): void {
    const { serial, open, from } = entry
    this.noteTiming(entry)

    let result: Result | undefined = entry.refusal
    if (result === undefined) {
      for (const rule of this.rules) result = rule.apply(entry, index) ?? result
    }
    if (serial === 0) return
    const receipt = this.tables.receipts.get(from)
    const unseen = open > 0 ? (receipt?.results.slice(-open) ?? []) : []
    const next = { last: serial, results: [...unseen, result ?? true] }
    this.tables.receipts.set(from, next)
    if (from === this.mesh.id) this.requests.settle(next)
  }

  private noteTiming({ tick, atMs, epoch }: Entry): void {
    this.lastTick = tick
    this.delayMs = tick * TICK_MS - atMs
    // An entry that waited for a change of view says nothing about the network.
    if (epoch !== this.mesh.view?.epoch || !this.isVoter) return
    const lagMs = this.mesh.roomNow() - atMs - this.ticks.behindMs
    this.replication.follower?.noteLag(lagMs, lagMs > this.delayMs)
  }

  private restore(snapshot: Snapshot | undefined, resetReason: string | undefined): void {
    const isReset = resetReason !== undefined
    // The ticks of another ledger mean nothing from here on.
    if (isReset) while (this.ticks.runNext(Infinity));
    const isReturning = this.hasJoined && !isReset
    const before = this.saveTables()
    const fromIndex = isReset ? 0 : this.log.final
    this.log.restore(snapshot ?? { index: 0, tick: 0, epochStarts: [] }, isReset)
    loadTables(this.tables, snapshot?.tables)
    this.lastTick = snapshot?.missed.at(-1)?.[1].tick ?? 0

    const skippedEntries = this.log.final - fromIndex
    // In the queue, so that it comes exactly where the gap is.
    if (isReturning) this.ticks.add(fromIndex + 1, 0, () => this.emit('resync', { skippedEntries }))

    for (const rule of this.rules) rule.restore?.({ before, fromIndex, snapshot, isReset })
    const receipt = this.tables.receipts.get(this.mesh.id)
    if (receipt) this.requests.settle(receipt)
    if (isReset) this.emit('reset', { reason: resetReason })
  }

  private reportFull({ op }: Operation): ReckonError {
    const message = `${FULL}: "${op}" would pass the 4 MiB of its table; release or remove what is no longer needed`
    const error = new ReckonError('limit-exceeded', message)
    this.emit('error', error)
    return error
  }
}

import { TICK_MS } from '../../protocol/acts.js'
import type { Entry, LedgerMessage, Request, Snapshot } from '../../protocol/ledger.js'
import { decodeLedgerMessage, encodeLedgerMessage } from '../../protocol/ledger-codec.js'
import type { NodeId, View } from '../../protocol/signaling.js'
import type { Act, Result } from '../../protocol/world.js'
import type { ReckonError } from '../api/error.js'
import { Promises } from '../api/promises.js'
import type { RequestOptions } from '../api/world.js'
import { type Envelope, type MeshPort, type Service, Topic, type Urgency } from '../mesh/service.js'
import type { ReplicationHost } from './log/host.js'
import { Log } from './log/log.js'
import { Replication } from './log/replication.js'
import { Requests, type Submission, type Waiting } from './log/requests.js'
import type { Machine } from './machine.js'
import { TickQueue } from './tick-queue.js'

/** On a busy link the next message carries the copy soon enough, and spare packets would only fill a thin line. */
const SPARE_EVERY_MS = 250
const SPARES_AT_ONCE = 8

/**
 * Most polls are for packets of motion. Those concern the ledger only by making room on a link or slewing the
 * clock, so it looks this seldom unless it has had an input of its own.
 */
const IDLE_POLL_MS = 50

/** Called once a request is final. */
export type Answer<Value> = (
  result: Result,
  resolve: (value: Value) => void,
  reject: (error: ReckonError) => void,
  serial: number,
) => void

/** The log as a service on the mesh: it feeds final entries to a machine, and this node's requests to the log. */
export class Ledger implements Service, ReplicationHost {
  readonly topic: Topic = Topic.ledger
  readonly log: Log = new Log(
    (entry, index) => (entry.refusal ? this.machine.forget(entry) : this.machine.foresee(entry, index)),
    (entry) => this.apply(entry),
  )
  readonly promises: Promises = new Promises()
  readonly ticks: TickQueue
  delayMs = 0
  lastTick = 0

  private readonly requests = new Requests()
  private readonly replication = new Replication(this, this.requests)
  /** By peer: false once it has been silent for 5 s. Missing while its link is first being opened. */
  private readonly isHeard = new Map<NodeId, boolean>()
  /** By peer: the local time at which the spare packets sent to it are paid off. */
  private readonly spareDebts = new Map<NodeId, number>()
  private incarnation: number | undefined
  /** When it was last polled, or `-Infinity` if it has had an input since; and the time that it then asked for. */
  private polledMs = -Infinity
  private nextPollMs = Infinity

  constructor(
    readonly mesh: MeshPort,
    readonly machine: Machine,
    readonly prefersArbiter: boolean,
    ticksBehind: number,
  ) {
    this.ticks = new TickQueue(() => mesh.roomNow(), ticksBehind * TICK_MS)
  }

  /** Whether this node has followed or led the log of this room. */
  get hasJoined(): boolean {
    return this.replication.hasJoined
  }

  get isVoter(): boolean {
    return this.mesh.view?.voters.includes(this.mesh.id) ?? false
  }

  /** Has the ledger polled as soon as the running code returns. */
  wake(): void {
    this.polledMs = -Infinity
    this.mesh.wake()
  }

  /** For a lone voter: orders all that is due, and all that this leads to. */
  runAlone(): void {
    for (let last = -1; last < this.log.last; ) {
      last = this.log.last
      this.replication.advance()
    }
  }

  /** Runs one effect whose tick has come. Returns false if there is none. */
  runNextTick(): boolean {
    const hasRun = this.mesh.synced && this.ticks.runNext(this.mesh.roomNow())
    if (hasRun) this.wake()
    return hasRun
  }

  /** Queues a request that no caller waits for. */
  submit(operation: Submission['operation'], settle?: Submission['settle']): Waiting {
    const { mesh } = this
    const nowMs = Math.round(mesh.roomNow())
    const waiting = this.requests.add({ operation, settle }, mesh.synced ? nowMs : undefined)
    if (typeof operation !== 'function' && !mesh.isSpectator)
      this.machine.foresee(this.actOf(mesh.id, { serial: waiting.serial, askedMs: nowMs, operation }))
    this.wake()
    return waiting
  }

  /** `settle` is called even if the caller has stopped waiting. */
  request<Value>(
    options: RequestOptions,
    operation: Submission['operation'],
    answer: Answer<Value>,
    settle?: Submission['settle'],
  ): Promise<Value> {
    this.requests.checkRoom()
    return this.promises.create(options, (resolve, reject) => {
      const waiting: Waiting = this.submit(operation, (result) => {
        settle?.(result)
        if (result !== undefined) answer(result, resolve, reject, waiting.serial)
      })
      return () => {
        if (this.requests.withdraw(waiting))
          this.machine.forget({ from: this.mesh.id, serial: waiting.serial })
        this.wake()
      }
    })
  }

  /** Runs something once every entry that is final now has had its tick. */
  afterTick(run: () => void): void {
    this.ticks.add(this.lastTick, run)
  }

  /** For a leaver: the entries that it does not know to be final, and all its own requests that are not. */
  openActs(): Act[] {
    const { log, mesh } = this
    const held = log.after(log.final, Infinity).filter(({ serial, refusal }) => serial > 0 && !refusal)
    const own = this.requests.take(mesh.roomNow(), true).map((request) => this.actOf(mesh.id, request))
    return [...held, ...own]
  }

  send(peerId: NodeId, message: LedgerMessage, urgency: Urgency = 'high'): void {
    const localMs = this.mesh.localNow()
    const debtUntilMs = Math.max(localMs, this.spareDebts.get(peerId) ?? 0) + SPARE_EVERY_MS
    const isBusy = debtUntilMs - localMs > SPARES_AT_ONCE * SPARE_EVERY_MS
    if (urgency === 'high' && !isBusy) this.spareDebts.set(peerId, debtUntilMs)
    const spent = urgency === 'high' && isBusy ? 'normal' : urgency
    this.mesh.send(peerId, this.topic, encodeLedgerMessage(message), spent)
    this.wake()
  }

  hears(peerId: NodeId): boolean {
    return this.isHeard.get(peerId) ?? false
  }

  isConnecting(peerId: NodeId): boolean {
    return this.mesh.hasPeer(peerId) && !this.isHeard.has(peerId)
  }

  /** The server's view says who has left. But a node that has only lost the server plays on for as long as it is heard. */
  isGone(node: NodeId): boolean {
    const { view, id } = this.mesh
    if (node === id || !view || this.hears(node)) return false
    return !view.members.includes(node) || (view.silent?.includes(node) ?? false)
  }

  install(snapshot: Snapshot, hasStood: boolean): void {
    this.log.restore(snapshot)
    this.lastTick = snapshot.tick
    this.machine.install(snapshot.world, hasStood)
    this.settle()
  }

  onClockStep(): void {
    this.machine.onClockStep()
    this.wake()
  }

  onView(view: View): void {
    this.wake()
    if ((this.incarnation ?? view.incarnation) !== view.incarnation) {
      this.log.restore({ index: 0, tick: 0, epochStarts: [] })
      this.machine.onAnotherRoom()
      this.lastTick = 0
    }
    this.incarnation = view.incarnation
    this.replication.onView(view)
    this.machine.onView(view)
  }

  onOpen(peerId: NodeId): void {
    this.replication.onLinkLost(peerId)
    this.onSilence(peerId, false)
  }

  onSilence(peerId: NodeId, silent: boolean): void {
    this.wake()
    this.isHeard.set(peerId, !silent)
    this.machine.onLink(peerId)
  }

  onClose(peerId: NodeId): void {
    this.wake()
    this.isHeard.delete(peerId)
    this.spareDebts.delete(peerId)
    this.replication.onLinkLost(peerId)
    this.machine.onLink(peerId)
  }

  onMessage(peerId: NodeId, bytes: unknown): void {
    this.wake()
    const message = decodeLedgerMessage(bytes)
    if (message.type === 'submit' && message.session === 0) {
      if (this.mesh.players.isSpectator(peerId)) return
      for (const request of message.requests) this.machine.foresee(this.actOf(peerId, request))
    } else {
      this.replication.onMessage(peerId, message)
      this.machine.onMessage(peerId, message)
    }
  }

  onProgress(peerId: NodeId): void {
    this.replication.follower?.referral?.onProgress(peerId)
  }

  goodbye(serverRelays: boolean): Envelope {
    return this.machine.goodbye(serverRelays)
  }

  onGoodbye(from: NodeId, bytes: Uint8Array, roomMs: number): void {
    this.machine.onGoodbye(from, bytes, roomMs)
  }

  onLeave(): void {
    this.requests.clear()
    this.ticks.clear()
    this.promises.leave()
  }

  poll(localMs: number): number {
    if (!this.mesh.synced) return Infinity
    const dueMs = Math.min(this.nextPollMs, this.polledMs + IDLE_POLL_MS)
    if (localMs < dueMs) return dueMs
    this.polledMs = localMs
    const dutyMs = this.replication.advance()
    const roomMs = this.mesh.roomNow()
    const nextRoomMs = Math.min(dutyMs, this.machine.poll(roomMs), this.ticks.nextMs)
    // Room time is slewed, so waking at the exact moment could be a hair early.
    this.nextPollMs = Math.min(
      localMs + Math.max(nextRoomMs - roomMs, 0) + 0.25,
      this.replication.flush(localMs),
    )
    return this.nextPollMs
  }

  /** A request as it would be if it were ordered at once. */
  private actOf(from: NodeId, request: Request): Act {
    const player = this.mesh.players.playerOf(from)
    const atMs = request.askedMs
    const tick = Math.ceil((atMs + this.delayMs) / TICK_MS)
    return { ...request, from, player: player === from ? undefined : player, atMs, tick }
  }

  private apply(entry: Entry): void {
    this.noteTiming(entry)
    this.machine.apply(entry)
    this.settle()
  }

  private settle(): void {
    this.requests.settle((serial) => this.machine.resultOf(this.mesh.id, serial))
  }

  private noteTiming({ tick, atMs, epoch, operation }: Entry): void {
    this.lastTick = tick
    if (operation.op === 'load') return
    this.delayMs = tick * TICK_MS - atMs
    // An entry that waited for a change of view says nothing about the network.
    if (epoch !== this.mesh.view?.epoch || !this.isVoter) return
    const lagMs = this.mesh.roomNow() - atMs - this.ticks.behindMs
    this.replication.follower?.noteLag(lagMs, lagMs > this.delayMs)
  }
}

import {
  type Entry,
  MAX_OPEN_REQUESTS,
  type MessageOf,
  type Request,
  TICK_MS,
  type Tip,
} from '../../../protocol/ledger.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { MAX_MEMBERS, type NodeId, type View } from '../../../protocol/signaling.js'
import type { Probation } from '../health/probation.js'
import { VoterWatch } from '../health/voter-watch.js'
import { DistributionDelay } from './delay.js'
import { FollowerProgress } from './follower-progress.js'
import type { ReplicationHost } from './host.js'

/** A member this many entries behind is not worth waiting for yet. */
const MAX_INVITE_GAP = MAX_OPEN_REQUESTS
/** How long a lone voter waits for a node that has just joined, so that what it grants outlives it. */
const NEWCOMER_WAIT_MS = 3000

/** Orders requests, replicates them, and makes them final. Lives for as long as the views name this node. */
export class Arbiter {
  private readonly followers = new Map<NodeId, FollowerProgress>()
  /**
   * Members that may ask for a vote in this epoch. The server can grant it, and make such a node the arbiter,
   * before this node hears of it; so they count as voters from the moment they are invited.
   */
  private readonly invited = new Set<NodeId>()
  /** By node: its last request among the entries that are not final yet. */
  private readonly pendingSerials = new Map<NodeId, number>()
  /** By member: the local time until which it is waited for. */
  private readonly newcomers = new Map<NodeId, number>()
  /** Where the log ended when this node took over. */
  private readonly inherited: number
  private readonly delay: DistributionDelay
  private readonly watch: VoterWatch

  constructor(
    private readonly host: ReplicationHost,
    private view: View,
    private readonly probation: Probation,
    inheritedDelayMs: number,
  ) {
    for (const entry of host.log.after(host.log.final, Infinity)) this.notePending(entry)
    if (host.log.last === 0) this.expect(view.members)
    this.delay = new DistributionDelay(inheritedDelayMs)
    this.watch = new VoterWatch(host, view)
    this.inherited = host.log.last
    for (const operation of host.gapFindings()) this.order({ serial: 0, open: 0, operation }, host.mesh.id)
  }

  /** The last entry that any node can have taken for final. An earlier arbiter may have said so of those inherited. */
  get possiblyFinal(): Tip {
    const { log } = this.host
    const index = Math.max(log.final, this.inherited)
    return log.tipAt(index)
  }

  onView(view: View): void {
    // A restarted server may not know of a vote that it gave, until the node that holds it is back.
    const mayHaveVote = (node: NodeId): boolean =>
      view.epoch === this.view.epoch || (view.restoredFrom !== undefined && view.members.includes(node))
    for (const node of this.invited) if (!mayHaveVote(node)) this.invited.delete(node)
    this.expect(view.members.filter((node) => !this.view.members.includes(node)))
    this.view = view
    this.watch.onView(view)
  }

  onHello(peerId: NodeId, hello: MessageOf<'hello'>): void {
    this.followers.set(peerId, new FollowerProgress(this.host, peerId, hello))
  }

  onLinkLost(peerId: NodeId): void {
    this.followers.delete(peerId)
  }

  onSubmit(peerId: NodeId, { session, requests }: MessageOf<'submit'>): void {
    if (this.followers.get(peerId)?.session !== session) return
    const { last, final } = this.host.log
    if (last - final > MAX_OPEN_REQUESTS * MAX_MEMBERS) throw new MalformedError('too many open requests')
    for (const request of requests) this.order(request, peerId)
  }

  onAck(peerId: NodeId, { session, epoch, index, lagMs, isArbiterSlow }: MessageOf<'ack'>): void {
    const follower = this.followers.get(peerId)
    if (follower?.session !== session) return
    follower.findsArbiterSlow = isArbiterSlow ?? false
    follower.acked = { epoch, index }
    if (lagMs !== undefined && this.view.voters.includes(peerId)) this.delay.observe(lagMs)
  }

  order(request: Request, from: NodeId): void {
    const { mesh, log } = this.host
    const lastSerial = Math.max(this.pendingSerials.get(from) ?? 0, this.host.lastFinalSerial(from))
    const isRetry = request.serial > 0 && request.serial <= lastSerial
    if (isRetry) return

    const atMs = Math.round(mesh.roomNow())
    const roundTrips = this.view.voters.map((voter) => mesh.rttMs(voter) ?? 0)
    const delayMs = this.delay.current(mesh.localNow(), Math.max(...roundTrips))
    // When the delay falls, ticks still must not run backwards along the log.
    const tick = Math.max(Math.ceil((atMs + delayMs) / TICK_MS), log.at(log.last)?.tick ?? log.finalTick)
    const refusal = this.host.vet(request, from)
    const playerId = mesh.players.playerOf(from)
    const entry = {
      ...request,
      from,
      player: playerId === from ? undefined : playerId,
      epoch: this.view.epoch,
      atMs,
      tick,
      refusal,
    }
    log.append(entry)
    this.notePending(entry)
  }

  /** Makes final what everyone who counts has acknowledged. */
  finalize(): void {
    const { log } = this.host
    this.dropNewcomers()
    if (log.final === log.last) this.pendingSerials.clear()
    else log.finalize(Math.min(log.last, ...this.awaited().map((node) => this.ackedBy(node))))
  }

  /** Returns the local time at which it next has something to do. */
  flush(localMs: number): number {
    const { log } = this.host
    const watchMs = this.watch.poll(localMs, {
      counted: this.counted(),
      heldBy: (node) => this.heldBy(node),
      findsArbiterSlow: (node) => this.followers.get(node)?.findsArbiterSlow ?? false,
    })
    for (const [peerId, follower] of this.followers) {
      if (this.isReadyToVote(peerId, localMs)) this.invited.add(peerId)
      follower.flush(this.invited.has(peerId) ? this.view.epoch : undefined)
    }
    const giveUpMs = log.final < log.last ? Math.min(...this.newcomers.values()) : Infinity
    return Math.min(giveUpMs, watchMs)
  }

  private notePending({ from, serial }: Entry): void {
    if (serial > 0) this.pendingSerials.set(from, serial)
  }

  private expect(members: readonly NodeId[]): void {
    const { mesh } = this.host
    for (const node of members)
      if (!mesh.players.isSpectator(node)) this.newcomers.set(node, mesh.localNow() + NEWCOMER_WAIT_MS)
  }

  private dropNewcomers(): void {
    const { members, voters } = this.view
    for (const [node, untilMs] of this.newcomers) {
      const isOver = this.host.mesh.localNow() >= untilMs || !members.includes(node) || voters.includes(node)
      if (isOver) this.newcomers.delete(node)
    }
  }

  private awaited(): NodeId[] {
    const isAlone = this.view.voters.length === 1
    return isAlone ? [...this.counted(), ...this.newcomers.keys()] : this.counted()
  }

  private counted(): NodeId[] {
    return [...this.view.voters, ...this.invited].filter((node) => node !== this.host.mesh.id)
  }

  /** An acknowledgement from another epoch says nothing: its sender may have followed someone else since. */
  private ackedBy(node: NodeId): number {
    const acked = this.followers.get(node)?.acked
    return acked?.epoch === this.view.epoch ? acked.index : -1
  }

  /** For judging a node's pace. One that must acknowledge again in a new epoch is not behind with what is final. */
  private heldBy(node: NodeId): number {
    const { final } = this.host.log
    const acked = this.followers.get(node)?.acked
    if (!acked || acked.index < 0) return final
    return acked.epoch === this.view.epoch ? acked.index : Math.min(acked.index, final)
  }

  /** A lone voter takes anyone, since a slow second copy of the ledger is better than none. */
  private isReadyToVote(node: NodeId, localMs: number): boolean {
    const { voters, members } = this.view
    if (voters.includes(node) || !members.includes(node) || !this.host.hears(node)) return false
    if (this.host.mesh.players.isSpectator(node)) return false
    const isWanted =
      voters.length === 1 || (this.probation.isOver(node, localMs) && this.watch.isFitToVote(node, localMs))
    return isWanted && this.ackedBy(node) >= Math.max(0, this.host.log.final - MAX_INVITE_GAP)
  }
}

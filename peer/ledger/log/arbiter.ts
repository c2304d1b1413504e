import { TICK_MS } from '../../../protocol/acts.js'
import { type Entry, MAX_OPEN_REQUESTS, type MessageOf, type Request } from '../../../protocol/ledger.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { MAX_MEMBERS, MAX_VOTERS, type NodeId, type View } from '../../../protocol/signaling.js'
import { idOf, type Operation } from '../../../protocol/world.js'
import { Topic } from '../../mesh/service.js'
import type { Probation } from '../health/probation.js'
import { VoterWatch } from '../health/voter-watch.js'
import type { Order } from '../machine.js'
import { DistributionDelay } from './delay.js'
import { FollowerProgress } from './follower-progress.js'
import type { ReplicationHost } from './host.js'
import { WINDOW_BYTES } from './referrals.js'

/** A member this many entries behind is not worth waiting for yet. */
const MAX_INVITE_GAP = MAX_OPEN_REQUESTS
/** How long a lone voter waits for a node that has just joined, so that what it grants outlives it. */
const NEWCOMER_WAIT_MS = 3000
/** How far the time at which an act says that it was asked for may be from when it is ordered. */
const MAX_ASKED_BEFORE_MS = 60_000
const MAX_ASKED_AFTER_MS = 1000

type Asked = Request & { from: NodeId; player?: string | undefined }

/** Orders requests, replicates them, and makes them final. Lives for as long as the views name this node. */
export class Arbiter {
  private readonly followers = new Map<NodeId, FollowerProgress>()
  /**
   * Members that may ask for a vote in this epoch. The server can grant it, and make such a node the arbiter,
   * before this node hears of it; so they count as voters from the moment they are invited.
   */
  private readonly invited = new Set<NodeId>()
  /** Requests that wait to be ordered, as they do while two copies meet. */
  private readonly inbox: Asked[] = []
  /** The acts among the entries that are not final yet. */
  private readonly pending = new Set<string>()
  private meeting: { index: number; done(): void } | undefined
  /** A duty is ordered once: more are looked for only when this entry is final. */
  private lastDuty = 0
  private quorum = { epoch: -1, nodes: [] as NodeId[] }
  /** By member: the local time until which it is waited for. */
  private readonly newcomers = new Map<NodeId, number>()
  private readonly delay = new DistributionDelay()
  private readonly watch: VoterWatch

  constructor(
    private readonly host: ReplicationHost,
    private view: View,
    private readonly probation: Probation,
  ) {
    // A leaver's world holds what users were told, and this node's entries from before the gap must not overrule that.
    if (host.log.tip[0] < (view.gap ?? 0) && view.voters.length === 1 && host.machine.nextVisitor())
      this.inbox.push(...host.log.takeTail().filter(({ serial }) => serial > 0))
    for (const entry of host.log.after(host.log.final, Infinity)) this.pending.add(idOf(entry))
    this.lastDuty = host.log.last
    if (host.log.last === 0) this.expect(view.members)
    this.watch = new VoterWatch(host, this.followers, view)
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
    const helper = hello.tip || this.followers.has(peerId) ? undefined : this.helperIfBusy()
    this.followers.set(peerId, new FollowerProgress(this.host, peerId, hello, helper))
  }

  onLinkLost(peerId: NodeId): void {
    this.followers.delete(peerId)
  }

  onSubmit(peerId: NodeId, { session, requests }: MessageOf<'submit'>): void {
    if (this.followers.get(peerId)?.session !== session) return
    const { last, final } = this.host.log
    if (last - final + this.inbox.length > MAX_OPEN_REQUESTS * MAX_MEMBERS)
      throw new MalformedError('too many open requests')
    for (const request of requests) this.inbox.push({ ...request, from: peerId })
  }

  onCopy(peerId: NodeId, { session, copy }: MessageOf<'copy'>): void {
    const follower = this.followers.get(peerId)
    if (follower?.session === session) follower.bring(copy)
  }

  onAck(peerId: NodeId, { session, epoch, index, lagMs, isArbiterSlow }: MessageOf<'ack'>): void {
    const follower = this.followers.get(peerId)
    if (follower?.session !== session) return
    follower.findsArbiterSlow = isArbiterSlow ?? false
    follower.acked = { epoch, index }
    if (lagMs !== undefined && this.view.voters.includes(peerId))
      this.delay.observe(this.host.mesh.localNow(), lagMs)
  }

  /** Orders what is due, and what `takeOwn` gives. Returns the room time at which a duty next is due. */
  advance(takeOwn: () => Request[]): number {
    const { log, mesh, machine } = this.host
    this.finalize()
    if (this.isMeeting()) return Infinity
    const order: Order = (what) => {
      if ('op' in what) this.orderOwn(what)
      else this.order(what)
      this.lastDuty = log.last
    }
    const nextMs = log.final >= this.lastDuty ? machine.duty(mesh.roomNow(), order) : Infinity
    // A lone voter's duties are final at once, and the first of them may found the world.
    this.finalize()
    for (const asked of this.inbox.splice(0)) this.order(asked)
    for (const request of takeOwn()) this.order({ ...request, from: mesh.id })
    return nextMs
  }

  /** Returns the local time at which it next has something to do. */
  flush(localMs: number): number {
    const { log, mesh } = this.host
    const standbys = this.standbys()
    let nextMs = this.watch.poll(localMs, this.counted(), standbys)
    const byRoundTrip = (a: NodeId, b: NodeId): number => (mesh.rttMs(a) ?? 0) - (mesh.rttMs(b) ?? 0)
    for (const node of standbys.sort(byRoundTrip))
      if (this.hasSeatFor(node) && this.isReadyToVote(node, localMs)) this.invited.add(node)
    const { epoch } = this.view
    const nodes = this.awaited()
    if (epoch !== this.quorum.epoch || nodes.join() !== this.quorum.nodes.join())
      this.quorum = { epoch, nodes }
    this.sendEarly([...nodes, ...standbys])
    log.neededAfter = Infinity
    for (const [peerId, follower] of this.followers) {
      nextMs = Math.min(
        nextMs,
        follower.flush(localMs, this.quorum, this.invited.has(peerId) ? epoch : undefined),
      )
      log.neededAfter = Math.min(log.neededAfter, follower.sent)
    }
    return log.final < log.last ? Math.min(nextMs, ...this.newcomers.values()) : nextMs
  }

  /** The member that is to serve the next joiner's snapshot, if this node has enough on its way. */
  private helperIfBusy(): FollowerProgress | undefined {
    const { host } = this
    let queuedBytes = 0
    let helper: FollowerProgress | undefined
    for (const [node, follower] of this.followers) {
      queuedBytes += host.mesh.queuedBytes(node, Topic.ledger)
      const isAble = host.hears(node) && !host.mesh.players.isSpectator(node)
      if (isAble && follower.load < (helper?.load ?? Infinity)) helper = follower
    }
    return queuedBytes > WINDOW_BYTES ? helper : undefined
  }

  /** These get the whole log now, and not only what is final. */
  private sendEarly(nodes: Iterable<NodeId>): void {
    for (const node of nodes) {
      const follower = this.followers.get(node)
      if (follower) follower.wantedUpTo = this.host.log.last
    }
  }

  /** Has each copy that was brought meet the room's world, one at a time and with nothing else in flight. */
  private isMeeting(): boolean {
    const { log, machine } = this.host
    for (;;) {
      if (this.meeting && log.final < this.meeting.index) return true
      this.meeting?.done()
      this.meeting = undefined
      const visitor =
        machine.nextVisitor() ?? [...this.followers.values()].find((each) => each.visitor)?.visitor
      if (!visitor || log.final < log.last) return visitor !== undefined
      const { operation, stands } = machine.meet(visitor.copy)
      if (operation) this.orderOwn(operation)
      this.meeting = { index: log.last, done: () => visitor.done(stands) }
      this.finalize()
    }
  }

  /** Never retried: a successor may see things differently. */
  private orderOwn(operation: Operation): void {
    const { mesh } = this.host
    this.order({ from: mesh.id, serial: 0, askedMs: Math.round(mesh.roomNow()), operation })
  }

  private order(asked: Asked): void {
    const { mesh, log, machine, lastTick } = this.host
    const { from, serial, operation, player = mesh.players.playerOf(from) } = asked
    if (serial > 0 && (this.pending.has(idOf(asked)) || machine.resultOf(from, serial) !== undefined)) return
    const atMs = Math.round(mesh.roomNow())
    const roundTrips = this.view.voters.map((voter) => mesh.rttMs(voter) ?? 0)
    const delayMs = this.delay.current(mesh.localNow(), Math.max(...roundTrips))
    this.pending.add(idOf(asked))
    const entry = {
      from,
      player: player === from ? undefined : player,
      serial,
      operation,
      epoch: this.view.epoch,
      askedMs: Math.round(
        Math.min(Math.max(asked.askedMs, atMs - MAX_ASKED_BEFORE_MS), atMs + MAX_ASKED_AFTER_MS),
      ),
      atMs,
      // When the delay falls, ticks still must not run backwards along the log.
      tick: Math.max(Math.ceil((atMs + delayMs) / TICK_MS), log.at(log.last)?.tick ?? 0, lastTick),
      refusal: serial === 0 ? undefined : machine.vet(operation, from),
    }
    log.append(entry)
    // A follower tells the members of its request itself. They predict this node's from the entry.
    const isNews = from === mesh.id && machine.isPredicted(operation)
    this.sendEarly(isNews ? this.followers.keys() : [from, ...machine.awaitersOf(entry)])
    // A lone voter needs nobody's word, and may have more to order once this is final.
    this.host.wake()
  }

  /** Makes final what everyone who counts has acknowledged. */
  private finalize(): void {
    const { log } = this.host
    this.dropNewcomers()
    const through = Math.min(log.last, ...this.awaited().map((node) => this.ackedBy(node)))
    for (let index = log.final + 1; index <= through; index++)
      this.pending.delete(idOf(log.at(index) as Entry))
    log.finalize(through)
    if (log.final === log.last && this.pending.size > 0) this.pending.clear()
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

  /** One that has brought a copy holds nothing of this log until the meeting is final, and loses nothing by that. */
  private awaited(): NodeId[] {
    const counted = this.counted()
    const newcomers = this.view.voters.length === 1 ? [...this.newcomers.keys()].slice(0, MAX_VOTERS - 1) : []
    return [...new Set([...counted, ...newcomers])].filter((node) => !this.followers.get(node)?.visitor)
  }

  private counted(): NodeId[] {
    return [...new Set([...this.view.voters, ...this.invited])].filter((node) => node !== this.host.mesh.id)
  }

  /** The players without a vote for whom the committee has a seat. */
  private standbys(): NodeId[] {
    const counted = this.counted()
    const isFull = counted.length + 1 >= MAX_VOTERS
    const { players } = this.host.mesh
    const nodes = [...this.followers].flatMap(([node, { prefersArbiter }]) =>
      !isFull || prefersArbiter ? [node] : [],
    )
    return nodes.filter(
      (node) => !counted.includes(node) && !players.isSpectator(node) && this.hasSeatFor(node),
    )
  }

  /** The server makes room for a node that is to be the arbiter. One that has just restarted changes no arbiter yet. */
  private hasSeatFor(node: NodeId): boolean {
    const isToLead = this.followers.get(node)?.prefersArbiter === true && !this.host.prefersArbiter
    return (isToLead && this.view.restoredFrom === undefined) || this.counted().length + 1 < MAX_VOTERS
  }

  /** An acknowledgement from another epoch says nothing: its sender may have followed someone else since. */
  private ackedBy(node: NodeId): number {
    const acked = this.followers.get(node)?.acked
    return acked?.epoch === this.view.epoch ? acked.index : -1
  }

  /** A lone voter takes anyone, since a slow second copy of the ledger is better than none. */
  private isReadyToVote(node: NodeId, localMs: number): boolean {
    const { voters, members } = this.view
    if (!members.includes(node) || !this.host.hears(node) || this.followers.get(node)?.visitor) return false
    const isWanted =
      voters.length === 1 || (this.probation.isOver(node, localMs) && this.watch.isFitToVote(node, localMs))
    return isWanted && this.ackedBy(node) >= Math.max(0, this.host.log.final - MAX_INVITE_GAP)
  }
}

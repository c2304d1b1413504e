import type { LedgerMessage, MessageOf, Request, Tip } from '../../../protocol/ledger.js'
import type { NodeId, View } from '../../../protocol/signaling.js'
import { Probation } from '../health/probation.js'
import { Arbiter } from './arbiter.js'
import { Follower } from './follower.js'
import type { ReplicationHost } from './host.js'
import { serveSnapshots } from './referrals.js'
import type { Requests } from './requests.js'
import { Succession } from './succession.js'

/** Gives this node the role that the latest view names, and routes the log's messages to it. */
export class Replication {
  arbiter: Arbiter | undefined
  follower: Follower | undefined
  /** Whether this node has held the ledger of this incarnation at some point. */
  hasJoined = false
  private view: View | undefined
  private succession: Succession | undefined
  private sessions = 0
  private readonly probation = new Probation()
  /** A follower can learn that this node is the arbiter before this node does. */
  private readonly earlyHellos = new Map<NodeId, MessageOf<'hello'>>()
  /** Joiners that wait for this node to be up to date. */
  private readonly fetches = new Map<NodeId, MessageOf<'fetch'>>()

  constructor(
    private readonly host: ReplicationHost,
    private readonly requests: Requests,
  ) {}

  private get tip(): Tip | undefined {
    return this.hasJoined ? this.host.log.tip : undefined
  }

  onView(view: View): void {
    const { mesh } = this.host
    const isSameLedger = view.incarnation === this.view?.incarnation
    if (!isSameLedger) this.hasJoined = false
    // After a gap even a node that keeps its role starts afresh, for others may have led in between.
    if (!isSameLedger || view.gap !== this.view?.gap) {
      this.arbiter = undefined
      this.follower = undefined
      this.succession = undefined
    }
    if (view.arbiter !== mesh.id) {
      this.arbiter = undefined
      this.succession = undefined
    } else if (!this.arbiter && view.voters.length === 1 && this.host.log.tip[0] < (view.gap ?? 0)) {
      this.succession ??= new Succession(mesh)
    }
    if (!this.arbiter) this.host.log.neededAfter = Infinity
    this.probation.onView(isSameLedger ? this.view : undefined, view, mesh.localNow())
    this.view = view
    this.arbiter?.onView(view)
    if (!this.follower?.onView(view)) this.follower = undefined
  }

  /** The link closed or began anew, so any session on it is over. */
  onLinkLost(peerId: NodeId): void {
    this.earlyHellos.delete(peerId)
    this.fetches.delete(peerId)
    this.arbiter?.onLinkLost(peerId)
    if (peerId === this.view?.arbiter) this.follower = undefined
  }

  onMessage(peerId: NodeId, message: LedgerMessage): void {
    if (message.type === 'hello') this.earlyHellos.set(peerId, message)
    else if (message.type === 'submit') this.arbiter?.onSubmit(peerId, message)
    else if (message.type === 'copy') this.arbiter?.onCopy(peerId, message)
    else if (message.type === 'ack' && message.session === 0) this.follower?.onVote(peerId, message)
    else if (message.type === 'ack') this.arbiter?.onAck(peerId, message)
    else if (message.type === 'fetch') this.fetches.set(peerId, message)
    else if (message.type === 'append' || message.type === 'snapshot' || message.type === 'refer')
      this.follow(peerId, message)
  }

  /** Takes up the role once the clock and the link allow, and hands on this node's requests. Returns a duty's room time. */
  advance(): number {
    const { view, host } = this
    if (!view || !host.machine.isReady) return Infinity
    if (view.arbiter === host.mesh.id) return this.maySucceed(view) ? this.lead(view) : Infinity
    if (this.follower?.referral?.advance() === false) this.follower = undefined
    if (this.follower?.established) serveSnapshots(host, this.fetches)
    if (!this.follower && host.hears(view.arbiter)) {
      this.follower = new Follower(host, view, ++this.sessions)
      this.follower.greet(!this.hasJoined)
      this.requests.rewind()
    }
    const requests = this.follower?.established ? this.takeRequests(view) : []
    if (requests.length > 0) this.follower?.submit(requests)
    return Infinity
  }

  flush(localMs: number): number {
    if (this.follower) return this.follower.flush(localMs, this.requests.hasOpen)
    return this.arbiter?.flush(localMs) ?? this.succession?.dueMs ?? Infinity
  }

  private maySucceed(view: View): boolean {
    if (!this.succession) return true
    if (!this.succession.advance(view, this.tip, this.earlyHellos)) return false
    this.succession = undefined
    return true
  }

  /** The other members get them too, so that they can show them a hop from now. The arbiter's entries take as long. */
  private takeRequests({ arbiter }: View): Request[] {
    const { mesh, machine } = this.host
    const taken = this.requests.take(mesh.roomNow())
    const requests =
      arbiter === mesh.id ? [] : taken.filter(({ operation }) => machine.isPredicted(operation))
    for (const peerId of requests.length > 0 ? mesh.openPeers() : [])
      if (peerId !== arbiter) this.host.send(peerId, { type: 'submit', session: 0, requests })
    return taken
  }

  private lead(view: View): number {
    if (!this.arbiter) this.requests.rewind()
    this.arbiter ??= new Arbiter(this.host, view, this.probation)
    this.hasJoined = true
    for (const [peerId, hello] of this.earlyHellos) {
      if (hello.incarnation !== view.incarnation || hello.epoch > view.epoch) continue
      this.earlyHellos.delete(peerId)
      this.arbiter.onHello(peerId, hello)
    }
    return this.arbiter.advance(() => this.takeRequests(view))
  }

  private follow(peerId: NodeId, message: MessageOf<'append' | 'snapshot' | 'refer'>): void {
    const { follower, host, view } = this
    if (message.session !== follower?.session) return
    if (message.type === 'snapshot' && peerId === follower.referral?.node) {
      // A save that this node has brought must meet the world at the arbiter.
      this.hasJoined = !host.machine.copyFor(message.snapshot.world)
      if (this.hasJoined) host.install(message.snapshot, false)
      this.follower = undefined
      return
    }
    if (peerId !== view?.arbiter) return
    try {
      if (message.type === 'append') follower.onAppend(message)
      else if (message.type === 'refer') follower.refer(message.node)
      else if (follower.onSnapshot(message)) this.hasJoined = true
    } catch (error) {
      // The stream has a hole in it, and only a new session mends that.
      this.follower = undefined
      throw error
    }
  }
}

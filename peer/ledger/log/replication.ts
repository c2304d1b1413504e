import { type LedgerMessage, type MessageOf, TICK_MS, type Tip } from '../../../protocol/ledger.js'
import type { NodeId, View } from '../../../protocol/signaling.js'
import { Probation } from '../health/probation.js'
import { Arbiter } from './arbiter.js'
import { Follower } from './follower.js'
import type { ReplicationHost } from './host.js'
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

  constructor(
    private readonly host: ReplicationHost,
    private readonly requests: Requests,
  ) {}

  /** Whether this node has been promoted for want of a voter, and does not lead yet. */
  get isSucceeding(): boolean {
    return this.succession !== undefined
  }

  private get tip(): Tip | undefined {
    return this.hasJoined ? this.host.log.tip : undefined
  }

  onView(view: View): void {
    const { mesh } = this.host
    const isSameLedger = view.incarnation === this.view?.incarnation
    if (!isSameLedger) this.hasJoined = false
    // After a gap even a node that keeps its role starts afresh, for others may have led in between.
    if (!isSameLedger || view.gaps?.at(-1)?.epoch !== this.view?.gaps?.at(-1)?.epoch) {
      this.arbiter = undefined
      this.follower = undefined
      this.succession = undefined
    }
    if (view.arbiter !== mesh.id) {
      this.arbiter = undefined
      this.succession = undefined
    } else if (!this.arbiter && view.voters.length === 1 && this.host.gapFindings().length > 0) {
      this.succession ??= new Succession(mesh)
    }
    this.probation.onView(isSameLedger ? this.view : undefined, view, mesh.localNow())
    this.view = view
    this.arbiter?.onView(view)
    if (!this.follower?.onView(view)) this.follower = undefined
  }

  /** The link closed or began anew, so any session on it is over. */
  onLinkLost(peerId: NodeId): void {
    this.earlyHellos.delete(peerId)
    this.arbiter?.onLinkLost(peerId)
    if (peerId === this.view?.arbiter) this.follower = undefined
  }

  onMessage(peerId: NodeId, message: LedgerMessage): void {
    if (message.type === 'hello') this.earlyHellos.set(peerId, message)
    else if (message.type === 'submit') this.arbiter?.onSubmit(peerId, message)
    else if (message.type === 'ack') this.arbiter?.onAck(peerId, message)
    else if (message.type === 'append' || message.type === 'snapshot') this.follow(peerId, message)
  }

  /** Takes up the role once the clock and the link allow, and hands on this node's requests. */
  advance(joinedAtMs: number, delayMs: number): void {
    const { view, host } = this
    if (!view) return
    if (view.arbiter === host.mesh.id) {
      if (this.maySucceed(view)) this.lead(view, delayMs)
      return
    }
    if (!this.follower && host.hears(view.arbiter)) {
      this.follower = new Follower(host, view, ++this.sessions)
      this.follower.greet(!this.hasJoined, Math.floor(joinedAtMs / TICK_MS))
      this.requests.rewind()
    }
    if (!this.follower?.established) return
    const requests = this.requests.take()
    if (requests.length > 0) this.follower.submit(requests)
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

  private lead(view: View, delayMs: number): void {
    if (!this.arbiter) this.requests.rewind()
    this.arbiter ??= new Arbiter(this.host, view, this.probation, delayMs)
    this.hasJoined = true
    for (const [peerId, hello] of this.earlyHellos) {
      if (hello.incarnation !== view.incarnation || hello.epoch > view.epoch) continue
      this.earlyHellos.delete(peerId)
      this.arbiter.onHello(peerId, hello)
    }
    this.arbiter.finalize()
    const requests = this.requests.take()
    for (const request of requests) this.arbiter.order(request, this.host.mesh.id)
    // A lone voter needs nobody's word, and may have more requests than one window.
    if (requests.length > 0) this.host.wake()
  }

  private follow(peerId: NodeId, message: MessageOf<'append' | 'snapshot'>): void {
    const { follower } = this
    if (peerId !== this.view?.arbiter || message.session !== follower?.session) return
    try {
      if (message.type === 'append') follower.onAppend(message)
      else follower.onSnapshot(message)
      this.hasJoined ||= message.type === 'append' || message.done
    } catch (error) {
      // The stream has a hole in it, and only a new session mends that.
      this.follower = undefined
      throw error
    }
  }
}

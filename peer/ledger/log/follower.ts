import type { MessageOf, Request } from '../../../protocol/ledger.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { MAX_VOTERS, type NodeId, type View } from '../../../protocol/signaling.js'
import { ArbiterWatch } from '../health/arbiter-watch.js'
import type { ReplicationHost } from './host.js'
import { Referral } from './referrals.js'

/**
 * A follower's end of one session. It ends when another node becomes the arbiter, or may have been in a view
 * that this node missed. That is how older epochs are refused.
 */
export class Follower {
  /** Whether the arbiter has answered, so that it will order what this node submits. */
  established = false
  referral: Referral | undefined
  /** The log is known to equal the arbiter's up to here. */
  private matched: number
  /** How far the arbiter has said that the log is final. This node may know better, from the votes. */
  private toldFinal = 0
  /** It has answered a snapshot with a copy of its own, and follows nothing until the two have met. */
  private copy: 'none' | 'brought' | 'met' = 'none'
  private quorum: MessageOf<'append'>['quorum']
  /** What the other voters have told this node that they hold. */
  private readonly votes = new Map<NodeId, { epoch: number; index: number }>()
  /** The nodes that wait for the entries which this one has yet to acknowledge. */
  private readonly awaiters = new Set<NodeId>()
  private invitedEpoch: number | undefined
  private owesAck = false
  private lagMs: number | undefined
  private readonly watch: ArbiterWatch

  constructor(
    private readonly host: ReplicationHost,
    private view: View,
    readonly session: number,
  ) {
    this.matched = host.log.final
    this.watch = new ArbiterWatch(host.mesh, view.arbiter)
  }

  private get isCounted(): boolean {
    return this.quorum?.nodes.includes(this.host.mesh.id) ?? false
  }

  greet(isNewcomer: boolean): void {
    const { log, prefersArbiter } = this.host
    const { arbiter, incarnation, epoch } = this.view
    this.host.send(arbiter, {
      type: 'hello',
      session: this.session,
      incarnation,
      epoch,
      final: log.final,
      finalEpoch: isNewcomer ? undefined : log.epochAt(log.final),
      tip: isNewcomer ? undefined : log.tip,
      prefersArbiter: prefersArbiter || undefined,
    })
  }

  refer(node: NodeId): void {
    const { session, view } = this
    this.referral = new Referral(this.host, node, { type: 'fetch', session, incarnation: view.incarnation })
  }

  /** Returns false if the session cannot go on in this view. */
  onView(view: View): boolean {
    const isSame = view.epoch === this.view.epoch
    if (view.arbiter !== this.view.arbiter || !(isSame || view.epoch === this.view.epoch + 1)) return false
    this.view = view
    this.owesAck ||= this.matched > this.toldFinal || !view.voters.includes(this.host.mesh.id)
    this.askForVote()
    return true
  }

  /** Returns whether it was installed. */
  onSnapshot({ snapshot, met }: MessageOf<'snapshot'>): boolean {
    const copy = this.copy === 'none' && this.host.machine.copyFor(snapshot.world)
    if (copy) {
      this.copy = 'brought'
      this.established = false
      this.host.send(this.view.arbiter, { type: 'copy', session: this.session, copy })
    } else if (met !== undefined) this.copy = 'met'
    if (this.copy === 'brought') return false
    this.matched = snapshot.index
    this.owesAck = true
    this.host.install(snapshot, met ?? false)
    return true
  }

  onAppend({ after, entries, final, quorum, invite }: MessageOf<'append'>): void {
    const { log, machine } = this.host
    if (this.copy === 'brought') return
    if (after !== this.matched) throw new MalformedError(`entries follow ${after}, not ${this.matched}`)
    this.established = true
    this.toldFinal = final
    this.watch.heard()
    const wasCounted = this.isCounted
    this.quorum = quorum ?? this.quorum
    for (const entry of entries) {
      log.accept(++this.matched, entry)
      if (this.isCounted && this.matched > final)
        for (const node of machine.awaitersOf(entry)) this.awaiters.add(node)
    }
    this.owesAck ||= entries.length > 0 || wasCounted !== this.isCounted
    log.finalize(Math.min(final, this.matched))
    this.countVotes()
    if (invite === undefined) return
    this.invitedEpoch = invite
    this.askForVote()
  }

  onVote(peerId: NodeId, { epoch, index }: MessageOf<'ack'>): void {
    if (!this.view.members.includes(peerId)) return
    this.votes.set(peerId, { epoch, index })
    this.countVotes()
  }

  /** Notes how long an entry took to be final here. A late one is reported at once. */
  noteLag(lagMs: number, isLate: boolean): void {
    this.lagMs = Math.max(this.lagMs ?? 0, Math.round(lagMs))
    this.owesAck ||= isLate
  }

  submit(requests: Request[]): void {
    this.host.send(this.view.arbiter, { type: 'submit', session: this.session, requests }, 'high')
  }

  /** `isWaiting`: this node has requests that are not final yet. Returns the local time that it next needs. */
  flush(localMs: number, isWaiting: boolean): number {
    const wasSlow = this.watch.isSlow
    const nextMs = this.watch.poll(localMs, this.view, isWaiting)
    this.owesAck ||= this.watch.isSlow !== wasSlow
    this.acknowledge()
    return Math.min(nextMs, this.referral?.untilMs ?? Infinity)
  }

  /** The arbiter's own rule for what is final, applied a hop sooner than its word could come. */
  private countVotes(): void {
    const { quorum, host } = this
    if (quorum?.epoch !== this.view.epoch || !this.established) return
    const heldBy = (node: NodeId): number => {
      const vote = this.votes.get(node)
      return node === host.mesh.id ? this.matched : vote?.epoch === quorum.epoch ? vote.index : -1
    }
    host.log.finalize(Math.min(this.matched, ...quorum.nodes.map(heldBy)))
  }

  private acknowledge(): void {
    const { host, isCounted, session, matched: index, lagMs } = this
    const { arbiter, epoch, voters } = this.view
    const mayBeInvited = !host.mesh.isSpectator && (voters.length < MAX_VOTERS || host.prefersArbiter)
    // An acknowledgement earns an invitation, and a node that cannot hear it would hold everyone up.
    if (!this.owesAck || !this.established || !host.hears(arbiter) || !(isCounted || mayBeInvited)) return
    const isArbiterSlow = this.watch.isSlow || undefined
    host.send(
      arbiter,
      { type: 'ack', session, epoch, index, lagMs, isArbiterSlow },
      isCounted ? 'high' : 'low',
    )
    for (const node of this.awaiters)
      if (node !== arbiter) host.send(node, { type: 'ack', session: 0, epoch, index }, 'high')
    this.awaiters.clear()
    this.owesAck = false
    this.lagMs = undefined
  }

  private askForVote(): void {
    const { incarnation, epoch } = this.view
    if (this.invitedEpoch === epoch) this.host.mesh.tellServer({ type: 'caught-up', incarnation, epoch })
  }
}

import type { MessageOf } from '../../../protocol/ledger.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { Copy } from '../../../protocol/world.js'
import { Topic } from '../../mesh/service.js'
import type { Visitor } from '../machine.js'
import type { ReplicationHost } from './host.js'
import { snapshotOf, WINDOW_BYTES } from './referrals.js'

/** Characters of JSON in one message. */
const BATCH_LENGTH = 64 * 1024
/** The word that entries are final waits this long for another entry to ride on. Those that wait for them know already. */
const RIDE_MS = 55
/** A member that has yet to fetch its own snapshot is asked for one as if it had served this many. */
const REFERRED_LOAD = 8

type Quorum = NonNullable<MessageOf<'append'>['quorum']>

/** The arbiter's end of one session: what a follower has been sent, and what it has acknowledged. */
export class FollowerProgress {
  readonly session: number
  readonly prefersArbiter: boolean
  /** The follower's last word: in this epoch, it held the log up to this index. */
  acked = { epoch: -1, index: -1 }
  findsArbiterSlow = false
  /** Set from when it has brought a copy until it is sent what came of that. */
  visitor: Visitor | undefined
  sent: number
  /** It is sent entries up to here before they are final, and the rest afterwards, which halves its messages. */
  wantedUpTo = 0
  /** How many joiners have been referred to it. */
  load = 0
  private isReferred = false
  private hasBrought = false
  private toldFinal = -1
  private toldAtMs = -Infinity
  private toldQuorum: Quorum | undefined
  private toldInvite: number | undefined

  constructor(
    private readonly host: ReplicationHost,
    readonly peerId: NodeId,
    hello: MessageOf<'hello'>,
    helper: FollowerProgress | undefined,
  ) {
    const { log } = host
    this.session = hello.session
    this.prefersArbiter = hello.prefersArbiter ?? false
    this.sent = hello.final
    if (hello.final >= Math.max(log.base, 1) && log.epochAt(hello.final) === (hello.finalEpoch ?? -1)) {
      this.acked = { epoch: hello.epoch, index: hello.final }
      // The last arbiter may have told the follower more than it told this node.
      log.finalize(hello.final)
    } else if (helper) {
      this.isReferred = true
      this.sent = log.final
      this.load = helper.load++ + REFERRED_LOAD
      host.send(peerId, { type: 'refer', session: this.session, node: helper.peerId })
    } else {
      this.sendSnapshot(undefined)
    }
  }

  /** Once in a session. */
  bring(copy: Copy): void {
    if (this.hasBrought) return
    this.hasBrought = true
    const done = (hasStood: boolean): void => {
      this.visitor = undefined
      this.sendSnapshot(hasStood)
    }
    this.visitor = { copy, done }
  }

  /** Sends what is new. `invite` is the epoch in which it may ask for a vote. Returns the local time that it next needs. */
  flush(localMs: number, quorum: Quorum, invite: number | undefined): number {
    const { log, mesh } = this.host
    if (this.visitor || this.isReferred) return Infinity
    const upTo = Math.max(log.final, this.wantedUpTo)
    while (mesh.queuedBytes(this.peerId, Topic.ledger) < WINDOW_BYTES) {
      if (this.sent < log.base) this.sendSnapshot(undefined)
      const isInviting = invite !== undefined && invite !== this.toldInvite
      if (this.sent >= upTo && !isInviting && this.toldFinal >= 0) {
        if (this.toldFinal === log.final) break
        if (localMs < this.toldAtMs + RIDE_MS) return this.toldAtMs + RIDE_MS
      }
      this.toldAtMs = localMs
      this.sendEntries(upTo, quorum, isInviting ? invite : undefined)
    }
    return Infinity
  }

  private sendEntries(upTo: number, quorum: Quorum, mayInvite: number | undefined): void {
    const { log } = this.host
    const { session, sent: after } = this
    const entries = log.after(after, BATCH_LENGTH).slice(0, Math.max(0, upTo - after))
    this.sent += entries.length
    this.toldFinal = log.final
    // Only behind the last entry does an invitation prove that the follower holds the whole log.
    const invite = this.sent === log.last ? mayInvite : undefined
    this.toldInvite = invite ?? this.toldInvite
    const news = quorum === this.toldQuorum ? undefined : quorum
    this.toldQuorum = quorum
    const isAwaited =
      entries.length > 0 &&
      (quorum.nodes.includes(this.peerId) || entries.some(({ from }) => from === this.peerId))
    const message = {
      type: 'append',
      session,
      after,
      entries,
      final: log.final,
      quorum: news,
      invite,
    } as const
    this.host.send(this.peerId, message, isAwaited ? 'high' : 'normal')
  }

  private sendSnapshot(met: boolean | undefined): void {
    const snapshot = snapshotOf(this.host)
    this.host.send(this.peerId, { type: 'snapshot', session: this.session, snapshot, met })
    this.sent = snapshot.index
    this.toldFinal = -1
    this.toldQuorum = this.toldInvite = undefined
  }
}

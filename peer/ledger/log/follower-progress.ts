import type { MessageOf } from '../../../protocol/ledger.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { Topic } from '../../mesh/service.js'
import type { ReplicationHost } from './host.js'
import { takeSnapshot } from './host.js'

/** Nothing more is handed to a link that has this much unacknowledged. */
const LINK_WINDOW_BYTES = 256 * 1024
/** Characters of JSON in one message. */
const BATCH_LENGTH = 64 * 1024

/** The arbiter's end of one session: what a follower has been sent, and what it has acknowledged. */
export class FollowerProgress {
  readonly session: number
  /** The follower's last word: in this epoch, it held the log up to this index. */
  acked = { epoch: -1, index: -1 }
  findsArbiterSlow = false
  private sent: number
  private toldFinal = -1
  private toldInvite: number | undefined
  private snapshotText = ''
  private readonly joinedTick: number

  constructor(
    private readonly host: ReplicationHost,
    private readonly peerId: NodeId,
    hello: MessageOf<'hello'>,
  ) {
    const { log } = host
    this.session = hello.session
    this.joinedTick = hello.joinedTick
    this.sent = hello.final

    const isNewcomer = hello.finalEpoch === undefined
    const continues = isNewcomer ? log.final === 0 : log.epochAt(hello.final) === hello.finalEpoch
    if (continues && hello.final >= log.base && hello.final <= log.last) {
      this.acked = { epoch: hello.epoch, index: hello.final }
      // The last arbiter may have told the follower more than it told this node.
      log.finalize(hello.final)
    } else {
      this.startSnapshot()
    }
  }

  /** Sends what is new. `invite` is the epoch in which the follower may ask for a vote. */
  flush(invite: number | undefined): void {
    while (this.host.mesh.queuedBytes(this.peerId, Topic.ledger) < LINK_WINDOW_BYTES) {
      if (this.snapshotText === '' && this.sent < this.host.log.base) this.startSnapshot()
      if (this.snapshotText !== '') this.sendSnapshotPiece()
      else if (!this.sendEntries(invite)) return
    }
  }

  private sendEntries(mayInvite: number | undefined): boolean {
    const { log } = this.host
    const isInviting = mayInvite !== undefined && mayInvite !== this.toldInvite
    if (this.sent === log.last && this.toldFinal === log.final && !isInviting) return false

    const after = this.sent
    const entries = log.after(after, BATCH_LENGTH)
    this.sent += entries.length
    this.toldFinal = log.final
    // Only behind the last entry does an invitation prove that the follower holds the whole log.
    const invite = isInviting && this.sent === log.last ? mayInvite : undefined
    this.toldInvite = invite ?? this.toldInvite
    this.host.send(this.peerId, {
      type: 'append',
      session: this.session,
      after,
      entries,
      final: log.final,
      invite,
    })
    return true
  }

  private startSnapshot(): void {
    const snapshot = takeSnapshot(this.host, ({ tick }) => tick >= this.joinedTick)
    this.snapshotText = JSON.stringify(snapshot)
    this.sent = snapshot.index
  }

  private sendSnapshotPiece(): void {
    const text = this.snapshotText.slice(0, BATCH_LENGTH)
    this.snapshotText = this.snapshotText.slice(BATCH_LENGTH)
    const done = this.snapshotText === ''
    this.host.send(this.peerId, { type: 'snapshot', session: this.session, text, done })
  }
}

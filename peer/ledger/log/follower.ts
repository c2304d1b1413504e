import { decodeSnapshot, type MessageOf, type Request } from '../../../protocol/ledger.js'
import { MalformedError } from '../../../protocol/malformed.js'
import type { View } from '../../../protocol/signaling.js'
import { ArbiterWatch } from '../health/arbiter-watch.js'
import type { ReplicationHost } from './host.js'

/** Several times what full tables and a full tail come to. */
const MAX_SNAPSHOT_LENGTH = 64 * 1024 * 1024

/**
 * A follower's end of one session. It ends when another node becomes the arbiter, or may have been in a view
 * that this node missed. That is how older epochs are refused.
 */
export class Follower {
  /** Whether the arbiter has answered, so that it will order what this node submits. */
  established = false
  /** The log is known to equal the arbiter's up to here. */
  private matched: number
  private snapshotText = ''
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

  greet(isNewcomer: boolean, joinedTick: number): void {
    const { log } = this.host
    const { arbiter, incarnation, epoch } = this.view
    const finalEpoch = isNewcomer ? undefined : log.epochAt(log.final)
    const { session } = this
    this.host.send(arbiter, {
      type: 'hello',
      session,
      incarnation,
      epoch,
      final: log.final,
      finalEpoch,
      tip: isNewcomer ? undefined : log.tip,
      joinedTick,
    })
  }

  /** Returns false if the session cannot go on in this view. */
  onView(view: View): boolean {
    const isSame = view.epoch === this.view.epoch
    if (view.arbiter !== this.view.arbiter || !(isSame || view.epoch === this.view.epoch + 1)) return false
    this.view = view
    this.owesAck ||= this.matched > this.host.log.final || !view.voters.includes(this.host.mesh.id)
    this.askForVote()
    return true
  }

  onSnapshot({ text, done }: MessageOf<'snapshot'>): void {
    if (this.snapshotText.length > MAX_SNAPSHOT_LENGTH) throw new MalformedError('the snapshot is too large')
    this.snapshotText += text
    if (!done) return
    const snapshot = decodeSnapshot(this.snapshotText)
    this.snapshotText = ''
    this.matched = snapshot.index
    this.owesAck = true
    this.host.install(snapshot)
  }

  onAppend({ after, entries, final, invite }: MessageOf<'append'>): void {
    if (after !== this.matched) throw new MalformedError(`entries follow ${after}, not ${this.matched}`)
    this.established = true
    this.watch.heard()
    for (const entry of entries) this.host.log.accept(++this.matched, entry)
    this.owesAck ||= entries.length > 0
    this.host.log.finalize(Math.min(final, this.matched))
    if (invite === undefined) return
    this.invitedEpoch = invite
    this.askForVote()
  }

  /** Notes how long an entry took to be final here. A late one is reported at once. */
  noteLag(lagMs: number, isLate: boolean): void {
    this.lagMs = Math.max(this.lagMs ?? 0, Math.round(lagMs))
    this.owesAck ||= isLate
  }

  submit(requests: Request[]): void {
    this.host.send(this.view.arbiter, { type: 'submit', session: this.session, requests })
  }

  /** `isWaiting`: this node has requests that are not final yet. Returns the local time that it next needs. */
  flush(localMs: number, isWaiting: boolean): number {
    const wasSlow = this.watch.isSlow
    const nextMs = this.watch.poll(localMs, this.view, isWaiting)
    this.owesAck ||= this.watch.isSlow !== wasSlow
    this.acknowledge()
    return nextMs
  }

  private acknowledge(): void {
    const { arbiter, epoch } = this.view
    // An acknowledgement earns an invitation, and a node that cannot hear it would hold everyone up.
    if (!this.owesAck || !this.established || !this.host.hears(arbiter)) return
    const { session, matched: index, lagMs } = this
    this.host.send(arbiter, {
      type: 'ack',
      session,
      epoch,
      index,
      lagMs,
      isArbiterSlow: this.watch.isSlow || undefined,
    })
    this.owesAck = false
    this.lagMs = undefined
  }

  private askForVote(): void {
    const { incarnation, epoch } = this.view
    if (this.invitedEpoch === epoch) this.host.mesh.tellServer({ type: 'caught-up', incarnation, epoch })
  }
}

/**
 * An entry is final only when every voter has it, so the slowest voter sets the pace for all. The arbiter therefore
 * has the server take the vote from one that has stopped or keeps lagging the others, much as Kafka trims its set of
 * in-sync replicas. If that is true of most voters, the fault is likelier the arbiter's, and the server replaces it.
 */
import type { NodeId, View } from '../../../protocol/signaling.js'
import type { ReplicationHost } from '../log/host.js'
import { MemberHealth, type Standard } from './member-health.js'
import { median, toleranceMs } from './pace.js'

const REPEAT_MS = 2000
const RETHINK_MS = 250
/** The server's probe takes 2 s. */
const SERVER_PROBE_MS = 3000
/** How long the followers have to find the arbiter slow, once most of its links have suddenly become so. */
const VERDICT_MS = 20_000

/** What the arbiter knows of its followers. */
export interface Followers {
  /** Those that an entry must reach to be final. */
  counted: readonly NodeId[]
  /** Those that may be given a free seat. Nobody else's pace matters. */
  standbys: readonly NodeId[]
  heldBy(node: NodeId): number
  findsArbiterSlow(node: NodeId): boolean
}

export class VoterWatch {
  private readonly members = new Map<NodeId, MemberHealth>()
  private standard: Standard | undefined
  /** The best that the usual round trip has been since it last leapt, and when that was. */
  private calm = { rttMs: Infinity, sinceMs: -Infinity }
  private nextReportMs = -Infinity
  /** Since when the server has been asked whether the voters that seem to have stopped are still there. */
  private askedAtMs: number | undefined

  constructor(
    private readonly host: ReplicationHost,
    private view: View,
  ) {}

  onView(view: View): void {
    // The server ignores a report from an earlier epoch.
    if (view.epoch !== this.view.epoch) this.nextReportMs = -Infinity
    this.view = view
    for (const node of this.members.keys()) if (!view.members.includes(node)) this.members.delete(node)
  }

  isFitToVote(node: NodeId, localMs: number): boolean {
    return !this.standard || this.healthOf(node).isFitToVote(localMs, this.standard)
  }

  /** Returns the local time at which it next has something to do. */
  poll(localMs: number, followers: Followers): number {
    const { mesh, log } = this.host
    const { counted, standbys, heldBy } = followers
    const voters = this.view.voters.filter((node) => node !== mesh.id)
    this.standard = this.standardOf(voters, heldBy)
    if (this.standard) this.noteRoundTrip(this.standard.rttMs, localMs)
    // When one may have stopped, all are asked: if none answers, it is this node that is cut off.
    const asksAll = voters.some(
      (node) => this.healthOf(node).prober.isDoubtful && this.isAwaited(node, heldBy),
    )

    let nextMs = Infinity
    for (const node of [...counted, ...standbys]) {
      const health = this.healthOf(node)
      const isCounted = counted.includes(node)
      nextMs = Math.min(
        nextMs,
        health.observe(localMs, heldBy(node), log.last, this.standard),
        health.prober.poll(localMs, isCounted && (asksAll || this.isAwaited(node, heldBy))),
      )
      if (isCounted) continue
      health.forgive()
      if (this.standard && this.host.hears(node)) nextMs = Math.min(nextMs, health.measure(localMs))
    }
    return Math.min(nextMs, this.report(localMs, voters, followers))
  }

  private noteRoundTrip(rttMs: number, localMs: number): void {
    if (this.hasLeapt(rttMs)) this.calm = { rttMs, sinceMs: localMs }
    else this.calm.rttMs = Math.min(this.calm.rttMs, rttMs)
  }

  private hasLeapt(rttMs: number): boolean {
    return rttMs - this.calm.rttMs > toleranceMs(this.calm.rttMs)
  }

  private isAwaited(node: NodeId, heldBy: Followers['heldBy']): boolean {
    const { host } = this
    return !host.isConnecting(node) && (!host.hears(node) || heldBy(node) < host.log.last)
  }

  private standardOf(voters: NodeId[], heldBy: Followers['heldBy']): Standard | undefined {
    const { mesh, log } = this.host
    const missing = median(voters.map((node) => log.last - heldBy(node)))
    const rttMs = median(voters.flatMap((node) => mesh.rttMs(node) ?? []))
    if (missing === undefined || rttMs === undefined) return undefined
    return { held: log.last - missing, rttMs, mostHeld: Math.max(...voters.map(heldBy)) }
  }

  private report(
    localMs: number,
    voters: NodeId[],
    { counted, heldBy, findsArbiterSlow }: Followers,
  ): number {
    const { mesh, log } = this.host
    const isMost = (nodes: NodeId[]): boolean => nodes.length > this.view.voters.length / 2
    const critics = voters.filter(findsArbiterSlow)
    const stalled = isMost(critics) ? critics : counted.filter((node) => this.healthOf(node).holdsUp)
    if (stalled.length === 0 || !mesh.hasServer) {
      this.askedAtMs = undefined
      return Infinity
    }
    if (localMs < this.nextReportMs) return this.nextReportMs

    const failing = voters.filter(
      (node) =>
        stalled.includes(node) || this.healthOf(node).isFailing || this.hasLeapt(mesh.rttMs(node) ?? 0),
    )
    if (isMost(failing) && !isMost(critics)) {
      // They may really have stopped, and this node must not give its place to one of them. The server can tell.
      if (this.askedAtMs === undefined) for (const node of failing) mesh.tellServer({ type: 'silent', node })
      this.askedAtMs ??= localMs
    }
    const answeredAtMs = (this.askedAtMs ?? -Infinity) + SERVER_PROBE_MS
    if (localMs < answeredAtMs) return answeredAtMs
    this.askedAtMs = undefined
    if (!isMost(failing) && isMost(voters)) {
      // Over this node's own bad line some follower is always the unluckiest. So a few are blamed only if another
      // has done better, and not just after most links have slowed.
      const isOutdone = stalled.some((node) => heldBy(node) >= log.last || this.healthOf(node).isOutdone)
      if (!isOutdone || localMs < this.calm.sinceMs + VERDICT_MS) return localMs + RETHINK_MS
    }
    mesh.tellServer({ type: 'stalled', epoch: this.view.epoch, nodes: isMost(failing) ? failing : stalled })
    this.nextReportMs = localMs + REPEAT_MS
    return this.nextReportMs
  }

  private healthOf(node: NodeId): MemberHealth {
    const health = this.members.get(node) ?? new MemberHealth(this.host.mesh, node)
    this.members.set(node, health)
    return health
  }
}

/**
 * An entry is final only when every voter has it, so the slowest voter sets the pace for all. The arbiter therefore
 * has the server take the vote from one that has stopped or keeps lagging the others, much as Kafka trims its set of
 * in-sync replicas. If that is true of most voters, the fault is likelier the arbiter's, and the server replaces it.
 */
import type { NodeId, View } from '../../../protocol/signaling.js'
import type { FollowerProgress } from '../log/follower-progress.js'
import type { ReplicationHost } from '../log/host.js'
import { MEASURE_INTERVAL_MS, median, REPEAT_MS, SLOW_FOR_MS, toleranceMs } from './pace.js'
import { Prober } from './prober.js'

/** Time spent lagging adds up, and time spent keeping up pays it off at this rate. */
const REPAYMENT_RATE = 0.5
/** A longer time between two looks means that the arbiter itself was not running. */
const MAX_STEP_MS = 500
/** A member must have kept up for this long before it is offered a vote. */
const STEADY_MS = 3000
/** For a voter that answers pings and acknowledges nothing, where there are no others to compare it with. */
const STUCK_MS = 15_000
/** The server's probe takes 2 s. */
const SERVER_PROBE_MS = 3000
const OUTDONE_MS = 800
/** Where every link is slow, one repair can take this many round trips. */
const REPAIR_ROUND_TRIPS = 6

/** What the arbiter has seen of one member. */
interface Pace {
  prober: Prober
  /** How far it holds the log. */
  held: number
  /** The entry that is being timed, and when it is overdue. As in TCP, one is timed at a time. */
  behind?: { index: number; dueMs: number }
  debtMs: number
  stuckMs: number
  /** For how long another voter has held more. */
  outdoneMs: number
  laggedAtMs: number
}

export class VoterWatch {
  private paces = new Map<NodeId, Pace>()
  private polledAtMs = Infinity
  private nextMeasureMs = -Infinity
  private nextReportMs = -Infinity
  /** Since when the server has been asked whether the voters that seem to have stopped are still there. */
  private askedAtMs: number | undefined

  constructor(
    private readonly host: ReplicationHost,
    private readonly followers: ReadonlyMap<NodeId, FollowerProgress>,
    private view: View,
  ) {}

  onView(view: View): void {
    // The server ignores a report from an earlier epoch.
    if (view.epoch !== this.view.epoch) this.nextReportMs = -Infinity
    this.view = view
  }

  isFitToVote(node: NodeId, localMs: number): boolean {
    return localMs - (this.paces.get(node)?.laggedAtMs ?? localMs) >= STEADY_MS
  }

  /** An entry must reach those `counted`, and `standbys` may get a free seat. Returns the local time of the next look. */
  poll(localMs: number, counted: readonly NodeId[], standbys: readonly NodeId[]): number {
    const { host } = this
    const { mesh, log } = host
    const stepMs = Math.max(0, Math.min(localMs - this.polledAtMs, MAX_STEP_MS))
    this.polledAtMs = localMs
    const voters = this.view.voters.filter((node) => node !== mesh.id)
    const usualHeld = -(median(voters.map((node) => -this.heldBy(node))) ?? 0)
    const usualRttMs = median(voters.flatMap((node) => mesh.rttMs(node) ?? [])) ?? Infinity
    const mostHeld = Math.max(...voters.map((node) => this.heldBy(node)))
    const isAwaited = (node: NodeId): boolean =>
      !host.isConnecting(node) && (!host.hears(node) || this.heldBy(node) < log.last)
    // When one may have stopped, all are asked: if none answers, it is this node that is cut off.
    const asksAll = voters.some((node) => this.paces.get(node)?.prober.isDoubtful && isAwaited(node))

    const before = this.paces
    this.paces = new Map()
    const far: NodeId[] = []
    let nextMs = Infinity
    for (const node of [...counted, ...standbys]) {
      const held = this.heldBy(node)
      const pace = before.get(node) ?? {
        prober: new Prober(mesh, node),
        held,
        debtMs: 0,
        stuckMs: 0,
        outdoneMs: 0,
        laggedAtMs: -Infinity,
      }
      this.paces.set(node, pace)
      const isCounted = counted.includes(node)
      if (held > pace.held) pace.prober.reset()
      pace.stuckMs = isCounted && held <= pace.held && held < log.last ? pace.stuckMs + stepMs : 0
      pace.outdoneMs = held < mostHeld ? pace.outdoneMs + stepMs : 0
      pace.held = held

      // A long round trip shows even while the ledger is idle. Loss and a thin line show in the acknowledgements.
      if (held >= (pace.behind?.index ?? 0)) pace.behind = undefined
      if (held < usualHeld) pace.behind ??= { index: usualHeld, dueMs: localMs + toleranceMs(usualRttMs) }
      // A standby must be well within the limit, so that one on the line does not come and go.
      const isFar = (mesh.rttMs(node) ?? 0) - usualRttMs > (isCounted ? 1 : 0.75) * toleranceMs(usualRttMs)
      if (isFar) far.push(node)
      const lags = isFar || localMs > (pace.behind?.dueMs ?? localMs)
      if (lags) pace.laggedAtMs = localMs
      pace.debtMs = isCounted ? Math.max(0, pace.debtMs + (lags ? 1 : -REPAYMENT_RATE) * stepMs) : 0

      nextMs = Math.min(nextMs, pace.prober.poll(localMs, isCounted && (asksAll || isAwaited(node))))
      if (held < log.last || lags || !isCounted) nextMs = Math.min(nextMs, localMs + MEASURE_INTERVAL_MS)
    }
    if (far.length > 0 && localMs >= this.nextMeasureMs) {
      // The other voters may have got as slow, unnoticed while they were idle.
      for (const node of far.some((each) => counted.includes(each)) ? counted : far) mesh.ping(node)
      this.nextMeasureMs = localMs + MEASURE_INTERVAL_MS
    }
    return Math.min(nextMs, this.report(localMs, voters, counted, usualRttMs))
  }

  /** One that must acknowledge again in a new epoch is not behind with what is final. */
  private heldBy(node: NodeId): number {
    const { final } = this.host.log
    const acked = this.followers.get(node)?.acked
    if (!acked || acked.index < 0) return final
    return acked.epoch === this.view.epoch ? acked.index : Math.min(acked.index, final)
  }

  private report(localMs: number, voters: NodeId[], counted: readonly NodeId[], usualRttMs: number): number {
    const { mesh, log } = this.host
    const isMost = (nodes: NodeId[]): boolean => nodes.length > this.view.voters.length / 2
    const paceOf = (node: NodeId): Pace => this.paces.get(node) as Pace
    const holdsUp = ({ prober, debtMs, stuckMs }: Pace): boolean =>
      prober.isSilent ||
      debtMs >= Math.max(SLOW_FOR_MS, REPAIR_ROUND_TRIPS * usualRttMs) ||
      stuckMs >= STUCK_MS
    const critics = voters.filter((node) => this.followers.get(node)?.findsArbiterSlow)
    const stalled = isMost(critics) ? critics : counted.filter((node) => holdsUp(paceOf(node)))
    if (stalled.length === 0 || !mesh.hasServer) {
      this.askedAtMs = undefined
      return Infinity
    }
    if (localMs < this.nextReportMs) return this.nextReportMs

    const failing = voters.filter(
      (node) =>
        stalled.includes(node) || paceOf(node).prober.isDoubtful || paceOf(node).stuckMs >= STUCK_MS / 2,
    )
    if (isMost(failing) && !isMost(critics)) {
      // They may really have stopped, and this node must not give its place to one of them. The server can tell.
      if (this.askedAtMs === undefined) for (const node of failing) mesh.tellServer({ type: 'silent', node })
      this.askedAtMs ??= localMs
    }
    const answeredAtMs = (this.askedAtMs ?? -Infinity) + SERVER_PROBE_MS
    if (localMs < answeredAtMs) return answeredAtMs
    this.askedAtMs = undefined
    // Over this node's own bad line some follower is always the unluckiest. So a few are blamed only if another has done better.
    const isOutdone = stalled
      .map(paceOf)
      .some(({ held, outdoneMs }) => held >= log.last || outdoneMs >= OUTDONE_MS)
    if (!isMost(failing) && isMost(voters) && !isOutdone) return localMs + MEASURE_INTERVAL_MS
    mesh.tellServer({ type: 'stalled', epoch: this.view.epoch, nodes: isMost(failing) ? failing : stalled })
    this.nextReportMs = localMs + REPEAT_MS
    return this.nextReportMs
  }
}

import type { NodeId } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import { toleranceMs } from './pace.js'
import { Prober } from './prober.js'

/** The time spent lagging adds up, and a voter with this much is too slow. */
const MAX_LAG_DEBT_MS = 4000
/** Time spent keeping up pays it off at this rate, so lagging for a third of the time is the most that passes. */
const REPAYMENT_RATE = 0.5
/** A longer time between two looks means that the arbiter itself was not running. */
const MAX_STEP_MS = 500
/** A member must have kept up for this long before it is offered a vote. */
const STEADY_MS = 3000
/** Its round trip must be well within the tolerance too, so that one on the line does not come and go. */
const READMISSION_SHARE = 0.75
/** For a voter that answers pings and acknowledges nothing, where there are no others to compare it with. */
const STUCK_MS = 15_000
const OUTDONE_MS = 800
const MEASURE_INTERVAL_MS = 250

/** How the middle one of the voting followers is doing. */
export interface Standard {
  /** How far it holds the log. */
  held: number
  rttMs: number
  /** How far the best of them holds it. */
  mostHeld: number
}

/** What the arbiter has seen of one member's pace. */
export class MemberHealth {
  readonly prober: Prober
  /** The entry that is being timed, and since when the standard has held it. As in TCP, one is timed at a time. */
  private behind: { index: number; sinceMs: number } | undefined
  private debtMs = 0
  private stuckMs = 0
  private outdoneMs = 0
  private held = 0
  private laggedAtMs = -Infinity
  private nextMeasureMs = -Infinity
  private polledAtMs: number

  constructor(
    private readonly mesh: MeshPort,
    private readonly peerId: NodeId,
  ) {
    this.prober = new Prober(mesh, peerId)
    this.polledAtMs = mesh.localNow()
  }

  get holdsUp(): boolean {
    return this.prober.isSilent || this.debtMs >= MAX_LAG_DEBT_MS || this.stuckMs >= STUCK_MS
  }

  /** Whether it will hold up the ledger soon, if nothing changes. */
  get isFailing(): boolean {
    return this.prober.isDoubtful || this.stuckMs >= STUCK_MS / 2
  }

  /** Whether another follower has been ahead of it for a while. */
  get isOutdone(): boolean {
    return this.outdoneMs >= OUTDONE_MS
  }

  isFitToVote(localMs: number, standard: Standard): boolean {
    const isNear = this.extraRttMs(standard) <= READMISSION_SHARE * toleranceMs(standard.rttMs)
    return isNear && localMs - this.laggedAtMs >= STEADY_MS
  }

  /** It has lost its vote, and starts with no debt when it gets one again. */
  forgive(): void {
    this.debtMs = 0
    this.stuckMs = 0
  }

  /** `held` is how far it holds a log that ends at `last`. Returns the local time of the next look. */
  observe(localMs: number, held: number, last: number, standard: Standard | undefined): number {
    const stepMs = Math.min(localMs - this.polledAtMs, MAX_STEP_MS)
    this.polledAtMs = localMs
    if (held > this.held) this.prober.reset()
    this.stuckMs = held > this.held || held >= last ? 0 : this.stuckMs + stepMs
    this.outdoneMs = held < (standard?.mostHeld ?? 0) ? this.outdoneMs + stepMs : 0
    this.held = held

    const isLagging = standard !== undefined && this.lags(localMs, standard)
    if (isLagging) this.laggedAtMs = localMs
    this.debtMs = Math.max(0, this.debtMs + (isLagging ? stepMs : -REPAYMENT_RATE * stepMs))
    return isLagging || held < last ? localMs + MEASURE_INTERVAL_MS : Infinity
  }

  /** Keeps its round trip up to date, and spares a line that is clogged. Returns the local time of the next ping. */
  measure(localMs: number): number {
    if (localMs >= this.nextMeasureMs) {
      this.nextMeasureMs = localMs + Math.max(MEASURE_INTERVAL_MS, (this.mesh.rttMs(this.peerId) ?? 0) / 2)
      this.mesh.ping(this.peerId)
    }
    return this.nextMeasureMs
  }

  /** A long round trip shows even while the ledger is idle. Loss and a thin line show in the acknowledgements. */
  private lags(localMs: number, standard: Standard): boolean {
    if (this.behind && this.held >= this.behind.index) this.behind = undefined
    if (this.held < standard.held) this.behind ??= { index: standard.held, sinceMs: localMs }
    const limitMs = toleranceMs(standard.rttMs)
    const isFar = this.extraRttMs(standard) > limitMs
    if (isFar) this.measure(localMs)
    return isFar || localMs - (this.behind?.sinceMs ?? localMs) > limitMs
  }

  private extraRttMs(standard: Standard): number {
    return (this.mesh.rttMs(this.peerId) ?? 0) - standard.rttMs
  }
}

import type { NodeId, View } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import { MARGIN_MS, MEASURE_INTERVAL_MS, median, REPEAT_MS, SLOW_FOR_MS, toleranceMs } from './pace.js'
import { Prober } from './prober.js'

/** What resends add to a round trip on the reliable lane, roughly, for each lost packet per packet that arrives. */
const LOSS_COST_MS = 1500

/** A follower's view of the arbiter: whether it has stopped, and whether it is worse connected than the other voters. */
export class ArbiterWatch {
  isSlow = false
  private readonly prober: Prober
  private slowSinceMs = Infinity
  private nextMeasureMs = -Infinity
  private nextReportMs = -Infinity

  constructor(
    private readonly mesh: MeshPort,
    arbiter: NodeId,
  ) {
    this.prober = new Prober(mesh, arbiter)
  }

  heard(): void {
    this.prober.reset()
  }

  /** `isWaiting`: this node has sent requests that are not final yet. Returns the local time of the next look. */
  poll(localMs: number, view: View, isWaiting: boolean): number {
    const pingMs = this.prober.poll(localMs, isWaiting)
    if (this.prober.isSilent && localMs >= this.nextReportMs) {
      this.mesh.tellServer({ type: 'silent', node: view.arbiter })
      this.nextReportMs = localMs + REPEAT_MS
    }
    return Math.min(pingMs, this.compare(localMs, view))
  }

  private compare(localMs: number, { arbiter, voters }: View): number {
    const { mesh } = this
    const arbiterMs = this.costMs(arbiter) ?? 0
    // This runs in every poll, and an arbiter within the margin is fine however the others do.
    const others =
      arbiterMs > MARGIN_MS && voters.includes(mesh.id)
        ? voters.filter((node) => node !== mesh.id && node !== arbiter)
        : []
    const usualMs = median(others.flatMap((node) => this.costMs(node) ?? []))
    const seemsSlow = usualMs !== undefined && arbiterMs - usualMs > toleranceMs(usualMs)
    this.slowSinceMs = seemsSlow ? Math.min(this.slowSinceMs, localMs) : Infinity
    this.isSlow = localMs - this.slowSinceMs >= SLOW_FOR_MS
    if (!seemsSlow) return Infinity

    if (localMs >= this.nextMeasureMs) {
      for (const node of this.isSlow ? [arbiter] : [arbiter, ...others]) mesh.ping(node)
      this.nextMeasureMs = localMs + MEASURE_INTERVAL_MS
    }
    return this.nextMeasureMs
  }

  private costMs(node: NodeId): number | undefined {
    const rttMs = this.mesh.rttMs(node)
    return rttMs === undefined ? undefined : rttMs + LOSS_COST_MS * (this.mesh.transitFrom(node)?.loss ?? 0)
  }
}

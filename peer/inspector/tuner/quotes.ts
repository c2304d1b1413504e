import type { Trace } from '../../../sim/traces/trace.js'
import { Replayer, type ReplayResult, replayAnchor } from '../../../sim/tuning/replay.js'
import { LOOSEST_THRESHOLD } from '../../../sim/tuning/search.js'
import { settledShare } from '../../../sim/tuning/traffic.js'
import { estimateWireBytes } from '../../mesh/transport/meter.js'
import { followingAngle } from '../shared-settings.js'
import type { Conditions, Curve, Point } from './messages.js'

/** What each threshold would cost in this room: a replay gives the curve's shape, and the anchor its height. */
export class Quotes {
  private readonly replayer: Replayer
  /** What each peer is sent beyond a replay's bytes. */
  private otherBytesPerS = 0
  /** Below 1 where the replay overstates, since a negative addition could quote less than nothing. */
  private scale = 1

  constructor(
    private readonly trace: Trace,
    private readonly conditions: Conditions,
  ) {
    const { settings, link, presentLink, unitsPerMetre, otherBytesPerS } = conditions
    const { anchor } = trace
    this.replayer = new Replayer(trace, { ...settings, link, unitsPerMetre })
    if (anchor) {
      const replayed = this.bytesOf(replayAnchor(trace, anchor, presentLink), anchor.spanS)
      this.otherBytesPerS = Math.max(anchor.bytesPerS - replayed, 0)
      this.scale = Math.min(anchor.bytesPerS / replayed, 1)
    } else if (otherBytesPerS !== undefined) {
      // With thresholds that nothing crosses, a replay sends only the upkeep, which must not count twice.
      const idle = { threshold: this.replayer.inUnits(LOOSEST_THRESHOLD), angleThreshold: Math.PI }
      this.otherBytesPerS = Math.max(otherBytesPerS - this.bytesOf(this.replayer.run(idle).result), 0)
    }
  }

  at(metres: number): Point {
    const threshold = this.replayer.inUnits(metres)
    const { result } = this.replayer.run({ threshold, ...this.angleFor(threshold) })
    const wireBytesPerS = this.toAll(this.scale * this.bytesOf(result))
    return { threshold, wireBytesPerS, meanErrorM: result.meanErrorM }
  }

  fixedRate(): Curve['fixedRate'] {
    return this.replayer.curve([]).fixedRate.map(({ snapshotsPerS, wireBytesPerS, meanErrorM }) => ({
      snapshotsPerS,
      meanErrorM,
      wireBytesPerS: this.toAll(wireBytesPerS + this.relayCost(snapshotsPerS)),
    }))
  }

  /** To one peer, over links like this node's. */
  private bytesOf(result: ReplayResult, spanS?: [number, number]): number {
    const { wireBytesPerS, chromiumBytesPerS, packetsPerS } = result
    const { relayedShare, isMeasured } = this.conditions
    const share = this.trace.format === 'recording' ? settledShare(result, spanS) : 1
    const browsersOwn = isMeasured ? (1 - relayedShare) * (chromiumBytesPerS - wireBytesPerS) : 0
    return share * (wireBytesPerS + this.relayCost(packetsPerS)) + browsersOwn
  }

  /** A replay counts packets as on a data channel. */
  private relayCost(packetsPerS: number): number {
    return this.conditions.relayedShare * packetsPerS * (estimateWireBytes(0, true) - estimateWireBytes(0))
  }

  private angleFor(threshold: number): { angleThreshold?: number } {
    const { angleAnchor } = this.conditions
    return angleAnchor ? { angleThreshold: followingAngle(angleAnchor, threshold) } : {}
  }

  private toAll(bytesPerS: number): number {
    return (bytesPerS + this.otherBytesPerS) * (this.conditions.nodes - 1)
  }
}

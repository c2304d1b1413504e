import type { Trace } from '../../../sim/traces/trace.js'
import { Replayer, type ReplayResult } from '../../../sim/tuning/replay.js'
import { LOOSEST_THRESHOLD } from '../../../sim/tuning/search.js'
import { estimateWireBytes } from '../../mesh/transport/meter.js'
import { followingAngle } from '../shared-settings.js'
import type { Anchor } from './anchor.js'
import type { Conditions, Curve, Point } from './messages.js'

/** A replay starts with spawns and an untaught predictor, which a running game has long since paid for. */
const MAX_WARM_UP_S = 10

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
    anchor: Anchor | undefined,
  ) {
    const { settings, link, unitsPerMetre } = conditions
    this.replayer = new Replayer(trace, { ...settings, link, unitsPerMetre })
    if (!anchor) return
    const replayed = this.replayOf(anchor)
    this.otherBytesPerS = Math.max(anchor.bytesPerS - replayed, 0)
    if (anchor.sentUnder) this.scale = Math.min(anchor.bytesPerS / replayed, 1)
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

  private replayOf({ sentUnder, spanS }: Anchor): number {
    const { settings, presentLink, unitsPerMetre } = this.conditions
    // With thresholds that nothing crosses, a replay sends only the upkeep, which the anchor has measured too.
    const under = sentUnder
      ? { ...this.angleFor(sentUnder.threshold), ...sentUnder }
      : { threshold: this.replayer.inUnits(LOOSEST_THRESHOLD), angleThreshold: Math.PI }
    // A recording names the presets that it was made with.
    const preset = sentUnder ? undefined : settings.preset
    const options = { ...settings, ...under, preset, link: presentLink, unitsPerMetre }
    return this.bytesOf(new Replayer(this.trace, options).run().result, spanS)
  }

  /** To one peer, over links like this node's. A recording's warm-up is left out, and takes at most half. */
  private bytesOf(result: ReplayResult, [fromS, toS]: [number, number] = [0, Infinity]): number {
    const { wireBytesBySecond: bySecond, wireBytesPerS, chromiumBytesPerS, packetsPerS } = result
    const { relayedShare, isMeasured } = this.conditions
    const warmUpS = this.trace.format === 'recording' ? Math.min(MAX_WARM_UP_S, bySecond.length >> 1) : 0
    const settled = bySecond.slice(Math.max(Math.round(fromS), warmUpS), Math.round(toS))
    const counted = settled.length > 0 ? settled : bySecond.slice(warmUpS)
    const share = counted.reduce((sum, bytes) => sum + bytes, 0) / counted.length / wireBytesPerS || 1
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

import type { Trace, TraceAnchor } from '../../../sim/traces/trace.js'
import { type MessageLoop, TAUGHT_S, withSpares } from '../../../sim/tuning/backdrop.js'
import { Replayer, type ReplayResult, replayAnchor } from '../../../sim/tuning/replay.js'
import { settledShare } from '../../../sim/tuning/traffic.js'
import { estimateWireBytes } from '../../mesh/transport/meter.js'
import { wireBytesPerPeer } from '../packet-cost.js'
import { followingAngle } from '../shared-settings.js'
import type { Conditions, Curve, Point } from './messages.js'

/**
 * What each threshold would cost in this room. The motion is replayed as in a game that has run for a while, among the
 * messages that this node sent. What is still amiss shows at the anchor, where the true figure is known.
 */
export class Quotes {
  private readonly replayer: Replayer
  private readonly loop: MessageLoop | undefined
  /** What each peer is sent beyond a replay's bytes. */
  private readonly otherBytesPerS: number
  private readonly telemetryBytesPerS: number
  private readonly scale: number = 1

  constructor(
    trace: Trace,
    private readonly conditions: Conditions,
  ) {
    const { settings, link, presentLink, unitsPerMetre, recorded, recent } = conditions
    const { anchor } = trace
    const sent = anchor ? recorded?.loop : recent
    const loop = sent && withSpares(sent, () => conditions.hasSpares)
    this.loop = loop
    this.replayer = new Replayer(trace, { ...settings, link, unitsPerMetre }, { taughtS: TAUGHT_S, loop })
    this.otherBytesPerS = loop ? conditions.otherMotionBytesPerS : 0
    this.telemetryBytesPerS = loop ? conditions.telemetryBytesPerS : 0
    if (!anchor) return
    const backdrop = {
      taughtS: recorded?.taughtS ?? TAUGHT_S,
      loop: sent && withSpares(sent, ({ hadSpares }) => hadSpares),
    }
    const replayed = this.bytesOf(replayAnchor(trace, anchor, presentLink, backdrop), anchor)
    // Where the messages are not known, they are what the replay lacks, and no threshold changes them.
    if (!loop) this.otherBytesPerS = Math.max(anchor.bytesPerS - replayed, 0)
    this.scale = (anchor.bytesPerS + this.telemetryBytesPerS) / (replayed + this.otherBytesPerS)
  }

  at(metres: number): Point {
    const threshold = this.replayer.inUnits(metres)
    const { result } = this.replayer.run({ threshold, ...this.angleFor(threshold) })
    const withTelemetry = this.scale * (this.bytesOf(result) + this.otherBytesPerS)
    const wireBytesPerS = this.toAll(Math.max(withTelemetry - this.telemetryBytesPerS, 0))
    return { threshold, wireBytesPerS, meanErrorM: result.meanErrorM }
  }

  /** Messages would ride in the snapshots' packets, so only their own bytes count. */
  fixedRate(): Curve['fixedRate'] {
    const { messages = [], periodS = 1 } = this.loop ?? {}
    const messageBytesPerS = messages.reduce((sum, { bytes }) => sum + bytes, 0) / periodS
    const besides = messageBytesPerS + this.otherBytesPerS
    return this.replayer.curve([]).fixedRate.map(({ snapshotsPerS, wireBytesPerS, meanErrorM }) => ({
      snapshotsPerS,
      meanErrorM,
      wireBytesPerS: this.toAll(wireBytesPerS + this.relayCost(snapshotsPerS) + besides),
    }))
  }

  /** To one peer, over links like this node's. */
  private bytesOf(result: ReplayResult, anchor?: TraceAnchor): number {
    const { wireBytesPerS, chromiumBytesPerS, packetsPerS } = result
    const { relayedShare, isMeasured } = this.conditions
    const relayCost = this.relayCost(packetsPerS, anchor && this.conditions.presentPeers)
    const browsersOwn = isMeasured ? (1 - relayedShare) * (chromiumBytesPerS - wireBytesPerS) : 0
    return settledShare(result, anchor?.spanS) * (wireBytesPerS + relayCost) + browsersOwn
  }

  /** A replay counts packets as on a data channel. */
  private relayCost(packetsPerS: number, peers = this.conditions.nodes - 1): number {
    return packetsPerS * (wireBytesPerPeer(0, peers, this.conditions.relayedShare) - estimateWireBytes(0))
  }

  private angleFor(threshold: number): { angleThreshold?: number } {
    const { angleAnchor } = this.conditions
    return angleAnchor ? { angleThreshold: followingAngle(angleAnchor, threshold) } : {}
  }

  private toAll(bytesPerS: number): number {
    return bytesPerS * (this.conditions.nodes - 1)
  }
}

import type { Pdu } from '../../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../../api/motion.js'
import { Blend } from '../../motion/blend.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import type { CurvePlanner } from '../../motion/smoothers.js'
import { SMOOTHERS } from '../../motion/smoothers.js'
import { scale } from '../../motion/vector.js'

/** Enough for a second of draw delay at a PDU every frame. Beyond it the oldest are skipped, key states last. */
const MAX_WAITING = 128
const SHORTEST_STAGE_MS = 15
/** A longer gap between two states of a backlog is played as if it were this long. */
const LONGEST_REPLAYED_MS = 600
/** A backlog is played this much faster than it happened, and faster still as it grows. */
const BACKLOG_SPEED = 2
const BACKLOG_SPEED_PER_PDU = 0.1

const NEGLIGIBLE_MS = 0.01

const from = createPose()
const scratch = createPose()

/** How far in the past replicas are drawn. */
export function lagOf(settings: Readonly<DrawSettings>): number {
  return settings.drawDelayMs + (settings.smoother === 'shadow' ? settings.phaseLagMs : 0)
}

/**
 * The blend being drawn and the PDUs that wait their turn. Usually none waits. One does while a key state
 * before it has yet to be reached, or while it lies ahead of a delayed drawing.
 */
export class Route {
  readonly blend: Blend
  readonly waiting: Pdu[] = []
  teleports = 0
  /** True while the blend must run to its end, which is a state to be passed through. */
  committed = false

  constructor(
    private readonly settings: Readonly<DrawSettings>,
    first: Pdu,
  ) {
    this.blend = new Blend(first, lagOf(settings))
  }

  /** When `takeNext` is due. Infinity while the blend is all there is to draw. */
  get nextTurnMs(): number {
    if (this.committed) return this.blend.endMs
    const next = this.waiting[0]
    if (next === undefined) return Infinity
    const lagMs = lagOf(this.settings)
    return lagMs > 0 && next.teleports !== this.blend.pdu.teleports ? next.timeMs + lagMs : -Infinity
  }

  add(pdu: Pdu): void {
    const { waiting } = this
    waiting.splice(waiting.findLastIndex((other) => other.timeMs < pdu.timeMs) + 1, 0, pdu)
    if (waiting.length <= MAX_WAITING) return
    const plain = waiting.findIndex((other) => !other.key)
    waiting.splice(plain >= 0 && plain < MAX_WAITING ? plain : 0, 1)
  }

  /** Takes every turn that is due by `untilMs`, none earlier than `sinceMs`. */
  advance(sinceMs: number, untilMs: number): void {
    let atMs = sinceMs
    while (this.nextTurnMs <= untilMs) {
      atMs = Math.max(atMs, this.nextTurnMs)
      this.takeNext(atMs)
    }
  }

  /** Blends from a pose onto a PDU's prediction. */
  blendTo(pdu: Pdu, pose: Readonly<Pose>, atMs: number): void {
    const { blend, settings } = this
    this.committed = false
    blend.jump(pdu, lagOf(settings), atMs)
    blend.bridge(pose, SMOOTHERS[settings.smoother], settings.blendMs, settings)
  }

  /** A route that can be advanced without changing this one. */
  fork(): Route {
    const fork = new Route(this.settings, this.blend.pdu)
    fork.blend.copy(this.blend)
    fork.waiting.push(...this.waiting)
    fork.committed = this.committed
    return fork
  }

  private takeNext(atMs: number): void {
    const { blend, settings, waiting } = this
    const lagMs = lagOf(settings)
    const next = waiting.shift()
    this.committed = false
    blend.poseAt(atMs, from)
    if (next === undefined) {
      this.rejoin(atMs, blend.lagMs - lagMs)
    } else if (next.teleports !== blend.pdu.teleports) {
      this.teleports += 1
      blend.jump(next, lagMs, atMs)
    } else {
      const aheadMs = lagMs > 0 ? next.timeMs + lagMs - atMs : 0
      const isOnTime = aheadMs >= (waiting.length > 0 || next.key ? SHORTEST_STAGE_MS : settings.blendMs)
      if (isOnTime) this.passThrough(next, atMs, aheadMs, SMOOTHERS.cubic)
      else if (next.key || waiting.some((pdu) => pdu.key)) this.goBackFor(next, atMs)
      else this.blendTo(next, from, atMs)
    }
  }

  /** Goes to a state that is already past: along the path to it if that is still to be drawn, or else straight. */
  private goBackFor(pdu: Pdu, atMs: number): void {
    const shownMs = this.blend.shownAt(atMs)
    const tookMs = Math.min(pdu.timeMs - shownMs, LONGEST_REPLAYED_MS)
    const speed = BACKLOG_SPEED + BACKLOG_SPEED_PER_PDU * this.waiting.length
    const stageMs = Math.max((tookMs > 0 ? tookMs : this.settings.blendMs) / speed, SHORTEST_STAGE_MS)
    const planner = tookMs > 0 ? replay(this.blend.pdu, shownMs, tookMs) : SMOOTHERS.cubic
    this.passThrough(pdu, atMs, stageMs, planner)
  }

  /** Arrives at the PDU's own state after `durationMs`. */
  private passThrough(pdu: Pdu, atMs: number, durationMs: number, planner: CurvePlanner): void {
    this.committed = true
    this.blend.jump(pdu, atMs + durationMs - pdu.timeMs, atMs)
    this.blend.bridge(from, planner, durationMs, this.settings)
  }

  /** Makes up the time lost on a key state by playing what followed it faster, so that none of it is skipped. */
  private rejoin(atMs: number, behindMs: number): void {
    const { blend, settings } = this
    const { pdu } = blend
    if (Math.abs(behindMs) < NEGLIGIBLE_MS) return
    if (behindMs < SHORTEST_STAGE_MS || behindMs > LONGEST_REPLAYED_MS) {
      this.blendTo(pdu, from, atMs)
      return
    }
    const shownMs = blend.shownAt(atMs)
    const durationMs = behindMs / (BACKLOG_SPEED - 1)
    blend.jump(pdu, lagOf(settings), atMs, behindMs)
    blend.bridge(from, replay(pdu, shownMs, durationMs + behindMs), durationMs, settings)
  }
}

/** Keeps the shape of a stretch of a PDU's path, such as the height of a jump, however fast it is played. */
function replay(pdu: Pdu, fromMs: number, tookMs: number): CurvePlanner {
  return (curve, gap, seconds, settings) => {
    const speed = tookMs / 1000 / seconds
    const start = copyPose(createPose(), gap.from)
    const end = copyPose(createPose(), gap.targetAt(seconds))
    scale(start.velocity, predict(pdu, fromMs, scratch).velocity, speed)
    scale(end.velocity, predict(pdu, fromMs + tookMs, scratch).velocity, speed)
    SMOOTHERS.cubic(curve, { from: start, targetAt: () => end }, seconds, settings)
  }
}

import type { Pdu } from '../../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../../api/motion.js'
import { Blend } from '../../motion/blend.js'
import { createPose } from '../../motion/pose.js'
import { SMOOTHERS } from '../../motion/smooth.js'

/** Enough for a second of draw delay at a PDU every frame. Beyond it the oldest are skipped, key states last. */
const MAX_WAITING = 128
/** Bounds on the time taken to reach a state that is already past. */
const SHORTEST_STAGE_MS = 15
const LONGEST_STAGE_MS = 150
/** A backlog is played this much faster than it happened, and faster still as it grows. */
const BACKLOG_SPEED = 2
const BACKLOG_SPEED_PER_PDU = 0.1

const from = createPose()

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
    const previous = blend.pdu
    const wasCommitted = this.committed
    this.committed = false
    const next = waiting.shift()
    if (next === undefined && Math.abs(blend.lagMs - lagMs) < 0.01) return
    blend.poseAt(atMs, from)
    if (next === undefined) {
      this.blendTo(previous, from, atMs)
    } else if (next.teleports !== previous.teleports) {
      this.teleports += 1
      blend.jump(next, lagMs, atMs)
    } else {
      const aheadMs = lagMs > 0 ? next.timeMs + lagMs - atMs : 0
      if (aheadMs >= (waiting.length > 0 || next.key ? SHORTEST_STAGE_MS : settings.blendMs)) {
        this.passThrough(next, atMs, aheadMs)
      } else if (next.key || waiting.some((pdu) => pdu.key)) {
        const tookMs = wasCommitted ? next.timeMs - previous.timeMs : settings.blendMs
        const stageMs = tookMs / (BACKLOG_SPEED + BACKLOG_SPEED_PER_PDU * waiting.length)
        this.passThrough(next, atMs, Math.min(Math.max(stageMs, SHORTEST_STAGE_MS), LONGEST_STAGE_MS))
      } else {
        this.blendTo(next, from, atMs)
      }
    }
  }

  /** Arrives at the PDU's own state after `durationMs`. */
  private passThrough(pdu: Pdu, atMs: number, durationMs: number): void {
    this.committed = true
    this.blend.jump(pdu, atMs + durationMs - pdu.timeMs, atMs)
    this.blend.bridge(from, SMOOTHERS.cubic, durationMs, this.settings)
  }
}

import type { Pdu } from '../../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../../api/motion.js'
import { Blend } from '../../motion/blend.js'
import { copyPose, createPose, stop } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import { shiftPdu } from '../../motion/shift.js'
import type { CurvePlanner } from '../../motion/smoothers.js'
import { boundedBlendMs, SMOOTHERS, type SmootherSettings } from '../../motion/smoothers.js'
import { distance, dot, scale, sum } from '../../motion/vector.js'
import { type Playback, RECENT_FRAME_MS } from './playback.js'

/** Enough for a second of lag at a PDU every frame. Beyond it the oldest are skipped, key states last. */
const MAX_WAITING = 128
const SHORTEST_STAGE_MS = 15
/** A longer gap between two states of a backlog is played as if it were this long. */
const LONGEST_REPLAYED_MS = 600
/** A backlog is played this much faster than it happened, and faster still as it grows. */
const BACKLOG_SPEED = 2
const BACKLOG_SPEED_PER_PDU = 0.1

const NEGLIGIBLE_MS = 0.01

/** A correction may pull this many times as hard as the entity has of late, or as this many m/s² if that is more. */
const CORRECTION_GAIN = 6.5
const LEAST_ACCELERATION = 1
const ACCELERATION_MEMORY_S = 3
/** A forecast's velocity is partly a guess, so only a large surprise counts. */
const SURPRISE_DISCOUNT = 4
const LEAST_MISS_M = 0.05
const NEAR_KEY_MS = 1000
const SHORTEST_CHANGE_S = 0.05

/** A key state passed longer ago than this was passed while nobody was drawing. */
const MISSED_KEY_MS = 250
/** How many key states are remembered, to know one that comes again. */
const REMEMBERED_KEYS = 64

const from = createPose()
const scratch = createPose()

/** How far behind its shadow a replica stays. */
function lagOf(settings: Readonly<DrawSettings>): number {
  return settings.smoother === 'shadow' ? settings.phaseLagMs : 0
}

/**
 * Draws a replica in the present: a blend, from where it was onto the newest prediction.
 * Usually that is all. A PDU waits its turn while a key state before it has yet to be reached, or while it lies
 * ahead of a drawing with phase lag.
 */
export class PredictedPlayback implements Playback {
  pdu: Pdu
  teleports = 0
  onChange: Playback['onChange']
  private readonly blend: Blend<Pdu>
  private readonly waiting: Pdu[] = []
  /** True while the blend must run to its end, which is a state to be passed through. */
  private committed = false
  private lagMs = 0
  private frameMs = -Infinity
  /** Turns have been taken this far. */
  private followedMs = 0
  private frozen = false
  /** The mean square of the entity's own acceleration, going by its PDUs. */
  private meanSquare = 0
  private observedS = 0
  /** The acceleration that made the last prediction fail. After a kick or a landing it is far above the mean. */
  private surprise = 0
  /** Key states up to this time are over. The times of later ones that were taken are in `keyTimes`. */
  private keysAfterMs = 0
  private keyTimes: number[] = []

  /** With `blendFromDrawn`, as on a hand-over, it starts from the pose in `drawn`. */
  constructor(
    private readonly settings: SmootherSettings & { readonly adaptsBlend: boolean },
    first: Pdu,
    roomMs: number,
    readonly drawn: Pose = createPose(),
    blendFromDrawn = false,
  ) {
    this.pdu = first
    this.keysAfterMs = first.timeMs
    this.followedMs = roomMs
    this.lagMs = lagOf(settings)
    this.blend = new Blend(first, this.lagMs)
    if (blendFromDrawn) this.blendTo(first, drawn, roomMs)
    this.blend.poseAt(roomMs, drawn)
  }

  /** When `takeNext` is due. Infinity while the blend is all there is to draw. */
  private get nextTurnMs(): number {
    if (this.committed) return this.blend.endMs
    const next = this.waiting[0]
    if (next === undefined) return Infinity
    const lagMs = lagOf(this.settings)
    return lagMs > 0 && next.teleports !== this.blend.pdu.teleports ? next.timeMs + lagMs : -Infinity
  }

  delayAt(): number {
    return 0
  }

  receive(pdu: Pdu, roomMs: number, batchFrameMs = -Infinity): boolean {
    const isNewest = pdu.timeMs > this.pdu.timeMs
    if (!(pdu.key ? this.admitKey(pdu) : isNewest)) return false
    if (isNewest) this.noteAcceleration(pdu)
    if (isNewest) this.pdu = pdu
    if (this.frozen) return true
    // Starting from the frame on screen, not from now, gains part of a frame on every correction.
    const frameMs = Math.max(this.frameMs, batchFrameMs)
    const startMs =
      roomMs - frameMs < RECENT_FRAME_MS ? Math.min(Math.max(frameMs, this.followedMs), roomMs) : roomMs
    this.follow(startMs)
    if (!isNewest && !this.waiting.includes(this.pdu)) this.enqueue(this.pdu)
    this.enqueue(pdu)
    this.follow(startMs)
    this.refresh()
    return true
  }

  update(roomMs: number): void {
    if (this.frozen) return
    this.frameMs = roomMs
    if (this.isPlain()) this.blend.poseAt(roomMs, this.drawn)
    else this.drawInTurns(roomMs)
    this.refresh()
  }

  refresh(): void {
    this.onChange?.(this.isPlain() ? this.blend.numbers : undefined)
  }

  poseAt(roomMs: number, out: Pose): Pose {
    if (this.frozen) return copyPose(out, this.drawn)
    if (this.nextTurnMs > roomMs) return this.blend.poseAt(roomMs, out)
    // The turns that are due by then are taken on a copy, since asking must change nothing.
    const fork = new PredictedPlayback(this.settings, this.blend.pdu, roomMs, out)
    fork.blend.copy(this.blend)
    fork.waiting.push(...this.waiting)
    fork.committed = this.committed
    fork.advance(this.followedMs, roomMs)
    return fork.blend.poseAt(roomMs, out)
  }

  shadowAt(roomMs: number, out: Pose): Pose {
    return this.frozen ? copyPose(out, this.drawn) : predict(this.pdu, roomMs, out)
  }

  freeze(roomMs: number): void {
    this.update(roomMs)
    this.frozen = true
    this.refresh()
    stop(this.drawn)
  }

  thaw(roomMs: number): void {
    if (!this.frozen) return
    this.frozen = false
    this.resume(this.drawn, roomMs)
  }

  restart(pdu: Pdu, roomMs: number, drawnMs = roomMs): void {
    this.poseAt(drawnMs, scratch)
    this.pdu = pdu
    this.keysAfterMs = pdu.timeMs
    this.keyTimes = []
    if (!this.frozen) this.resume(scratch, roomMs)
  }

  shift(shiftMs: number, roomMs: number): void {
    this.restart(shiftPdu(this.pdu, shiftMs), roomMs, roomMs - shiftMs)
  }

  /** Whether frames need nothing but the blend. */
  private isPlain(): boolean {
    return !this.frozen && !this.committed && this.waiting.length === 0 && this.lagMs === lagOf(this.settings)
  }

  /** Drops what waits and heads for the newest PDU. */
  private resume(from: Readonly<Pose>, roomMs: number): void {
    const newest = this.pdu
    const teleported = newest.teleports !== this.blend.pdu.teleports
    this.waiting.length = 0
    this.blendTo(newest, from, roomMs)
    this.followedMs = roomMs
    if (teleported) {
      this.teleports += 1
      this.blend.jump(newest, lagOf(this.settings), roomMs)
    }
    this.refresh()
  }

  private admitKey(pdu: Pdu): boolean {
    if (pdu.timeMs <= this.keysAfterMs || this.keyTimes.includes(pdu.timeMs)) return false
    // Going back for a key state from before a teleport would draw the jump twice more.
    const current = this.blend.pdu
    if (pdu.timeMs < current.timeMs && pdu.teleports !== current.teleports) return false
    this.keyTimes.push(pdu.timeMs)
    if (this.keyTimes.length > REMEMBERED_KEYS) this.keysAfterMs = this.keyTimes.shift() ?? this.keysAfterMs
    return true
  }

  private follow(roomMs: number): void {
    if (this.committed || this.waiting.length > 0) this.advance(Math.min(this.followedMs, roomMs), roomMs)
    this.followedMs = roomMs
  }

  private drawInTurns(roomMs: number): void {
    const { blend } = this
    // A frame seldom falls on the instant of a key state, so the first frame after it shows it exactly.
    while (this.nextTurnMs <= roomMs) {
      const turnMs = Math.max(this.nextTurnMs, this.followedMs)
      if (this.committed && blend.pdu.key && roomMs - turnMs < MISSED_KEY_MS) {
        blend.jump(blend.pdu, roomMs - blend.pdu.timeMs, roomMs)
        break
      }
      this.follow(turnMs)
    }
    blend.poseAt(roomMs, this.drawn)
    this.follow(roomMs)
    if (this.lagMs === lagOf(this.settings)) return
    this.lagMs = lagOf(this.settings)
    if (!this.committed) this.blendTo(blend.pdu, this.drawn, roomMs)
  }

  private enqueue(pdu: Pdu): void {
    const { waiting } = this
    waiting.splice(waiting.findLastIndex((other) => other.timeMs < pdu.timeMs) + 1, 0, pdu)
    if (waiting.length <= MAX_WAITING) return
    const plain = waiting.findIndex((other) => !other.key)
    waiting.splice(plain >= 0 && plain < MAX_WAITING ? plain : 0, 1)
  }

  /** Takes every turn that is due by `untilMs`, none earlier than `sinceMs`. */
  private advance(sinceMs: number, untilMs: number): void {
    let atMs = sinceMs
    while (this.nextTurnMs <= untilMs) {
      atMs = Math.max(atMs, this.nextTurnMs)
      this.takeNext(atMs)
    }
  }

  /** Blends from a pose onto a PDU's prediction. */
  private blendTo(pdu: Pdu, pose: Readonly<Pose>, atMs: number): void {
    const { blend, settings } = this
    this.committed = false
    blend.jump(pdu, lagOf(settings), atMs)
    blend.bridge(pose, SMOOTHERS[settings.smoother], this.blendMsFrom(pose, atMs), settings)
  }

  /** Unless the user has said how long, a correction takes the time that it needs to pull no harder than the entity does. */
  private blendMsFrom(pose: Readonly<Pose>, atMs: number): number {
    const { adaptsBlend, blendMs, metre } = this.settings
    // Key states say that the motion breaks, and a slow correction would hide what happens between them.
    if (!adaptsBlend || atMs - (this.keyTimes.at(-1) ?? -Infinity) < NEAR_KEY_MS) return blendMs
    const target = this.blend.predict(atMs - this.blend.lagMs, scratch, false)
    const offset = {
      position: sum(1, pose.position, -1, target.position),
      velocity: sum(1, pose.velocity, -1, target.velocity),
    }
    const own = Math.max(Math.sqrt(this.meanSquare), this.surprise, LEAST_ACCELERATION * metre)
    return boundedBlendMs(offset, CORRECTION_GAIN * own, blendMs)
  }

  private noteAcceleration(pdu: Pdu): void {
    const seconds = (pdu.timeMs - this.pdu.timeMs) / 1000
    if (pdu.teleports !== this.pdu.teleports) return
    // From rest, a steady acceleration a reaches the speed v over the distance v² / 2a.
    const { position, velocity } = predict(this.pdu, pdu.timeMs, scratch)
    const missed = Math.max(distance(position, pdu.position), LEAST_MISS_M * this.settings.metre)
    this.surprise = distance(velocity, pdu.velocity) ** 2 / (2 * missed) / SURPRISE_DISCOUNT
    this.observedS = Math.min(this.observedS + seconds, ACCELERATION_MEMORY_S)
    const change = distance(pdu.velocity, this.pdu.velocity) / Math.max(seconds, SHORTEST_CHANGE_S)
    const square = Math.max(change * change, dot(pdu.acceleration, pdu.acceleration))
    this.meanSquare += (square - this.meanSquare) * Math.min(seconds / this.observedS, 1)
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
  return (gap, seconds, settings) => {
    const speed = tookMs / 1000 / seconds
    const start = copyPose(createPose(), gap.from)
    const end = copyPose(createPose(), gap.targetAt(seconds))
    scale(start.velocity, predict(pdu, fromMs, scratch).velocity, speed)
    scale(end.velocity, predict(pdu, fromMs + tookMs, scratch).velocity, speed)
    return SMOOTHERS.cubic({ from: start, targetAt: () => end }, seconds, settings)
  }
}

import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pdu } from '../../../protocol/pdu.js'
import { MAX_PATH_MS } from '../../../protocol/pdu-path.js'
import type { Pose } from '../../api/motion.js'
import type { Transit } from '../../mesh/service.js'
import { Blend } from '../../motion/blend.js'
import { FixFilter } from '../../motion/estimation/fix-filter.js'
import { copyPose, createMotionState, createPose, stop } from '../../motion/pose.js'
import { angleBetween, conjugate, createQuaternion, multiply } from '../../motion/quaternion.js'
import { predict } from '../../motion/shadow.js'
import { shifted, shiftPdu } from '../../motion/shift.js'
import { boundedBlendMs, SMOOTHERS } from '../../motion/smoothers.js'
import { add, clampLength, distance, equals, isZero, scale, sum, ZERO } from '../../motion/vector.js'
import { PRESETS, type SettingsInForce } from '../settings.js'
import { Delay } from './delay.js'
import { KnownPath } from './known-path.js'
import { type Playback, RECENT_FRAME_MS } from './playback.js'

/** How much of what has been drawn is kept, for `poseAt`. */
const KEPT_MS = 500
/** What is drawn on a known path stops dead anyway, so its corrections may pull this hard, in m/s². */
const PATH_ACCELERATION = 60
const SHORTEST_CORRECTION_MS = 30
/** The time that is given to going back for a key state that came too late. */
const KEY_DETOUR_MS = 50
/** A key state that was due longer ago than this was passed while nobody was drawing. */
const MISSED_KEY_MS = 250
const MAX_KEYS = 512
const LEAST_FIX_INTERVAL_MS = 20
const REMEMBERED_KEYS = 64

const NO_OFFSET = createMotionState()
const offset = createPose()

/**
 * Draws a replica in the past, on the path that its PDUs have made known. When one changes what should be on screen
 * at that moment, because it came late or the prediction was a little off, the difference fades out on a curve.
 */
export class DelayedPlayback implements Playback {
  pdu: Pdu
  teleports = 0
  onChange: Playback['onChange']
  private readonly path: KnownPath
  private readonly delay: Delay
  /** The drawn pose less the path's, in drawn time. */
  private readonly correction = new Blend(NO_OFFSET, 0)
  private correctedFromMs = -Infinity
  /** The corners of a box that the correction may not leave, so that it cannot overshoot either. */
  private bounds: [Vec3, Vec3] | undefined
  private fixes: FixFilter | undefined
  /** Key states that the next frames must show, and the times of those that were taken. */
  private readonly keys: { pdu: Pdu; dueMs: number }[] = []
  private readonly keyTimes: number[] = []
  private lastKeyMs = -Infinity
  private drawnTeleports: number
  private frameMs = -Infinity
  private frozen = false

  /** With `initialDelayMs`, as on a hand-over, it starts from the pose in `drawn`, which is that far in the past. */
  constructor(
    private readonly settings: Readonly<SettingsInForce>,
    first: Pdu,
    roomMs: number,
    readonly drawn: Pose,
    transit: () => Transit | undefined,
    initialDelayMs?: number,
  ) {
    this.pdu = first
    this.path = new KnownPath(first)
    this.delay = new Delay(
      settings,
      transit,
      first.path?.holdMs ?? PRESETS[settings.preset].holdMs,
      roomMs,
      initialDelayMs,
    )
    this.drawnTeleports = this.path.teleportsAt(this.shownAt(roomMs))
    this.keyTimes.push(first.timeMs)
    if (initialDelayMs !== undefined) this.correct(drawn, this.shownAt(roomMs))
    this.poseAt(roomMs, drawn)
  }

  delayAt(roomMs: number): number {
    return this.delay.at(roomMs)
  }

  receive(pdu: Pdu, roomMs: number): boolean {
    const isNewest = pdu.timeMs > this.pdu.timeMs
    const isNewKey = pdu.key && !this.keyTimes.includes(pdu.timeMs)
    if (isNewKey) this.addKey(pdu, this.shownAt(roomMs))
    // One that was overtaken may still fill a gap ahead.
    if (!isNewest && pdu.timeMs <= this.shownAt(roomMs)) return isNewKey
    if (isNewest) this.pdu = pdu
    this.change(roomMs, () => this.path.add(isNewest ? this.smoothed(pdu) : pdu))
    if (isNewest) this.delay.adapt(roomMs, pdu.path?.holdMs)
    return isNewest || isNewKey
  }

  restart(pdu: Pdu, roomMs: number): void {
    this.pdu = pdu
    this.fixes = undefined
    this.keyTimes.push(pdu.timeMs)
    this.change(roomMs, () => {
      this.path.dropFrom(pdu.timeMs)
      this.path.add(pdu)
    })
  }

  shift(shiftMs: number, roomMs: number): void {
    const drawn = this.correctedPose(this.shownAt(roomMs - shiftMs), createPose())
    this.pdu = shiftPdu(this.pdu, shiftMs)
    this.fixes = undefined
    this.path.shift(shiftMs)
    this.delay.sinceMs += shiftMs
    for (const key of this.keys) {
      key.pdu = shifted(key.pdu, shiftMs)
      key.dueMs += shiftMs
    }
    this.correct(drawn, this.shownAt(roomMs))
  }

  update(roomMs: number): void {
    if (this.frozen) return
    this.frameMs = roomMs
    const shownMs = this.shownAt(roomMs)
    const teleports = this.path.teleportsAt(shownMs)
    if (teleports !== this.drawnTeleports) this.teleports += 1
    this.drawnTeleports = teleports
    this.poseAt(roomMs, this.drawn)
    if (this.keys.length > 0) this.showKey(shownMs)
  }

  poseAt(roomMs: number, out: Pose): Pose {
    if (this.frozen) return copyPose(out, this.drawn)
    this.correctedPose(this.shownAt(roomMs), out)
    const pace = this.delay.paceAt(roomMs)
    scale(out.velocity, out.velocity, pace)
    scale(out.angularVelocity, out.angularVelocity, pace)
    return out
  }

  shadowAt(roomMs: number, out: Pose): Pose {
    return this.frozen ? copyPose(out, this.drawn) : predict(this.pdu, roomMs, out)
  }

  refresh(roomMs?: number): void {
    if (roomMs !== undefined) this.delay.adapt(roomMs)
    this.onChange?.(undefined)
  }

  freeze(roomMs: number): void {
    this.update(roomMs)
    this.frozen = true
    stop(this.drawn)
  }

  thaw(roomMs: number): void {
    if (!this.frozen) return
    this.frozen = false
    const shownMs = this.shownAt(roomMs)
    this.keys.length = 0
    if (this.path.teleportsAt(shownMs) === this.drawnTeleports) this.correct(this.drawn, shownMs)
  }

  /** The room time whose motion is drawn at a room time. */
  private shownAt(roomMs: number): number {
    return roomMs - this.delay.at(roomMs)
  }

  /** Changes the path without a jump in what is drawn. */
  private change(roomMs: number, changePath: () => void): void {
    // Starting from the frame on screen, not from now, gains part of a frame on every correction.
    const startMs = roomMs - this.frameMs < RECENT_FRAME_MS ? Math.min(this.frameMs, roomMs) : roomMs
    const shownMs = Math.max(this.shownAt(startMs), this.correctedFromMs)
    const before = this.path.poseAt(shownMs, createPose())
    const drawn = this.correctedPose(shownMs, createPose())
    const teleports = this.path.teleportsAt(shownMs)
    changePath()
    this.path.dropBefore(shownMs - KEPT_MS)
    const after = this.path.poseAt(shownMs, createPose())
    const isSame =
      equals(before.position, after.position) &&
      equals(before.velocity, after.velocity) &&
      angleBetween(before.orientation, after.orientation) === 0
    if (this.path.teleportsAt(shownMs) !== teleports) this.correction.jump(NO_OFFSET, 0, shownMs)
    else if (!isSame || shownMs < this.correction.endMs) this.correct(drawn, shownMs)
  }

  /** Starts a correction that leads from a pose onto the path. */
  private correct(from: Readonly<Pose>, shownMs: number): void {
    const { settings, correction, path } = this
    const onPath = path.poseAt(shownMs, createPose())
    const gap: Pose = {
      position: sum(1, from.position, -1, onPath.position),
      velocity: sum(1, from.velocity, -1, onPath.velocity),
      orientation: multiply(
        createQuaternion(),
        from.orientation,
        conjugate(createQuaternion(), onPath.orientation),
      ),
      angularVelocity: sum(1, from.angularVelocity, -1, onPath.angularVelocity),
    }
    const { stopsDead } = PRESETS[settings.preset]
    // There is no hurry while the PDU's own state, which must be met, lies ahead.
    let durationMs = Math.max(settings.blendMs, Math.min(this.pdu.timeMs - shownMs, MAX_PATH_MS))
    if (stopsDead && settings.adaptsBlend) {
      durationMs = boundedBlendMs(
        { ...gap, velocity: ZERO },
        PATH_ACCELERATION * settings.metre,
        SHORTEST_CORRECTION_MS,
      )
      // A sudden change of speed on the path is real. Smoothing it away would carry the replica off and back.
      clampLength(gap.velocity, gap.velocity, (PATH_ACCELERATION * settings.metre * durationMs) / 1000 / 2)
    }
    correction.jump(NO_OFFSET, 0, shownMs)
    correction.bridge(
      gap,
      SMOOTHERS[settings.smoother === 'shadow' ? 'cubic' : settings.smoother],
      durationMs,
      settings,
    )
    this.correctedFromMs = shownMs
    const endMs = shownMs + durationMs
    const places = [
      from.position,
      onPath.position,
      ...path.positionsBetween(shownMs, endMs),
      path.poseAt(endMs, createPose()).position,
    ]
    const isBounded = stopsDead || isZero(this.pdu.velocity)
    this.bounds = isBounded ? [cornerOf(places, Math.min), cornerOf(places, Math.max)] : undefined
  }

  private correctedPose(shownMs: number, out: Pose): Pose {
    const { correction, correctedFromMs, path, bounds } = this
    path.poseAt(shownMs, out)
    if (shownMs >= correction.endMs || shownMs < correctedFromMs - RECENT_FRAME_MS) return out
    if (path.teleportsAt(shownMs) !== path.teleportsAt(correctedFromMs)) return out
    correction.poseAt(shownMs, offset)
    add(out.position, out.position, offset.position)
    add(out.velocity, out.velocity, offset.velocity)
    multiply(out.orientation, offset.orientation, out.orientation)
    add(out.angularVelocity, out.angularVelocity, offset.angularVelocity)
    if (bounds && shownMs >= correctedFromMs) keepWithin(out, bounds)
    return out
  }

  /** A feed's noise would otherwise be drawn as speed. */
  private smoothed(pdu: Pdu): Pdu {
    const { fixes } = this
    const isNextFix =
      fixes?.timeMs === pdu.path?.points.at(-1)?.timeMs && !pdu.path?.endsInJump && !isZero(pdu.velocity)
    if (this.settings.preset !== 'feed') return pdu
    if (!fixes || !isNextFix || !pdu.path || pdu.timeMs - fixes.timeMs < LEAST_FIX_INTERVAL_MS) {
      this.fixes = new FixFilter(pdu.timeMs, pdu.position)
      return pdu
    }
    const last = { ...(pdu.path.points.at(-1) ?? pdu), position: fixes.position }
    const isNoisy = fixes.add(pdu.timeMs, pdu.position)
    const path = { ...pdu.path, points: [last] }
    return isNoisy ? { ...pdu, path, position: fixes.position, velocity: fixes.velocity } : { ...pdu, path }
  }

  private addKey(pdu: Pdu, shownMs: number): void {
    const { keys, keyTimes } = this
    if (keyTimes.push(pdu.timeMs) > REMEMBERED_KEYS) keyTimes.shift()
    if (this.frozen) return
    const key = { pdu, dueMs: Math.max(pdu.timeMs, shownMs) }
    keys.splice(keys.findLastIndex((other) => other.pdu.timeMs < pdu.timeMs) + 1, 0, key)
    if (keys.length > MAX_KEYS) keys.shift()
  }

  /** A frame seldom falls on the instant of a key state, so the first frame after it shows it exactly. */
  private showKey(shownMs: number): void {
    const { keys } = this
    while (keys[0] && Math.max(keys[0].dueMs, this.lastKeyMs) < shownMs - MISSED_KEY_MS) keys.shift()
    const key = keys[0]?.pdu
    if (!key) return
    const isLate = shownMs - key.timeMs > RECENT_FRAME_MS
    if (key.timeMs > shownMs || (isLate && shownMs < this.lastKeyMs + KEY_DETOUR_MS)) return
    this.keys.shift()
    // Going back for a key state from before a teleport would draw the jump twice more.
    if (key.teleports !== this.drawnTeleports) return
    this.lastKeyMs = shownMs
    const { velocity, angularVelocity } = this.drawn
    copyPose(this.drawn, { position: key.position, orientation: key.orientation, velocity, angularVelocity })
    if (isLate && distance(key.position, this.path.poseAt(shownMs, offset).position) > 0)
      this.correct(this.drawn, shownMs)
  }
}

function cornerOf(places: readonly Vec3[], pick: (...values: number[]) => number): Vec3 {
  const on = (axis: keyof Vec3): number => pick(...places.map((place) => place[axis]))
  return { x: on('x'), y: on('y'), z: on('z') }
}

function keepWithin({ position, velocity }: Pose, [least, most]: [Vec3, Vec3]): void {
  for (const axis of ['x', 'y', 'z'] as const) {
    const kept = Math.min(Math.max(position[axis], least[axis]), most[axis])
    if (kept !== position[axis]) velocity[axis] = 0
    position[axis] = kept
  }
}

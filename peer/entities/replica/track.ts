import type { Pdu } from '../../../protocol/pdu.js'
import type { DrawSettings, Pose } from '../../api/motion.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import { copy, ZERO } from '../../motion/vector.js'
import type { Painter } from './painter.js'
import { lagOf, Route } from './route.js'

/** A frame older than this is no longer what the user sees. */
const RECENT_FRAME_MS = 50
/** A key state passed longer ago than this was passed while nobody was drawing. */
const MISSED_KEY_MS = 250
/** How many key states are remembered, to know one that comes again. */
const REMEMBERED_KEYS = 64

const scratch = createPose()

/** Turns one replica's PDUs into the motion that is drawn. */
export class Track {
  readonly drawn: Pose
  /** Its place in its painter. */
  seat = -1
  private newest: Pdu
  private readonly route: Route
  private painter: Painter | undefined
  private lagMs = 0
  private frameMs = -Infinity
  /** The route has been followed this far. */
  private followedMs = 0
  private frozen = false
  /** Key states up to this time are over. The times of later ones that were taken are in `keyTimes`. */
  private keysAfterMs = 0
  private keyTimes: number[] = []

  /** `drawn` is the pose to blend from on a hand-over. Its vector objects are kept. */
  constructor(
    private readonly settings: Readonly<DrawSettings>,
    first: Pdu,
    roomMs: number,
    drawn?: Pose,
  ) {
    this.newest = first
    this.keysAfterMs = first.timeMs
    this.followedMs = roomMs
    this.lagMs = lagOf(settings)
    this.route = new Route(settings, first)
    if (drawn) this.route.blendTo(first, drawn, roomMs)
    this.drawn = this.route.blend.poseAt(roomMs, drawn ?? createPose())
  }

  /** The newest PDU. */
  get pdu(): Pdu {
    return this.newest
  }

  /** How many teleports have been drawn. */
  get teleports(): number {
    return this.route.teleports
  }

  /** Returns false for a PDU that is old or repeated. A key state is taken once, however late. */
  receive(pdu: Pdu, roomMs: number): boolean {
    const isNewest = pdu.timeMs > this.newest.timeMs
    if (!(pdu.key ? this.admitKey(pdu) : isNewest)) return false
    if (isNewest) this.newest = pdu
    if (this.frozen) return true
    const { route } = this
    // Starting from the frame on screen, not from now, gains part of a frame on every correction.
    const frameMs = Math.max(this.frameMs, this.painter?.frame.roomMs ?? -Infinity)
    const startMs =
      roomMs - frameMs < RECENT_FRAME_MS ? Math.min(Math.max(frameMs, this.followedMs), roomMs) : roomMs
    this.follow(startMs)
    if (!isNewest && !route.waiting.includes(this.newest)) route.add(this.newest)
    route.add(pdu)
    this.follow(startMs)
    this.refresh()
    return true
  }

  /** Writes `drawn`. */
  update(roomMs: number): void {
    if (this.frozen) return
    this.frameMs = roomMs
    if (this.isPlain()) this.route.blend.poseAt(roomMs, this.drawn)
    else this.drawOnRoute(roomMs)
    this.refresh()
  }

  /** For the painter that draws it in place of `update`. */
  sit(painter: Painter | undefined, seat: number): void {
    this.painter = painter
    this.seat = seat
    this.refresh()
  }

  /** Call after its settings change. */
  refresh(): void {
    this.painter?.paint(this.seat, this.isPlain() ? this.route.blend.numbers : undefined)
  }

  /** What `update` would draw, given no further PDU. */
  poseAt(roomMs: number, out: Pose): Pose {
    if (this.frozen) return copyPose(out, this.drawn)
    if (this.route.nextTurnMs > roomMs) return this.route.blend.poseAt(roomMs, out)
    const fork = this.route.fork()
    fork.advance(this.followedMs, roomMs)
    return fork.blend.poseAt(roomMs, out)
  }

  shadowAt(roomMs: number, out: Pose): Pose {
    return this.frozen ? copyPose(out, this.drawn) : predict(this.newest, roomMs, out)
  }

  freeze(roomMs: number): void {
    this.update(roomMs)
    this.frozen = true
    this.refresh()
    copy(this.drawn.velocity, ZERO)
    copy(this.drawn.angularVelocity, ZERO)
  }

  thaw(roomMs: number): void {
    if (!this.frozen) return
    this.frozen = false
    this.resume(this.drawn, roomMs)
  }

  /** Takes a PDU whatever its time: from a new owner, or over a new link. */
  restart(pdu: Pdu, roomMs: number): void {
    this.poseAt(roomMs, scratch)
    this.newest = pdu
    this.keysAfterMs = pdu.timeMs
    this.keyTimes = []
    if (!this.frozen) this.resume(scratch, roomMs)
  }

  /** Whether frames need nothing but the blend. */
  private isPlain(): boolean {
    const { route } = this
    return (
      !this.frozen && !route.committed && route.waiting.length === 0 && this.lagMs === lagOf(this.settings)
    )
  }

  /** Drops what waits and heads for the newest PDU. */
  private resume(from: Readonly<Pose>, roomMs: number): void {
    const { route, newest } = this
    const teleported = newest.teleports !== route.blend.pdu.teleports
    route.waiting.length = 0
    route.blendTo(newest, from, roomMs)
    this.followedMs = roomMs
    if (teleported) {
      route.teleports += 1
      route.blend.jump(newest, lagOf(this.settings), roomMs)
    }
    this.refresh()
  }

  private admitKey(pdu: Pdu): boolean {
    if (pdu.timeMs <= this.keysAfterMs || this.keyTimes.includes(pdu.timeMs)) return false
    // Going back for a key state from before a teleport would draw the jump twice more.
    const current = this.route.blend.pdu
    if (pdu.timeMs < current.timeMs && pdu.teleports !== current.teleports) return false
    this.keyTimes.push(pdu.timeMs)
    if (this.keyTimes.length > REMEMBERED_KEYS) this.keysAfterMs = this.keyTimes.shift() ?? this.keysAfterMs
    return true
  }

  private follow(roomMs: number): void {
    const { route } = this
    if (route.committed || route.waiting.length > 0) route.advance(Math.min(this.followedMs, roomMs), roomMs)
    this.followedMs = roomMs
  }

  private drawOnRoute(roomMs: number): void {
    const { route } = this
    const { blend } = route
    // A frame seldom falls on the instant of a key state, so the first frame after it shows it exactly.
    while (route.nextTurnMs <= roomMs) {
      const turnMs = Math.max(route.nextTurnMs, this.followedMs)
      if (route.committed && blend.pdu.key && roomMs - turnMs < MISSED_KEY_MS) {
        blend.jump(blend.pdu, roomMs - blend.pdu.timeMs, roomMs)
        break
      }
      this.follow(turnMs)
    }
    blend.poseAt(roomMs, this.drawn)
    this.follow(roomMs)
    if (this.lagMs === lagOf(this.settings)) return
    this.lagMs = lagOf(this.settings)
    if (!route.committed) route.blendTo(blend.pdu, this.drawn, roomMs)
  }
}

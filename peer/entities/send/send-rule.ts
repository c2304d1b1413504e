import { createPdu, type MotionState, type Pdu, TELEPORT_RANGE } from '../../../protocol/pdu.js'
import type { PduPath } from '../../../protocol/pdu-path.js'
import type { MoveOptions } from '../../api/entity.js'
import type { MotionSample, PduCause, Pose } from '../../api/motion.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween } from '../../motion/quaternion.js'
import { predict } from '../../motion/shadow.js'
import { shiftPdu } from '../../motion/shift.js'
import { addScaled, distance, isZero } from '../../motion/vector.js'
import { errorShare, PRESETS, type SettingsInForce } from '../settings.js'
import {
  carry,
  continuationOf,
  forecastOf,
  goodForMs,
  precisionFor,
  SETTLED_M,
  SETTLED_RAD,
} from './build-pdu.js'
import type { ChannelRule } from './channel-rule.js'
import { Glance } from './glance.js'
import { PathRule } from './path-rule.js'
import { earlyResendOf } from './repair.js'
import { SampleTracker } from './sample-tracker.js'
import type { EarlyResend } from './subscription.js'

/** An entity that has been still this long is put right, however small the error against its threshold. */
const SETTLE_AFTER_MS = 600
/** Past these shares of its thresholds, an entity's PDU is worth a place in a packet that is leaving anyway. */
const PIGGYBACK_SHARE = 0.35
const ANGLE_PIGGYBACK_SHARE = 0.5
/** In steady motion the error is only rounding, which a new PDU would not mend. */
const STEADY_PIGGYBACK_SHARE = 0.75
/** About how long until the next packet, when packets are frequent. */
const COMING_S = 0.1
/** A coasting entity that is moved less often than this coasts from each move to the next. */
const SPARSE_MOVES_MS = 100

/** A node with this many entities only glances at those of their samples that are well within the threshold. */
const CROWD = 256
/** One sample is still taken in full this often: for the learner, or else only to know that moves go on. */
const LEARNING_GLANCE_MS = 125
const FIXED_GLANCE_MS = 220
/** With this many, the learner does not earn the time that its extra samples take. */
const MULTITUDE = 2048

/** What an entity's PDUs hold besides its own motion. */
export interface PduExtras {
  readonly frame?: number
  readonly parentId?: string
  channels?: ChannelRule
}

const shadow = createPose()
const ahead = createPose()

/** If the errors together are over the threshold, the one that has the larger share in that. */
function causeOf(
  settings: Readonly<SettingsInForce>,
  errorM: number,
  errorRad: number,
): PduCause | undefined {
  if (errorShare(settings, errorM, errorRad) <= 1) return undefined
  return errorM / settings.threshold >= errorRad / settings.angleThreshold ? 'position' : 'orientation'
}

/**
 * Decides, for one owned entity, when a PDU is needed. It runs the prediction that peers run, the
 * shadow, and a PDU is due when that is a threshold away from the true pose.
 */
export class SendRule {
  /** How many times it has jumped rather than moved. */
  teleports = 0
  /** The distance between the true pose and the shadow at the last sample. */
  errorM = 0
  earlyResend: EarlyResend | undefined
  private keyMs = -Infinity
  private errorRad = 0
  /** The position error to expect shortly, going by the error in velocity. */
  private comingErrorM = 0
  private readonly samples: SampleTracker
  readonly shadow: Glance
  private last: Pdu
  private issuedMs = 0
  /** The next PDU's time must be later than this. */
  private floorMs = -Infinity
  private readonly earlierTeleports: number
  /** A reason to send that does not depend on the error. */
  private forced: PduCause | undefined
  /** A sample has come since the last PDU. */
  private unsent = false
  private coasting = false
  /** For a preset that sends its path. */
  private path: PathRule | undefined
  /** How many peers have it in full detail. */
  viewers = 0
  private isInCrowd = false
  private glanceMs = LEARNING_GLANCE_MS

  /** On a hand-over, `previous` is the last owner's PDU, and `pose` has the vector objects to keep. */
  constructor(
    readonly settings: Readonly<SettingsInForce>,
    private readonly clock: { toRoom(localMs: number): number },
    private readonly coast: boolean,
    first: MotionSample,
    localMs: number,
    previous: Pdu | undefined,
    private readonly pose: Pose,
    readonly extras: PduExtras = {},
  ) {
    this.shadow = new Glance(pose)
    this.samples = new SampleTracker(pose, settings, first, localMs)
    // Rotation is learnt from the next PDU on, when it is known how many entities there are.
    this.samples.estimator.configure(settings.predictor === 'auto' ? 'path' : 'nothing', 1, false)
    this.earlierTeleports = previous?.teleports ?? 0
    this.floorMs = previous?.timeMs ?? -Infinity
    this.issuedMs = localMs
    this.last = this.issue(localMs, 'spawn')
  }

  /** The last PDU issued. */
  get pdu(): Pdu {
    return this.last
  }

  /** How far the last sample is from what peers are told of it. Past the threshold, a path tells them, and not the shadow. */
  get toldErrorM(): number {
    const { path } = this
    return path && (path.crossed || this.errorM > this.settings.threshold) ? path.trail.missM : this.errorM
  }

  /** How long a PDU waits for more of the path. */
  get waitMs(): number {
    return this.path?.waitMs ?? 0
  }

  /** The local time of the pose. */
  get sampleMs(): number {
    return this.shadow.isAhead ? this.shadow.timeMs : this.samples.timeMs
  }

  /** The local time at which `due` may change without a move. */
  get nextCheckMs(): number {
    if (this.forced) return -Infinity
    const dueMs = Math.min(
      this.renewalMs,
      this.path?.waitsUntilMs ?? Infinity,
      this.extras.channels?.restDueMs ?? Infinity,
    )
    return this.coasting || this.samples.resting ? dueMs : Math.min(dueMs, this.samples.abandonedAtMs)
  }

  /** Whether peers have yet to be told of some of the path. */
  get hasUnsentPath(): boolean {
    return this.path !== undefined && this.unsent
  }

  /** When a PDU is due however small the error. One that runs out is replaced before a peer would draw that. */
  private get renewalMs(): number {
    const { heartbeatMs } = this.settings
    const { goodForMs = Infinity } = this.last
    return this.issuedMs + Math.min(heartbeatMs, this.path ? goodForMs + this.waitMs : goodForMs / 2)
  }

  private get coastsBetweenMoves(): boolean {
    return this.coast && !(this.samples.intervalMs > 0 && this.samples.intervalMs < SPARSE_MOVES_MS)
  }

  /** `localMs` is when the sample was true. `clockMs` is given when that is only a guess; see `SampleTracker`. */
  observe(sample: MoveOptions, localMs: number, clockMs: number | undefined, callMs: number): void {
    this.shadow.writePose()
    // A sudden change is judged against the sample just before it.
    if (this.shadow.isOpenAt(localMs)) this.catchUp()
    this.shadow.isAhead = false
    const hasPaused = this.path?.hasPaused(localMs) ?? false
    const outcome = this.samples.observe(sample, localMs, clockMs, callMs)
    const mayGlance =
      this.isInCrowd && !this.path && outcome === 'move' && this.samples.isTimeExact && !this.coast
    if (mayGlance) this.shadow.open(localMs, this.glanceMs, this.settings, this.samples.estimator.oriented)
    else this.shadow.close()
    if (outcome === 'jump') this.noteTeleport()
    if (outcome !== 'stale') {
      this.coasting = false
      this.unsent = true
      this.measure()
      this.path?.extend(this.clock.toRoom(this.samples.timeMs), hasPaused, callMs)
    }
    if (this.coastsBetweenMoves) {
      // What it did between two such samples says nothing of what it does next.
      if (sample.velocity && outcome === 'move') this.samples.estimator.restart(sample)
      this.lookAhead()
    }
    if (!sample.key) return
    this.forced = 'key'
    this.samples.estimator.noteKey()
  }

  teleport(sample: MotionSample, localMs: number, callMs = localMs): void {
    this.shadow.writePose()
    this.shadow.isAhead = false
    this.shadow.close()
    this.samples.place(sample, localMs, callMs)
    this.coasting = false
    this.noteTeleport()
    this.measure()
  }

  /** Tells how many entities the node owns, which sets how much time each may spend learning. */
  shareWith(entities: number): void {
    this.isInCrowd = entities >= CROWD
    const { predictor, preset } = this.settings
    this.glanceMs = predictor === 'auto' && entities < MULTITUDE ? LEARNING_GLANCE_MS : FIXED_GLANCE_MS
    // A path shows how the entity really turned, and what coasts has no habits.
    const learns = this.coast || PRESETS[preset].sendsPath ? 'path' : 'body'
    this.samples.estimator.configure(predictor === 'auto' ? learns : 'nothing', entities, this.isInCrowd)
  }

  /** A change of preset starts or ends the sending of paths. */
  settingsChanged(): void {
    this.catchUp()
    this.shadow.close()
    if (PRESETS[this.settings.preset].sendsPath !== (this.path !== undefined)) this.forced ??= 'heartbeat'
  }

  /** Room time has jumped, so peers need a new PDU. What coasts goes on from the last. */
  clockStepped(shiftMs: number): void {
    this.last = shiftPdu(this.last, shiftMs)
    this.shadow.follow(this.last)
    this.floorMs = -Infinity
    this.path = undefined
    this.forced ??= 'heartbeat'
  }

  /** Why a PDU must be issued now, if one must. */
  due(nowLocalMs: number): PduCause | undefined {
    this.catchUp()
    const { settings, samples, path } = this
    if (this.forced) return this.forced
    const isAbandoned = nowLocalMs >= samples.abandonedAtMs && !samples.resting
    if (isAbandoned || this.coastsBetweenMoves) this.abandon(nowLocalMs)
    if (this.forced) return this.forced
    const { channels } = this.extras
    if (channels && nowLocalMs >= channels.restDueMs) return 'rest'
    const cause = channels && channels.error > 1 ? 'position' : causeOf(settings, this.errorM, this.errorRad)
    const dueCause = path ? path.due(cause, nowLocalMs) : cause
    if (dueCause) return dueCause
    const isUnsettled =
      this.errorM + settings.lever * this.errorRad > SETTLED_M * settings.metre || this.errorRad > SETTLED_RAD
    if (!path?.crossed && isUnsettled && this.isStill()) return 'rest'
    return nowLocalMs >= this.renewalMs ? 'heartbeat' : undefined
  }

  /** A packet's headers cost several PDUs, so an entity that would soon need a packet joins one that is leaving. */
  worthPiggybacking(nowLocalMs: number): boolean {
    this.catchUp()
    const { threshold, angleThreshold } = this.settings
    const channelError = this.extras.channels?.error ?? 0
    if (!this.unsent && channelError === 0) return false
    // A path goes to every peer, so one peer's pings must not set the pace for all.
    if (this.path && nowLocalMs - this.issuedMs < this.waitMs / 2) return false
    if (this.path?.crossed || this.errorRad > ANGLE_PIGGYBACK_SHARE * angleThreshold) return true
    if (channelError > ANGLE_PIGGYBACK_SHARE) return true
    if (!this.unsent || this.comingErrorM <= PIGGYBACK_SHARE * threshold) return false
    return this.comingErrorM > STEADY_PIGGYBACK_SHARE * threshold || !this.samples.estimator.isSteady()
  }

  /** Makes a PDU of the present state, from which the entity is reckoned from here on. */
  issue(nowLocalMs: number, cause: PduCause): Pdu {
    this.catchUp()
    const { settings, samples } = this
    if (
      this.path &&
      cause === 'heartbeat' &&
      !(this.forced || this.unsent || samples.resting || this.coasting)
    ) {
      // Between two fixes there is nothing to add to the path, so the last word is repeated.
      this.issuedMs = nowLocalMs
      return this.last
    }
    if (samples.resting) samples.timeMs = nowLocalMs
    if (this.coasting) samples.coast(this.last, this.clock.toRoom(nowLocalMs), nowLocalMs)
    const state = this.draft()
    const timeMs = Math.max(Math.round(state.timeMs), this.floorMs + 1)
    if (cause === 'position' || cause === 'orientation' || cause === 'piggyback') {
      samples.estimator.noteLifetime((nowLocalMs - this.issuedMs) / 1000)
    }
    const exact = cause === 'key' || cause === 'spawn' || cause === 'teleport' || this.coast || this.isStill()
    const lifetimeS = this.coast ? Infinity : samples.estimator.lifetimeS(settings.threshold)
    const marks = {
      teleports: this.earlierTeleports + this.teleports,
      key: cause === 'key',
      frame: this.extras.frame,
      parentId: this.extras.parentId,
      channels: this.extras.channels?.take(samples.timeMs, nowLocalMs),
    }
    const previous: Pdu | undefined = this.last
    for (const axis of this.path?.trail.stillAxes() ?? []) state.velocity[axis] = state.acceleration[axis] = 0
    carry(state, timeMs)
    if (!this.coast) state.goodForMs = goodForMs(state, settings, samples.estimator.sinceShockS)
    this.last = createPdu(state, precisionFor(settings, exact, lifetimeS), marks, this.takePath(state))
    this.shadow.follow(this.last)
    this.floorMs = timeMs
    if (marks.key) this.keyMs = nowLocalMs
    if (previous)
      this.earlyResend = earlyResendOf(
        previous,
        this.last,
        settings.threshold,
        nowLocalMs - this.keyMs,
        this.extras.channels,
      )
    this.unsent = false
    this.issuedMs = nowLocalMs
    this.forced = undefined
    this.measure()
    return this.last
  }

  /** The error that an older PDU has by now, in thresholds. */
  errorOf(pdu: Pdu): number {
    this.catchUp()
    const { pose, settings } = this
    if (pdu.teleports !== (this.earlierTeleports + this.teleports) % TELEPORT_RANGE) return Infinity
    predict(pdu, this.clock.toRoom(this.samples.timeMs), shadow)
    const errorRad = angleBetween(pose.orientation, shadow.orientation)
    return Math.max(
      errorShare(settings, distance(pose.position, shadow.position), errorRad),
      this.extras.channels?.errorOf(pdu.channels) ?? 0,
    )
  }

  private takePath(state: MotionState): PduPath | undefined {
    const { settings, samples } = this
    this.path = PRESETS[settings.preset].sendsPath
      ? (this.path ?? new PathRule(settings, samples))
      : undefined
    return this.path?.take(state, this.viewers, this.coastsBetweenMoves || this.coasting)
  }

  /** Takes in full the last sample that was only glanced at. */
  private catchUp(): void {
    if (!this.shadow.isAhead) return
    this.shadow.writePose()
    this.shadow.isAhead = false
    const { position, velocity } = this.pose
    this.samples.observe(
      this.shadow.isOriented ? this.pose : { position, velocity },
      this.shadow.timeMs,
      undefined,
      this.shadow.timeMs,
    )
    this.unsent = true
    this.measure()
  }

  /** The state to send, unrounded. It is good until the next call. */
  private draft(): MotionState {
    const roomMs = this.clock.toRoom(this.samples.timeMs)
    if (this.coasting) return continuationOf(this.last, roomMs)
    return forecastOf(this.samples, this.settings, this.coast, roomMs)
  }

  /** No further sample may come to reveal an error, so a coasting entity sends one that would grow. */
  private lookAhead(): void {
    if (!this.unsent) return
    const { settings } = this
    this.forced ??= causeOf(settings, this.errorM, this.errorRad)
    const state = this.draft()
    this.unsent = false
    predict(state, state.timeMs + settings.heartbeatMs, ahead)
    predict(this.last, state.timeMs + settings.heartbeatMs, shadow)
    const errorRad = angleBetween(ahead.orientation, shadow.orientation)
    this.forced ??= causeOf(settings, distance(ahead.position, shadow.position), errorRad)
  }

  private isStill(): boolean {
    return this.samples.resting || this.samples.timeMs - this.samples.stillSinceMs > SETTLE_AFTER_MS
  }

  private noteTeleport(): void {
    // Teleports between two PDUs count as one, so that the counter cannot come full circle unseen.
    if (this.last.teleports === (this.earlierTeleports + this.teleports) % TELEPORT_RANGE) this.teleports += 1
    this.forced ??= 'teleport'
    if (this.path) this.path.trail.endsInJump = true
  }

  private abandon(nowLocalMs: number): void {
    if (this.coast) {
      this.lookAhead()
      if (this.forced) return
      this.coasting = true
      this.errorM = this.errorRad = 0
      this.samples.coast(this.last, this.clock.toRoom(nowLocalMs), nowLocalMs)
      return
    }
    this.samples.rest()
    this.path?.stop(this.clock.toRoom(this.samples.timeMs))
    this.samples.timeMs = nowLocalMs
    this.measure()
    if (!isZero(this.last.velocity) || !isZero(this.last.angularVelocity) || !isZero(this.last.acceleration))
      this.forced = 'rest'
  }

  private measure(): void {
    const { oriented } = this.samples.estimator
    this.shadow.predict(this.clock.toRoom(this.samples.timeMs), shadow, oriented)
    this.errorM = distance(this.pose.position, shadow.position)
    if (oriented) this.errorRad = angleBetween(this.pose.orientation, shadow.orientation)
    addScaled(ahead.position, this.pose.position, this.pose.velocity, COMING_S)
    addScaled(shadow.position, shadow.position, shadow.velocity, COMING_S)
    this.comingErrorM = distance(ahead.position, shadow.position)
  }
}

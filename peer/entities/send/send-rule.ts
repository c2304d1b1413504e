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
import { earlyResendOf } from './repair.js'
import { SampleTracker } from './sample-tracker.js'
import type { EarlyResend, PeerState } from './subscription.js'
import { Trail } from './trail.js'
import { farWaitMs, nearWaitMs } from './wait.js'

/** An entity that has been still this long is put right, however small the error against its threshold. */
const SETTLE_AFTER_MS = 600
/** Past these shares of its thresholds, an entity's PDU is worth a place in a packet that is leaving anyway. */
const PIGGYBACK_SHARE = 0.35
const ANGLE_PIGGYBACK_SHARE = 0.5
/** In steady motion the error is only rounding, which a new PDU would not mend. */
const STEADY_PIGGYBACK_SHARE = 0.75
/** A distant peer's PDU rides along once its error is past this share of what that peer allows. */
const RIDE_SHARE = 0.25
/** A distant peer is sent a PDU at rest once that has stood for this long. No later one would bring the last word. */
const LAST_WORD_MS = 300
/** What a peer only holds, in case it must inherit it, is brought up to date at each multiple of this in room time. */
const HELD_REFRESH_MS = 1000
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

/** A PDU's path may miss a sample by this share of the thresholds, and starts this long before the error did. */
const PATH_SHARE = 1 / 3
const PATH_LEAD_MS = 60
/** A wait ends with a sample, if one comes within this long of its end. Receivers allow that much. */
const SAMPLE_GRACE_MS = 4
/** A pointer that had no event for this long stood still, until a frame before the next. */
const POINTER_PAUSE_MS = 50
/** A character that is moved less often than this is moved by events, and has stopped between them. */
const LONGEST_STEP_MS = 100
const FRAME_MS = 1000 / 60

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
 * Decides, for one owned entity, when a PDU is needed and by whom. It runs the prediction that peers run, the
 * shadow, and a PDU is due when that is a threshold away from the true pose. Most peers hold the newest PDU, and
 * so share the shadow. For one that holds an older PDU, the same rule is applied to that.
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
  /** The samples since the last PDU, for a preset that sends its path. */
  private trail: Trail | undefined
  /** Set from the local time at which a threshold was crossed, while the PDU waits for more of the path. */
  private crossed: { cause: PduCause; localMs: number } | undefined
  /** How many peers have it in full detail, and how long its PDUs therefore wait. */
  viewers = 0
  private waitMs = 0
  /** How old the last sample was when it came. */
  private sampleAgeMs = 0
  private isInCrowd = false
  private glanceMs = LEARNING_GLANCE_MS

  /** On a hand-over, `previous` is the last owner's PDU, and `pose` has the vector objects to keep. */
  constructor(
    private readonly settings: Readonly<SettingsInForce>,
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
    return this.trail && (this.crossed || this.errorM > this.settings.threshold)
      ? this.trail.missM
      : this.errorM
  }

  /** The local time of the pose. */
  get sampleMs(): number {
    return this.shadow.isAhead ? this.shadow.timeMs : this.samples.timeMs
  }

  /** The local time at which `due` may change without a move. */
  get nextCheckMs(): number {
    if (this.forced) return -Infinity
    const dueMs = Math.min(this.renewalMs, this.waitsUntilMs, this.extras.channels?.restDueMs ?? Infinity)
    return this.coasting || this.samples.resting ? dueMs : Math.min(dueMs, this.samples.abandonedAtMs)
  }

  /** Whether peers have yet to be told of some of the path. */
  get hasUnsentPath(): boolean {
    return this.trail !== undefined && this.unsent
  }

  /** When a PDU is due however small the error. One that runs out is replaced before a peer would draw that. */
  private get renewalMs(): number {
    const { heartbeatMs } = this.settings
    const { goodForMs = Infinity } = this.last
    return this.issuedMs + Math.min(heartbeatMs, this.trail ? goodForMs + this.waitMs : goodForMs / 2)
  }

  private get waitsUntilMs(): number {
    return this.crossed
      ? this.crossed.localMs + this.waitMs + SAMPLE_GRACE_MS * Math.sign(this.waitMs)
      : Infinity
  }

  private get coastsBetweenMoves(): boolean {
    return this.coast && !(this.samples.intervalMs > 0 && this.samples.intervalMs < SPARSE_MOVES_MS)
  }

  /** `localMs` is when the sample was true. `clockMs` is given when that is only a guess; see `SampleTracker`. */
  observe(sample: MoveOptions, localMs: number, clockMs: number | undefined, callMs: number): void {
    // A sudden change is judged against the sample just before it.
    if (this.shadow.isOpenAt(localMs)) this.catchUp()
    this.shadow.isAhead = false
    const hasPaused =
      this.samples.resting ||
      (this.settings.preset === 'pointer' && localMs - this.samples.timeMs > POINTER_PAUSE_MS)
    const outcome = this.samples.observe(sample, localMs, clockMs, callMs)
    const mayGlance =
      this.isInCrowd && !this.trail && outcome === 'move' && this.samples.isTimeExact && !this.coast
    if (mayGlance) this.shadow.open(localMs, this.glanceMs, this.settings, this.samples.estimator.oriented)
    else this.shadow.close()
    if (outcome === 'jump') this.noteTeleport()
    if (outcome !== 'stale') {
      this.coasting = false
      this.unsent = true
      this.measure()
      if (this.trail) this.extendTrail(this.trail, hasPaused, callMs)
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
    if (PRESETS[this.settings.preset].sendsPath !== (this.trail !== undefined)) this.forced ??= 'heartbeat'
  }

  /** Room time has jumped, so peers need a new PDU. What coasts goes on from the last. */
  clockStepped(shiftMs: number): void {
    this.last = shiftPdu(this.last, shiftMs)
    this.shadow.follow(this.last)
    this.floorMs = -Infinity
    this.trail = undefined
    this.forced ??= 'heartbeat'
  }

  /** Why a PDU must be issued now, if one must. */
  due(nowLocalMs: number): PduCause | undefined {
    this.catchUp()
    const { settings, samples } = this
    if (this.forced) return this.forced
    const isAbandoned = nowLocalMs >= samples.abandonedAtMs && !samples.resting
    if (isAbandoned || this.coastsBetweenMoves) this.abandon(nowLocalMs)
    if (this.forced) return this.forced
    const { channels } = this.extras
    if (channels && nowLocalMs >= channels.restDueMs) return 'rest'
    const cause = channels && channels.error > 1 ? 'position' : causeOf(settings, this.errorM, this.errorRad)
    if (cause && !this.trail) return cause
    if (cause) this.crossed ??= { cause, localMs: nowLocalMs }
    const { crossed, waitsUntilMs } = this
    const hasLastSample = samples.timeMs + this.sampleAgeMs >= waitsUntilMs - 2 * SAMPLE_GRACE_MS
    if (crossed && (hasLastSample || nowLocalMs >= waitsUntilMs)) return crossed.cause
    if (
      !this.crossed &&
      this.isStill() &&
      (this.errorM + settings.lever * this.errorRad > SETTLED_M * settings.metre ||
        this.errorRad > SETTLED_RAD)
    )
      return 'rest'
    return nowLocalMs >= this.renewalMs ? 'heartbeat' : undefined
  }

  /** Whether a peer can do without the PDU just issued, until `causeFor` says otherwise. */
  canWait({ looseness }: PeerState, cause: PduCause): boolean {
    if (looseness === Infinity) return true
    // A path or a resting entity's last word would be missed, since no later PDU brings them.
    if (looseness === 1) return cause === 'piggyback' && !this.last.path && !isZero(this.last.velocity)
    return cause !== 'key' && cause !== 'teleport'
  }

  /** Why a peer that holds an older PDU needs the newest by now, if it does. */
  causeFor(peer: PeerState, roomMs: number): PduCause | undefined {
    const { last, settings } = this
    const { shadow: held, looseness } = peer
    if (looseness === Infinity)
      return Math.floor(roomMs / HELD_REFRESH_MS) > Math.floor(peer.sentMs / HELD_REFRESH_MS)
        ? 'heartbeat'
        : undefined
    if (peer.crossedMs === Infinity && this.errorOf(held) > looseness) peer.crossedMs = roomMs
    const waitMs = last.path && looseness > 1 ? this.waitMs + farWaitMs(settings, looseness) : 0
    if (roomMs >= peer.crossedMs + waitMs) return 'position'
    if (isZero(last.velocity) && roomMs - last.timeMs >= LAST_WORD_MS) return 'rest'
    return roomMs - held.timeMs >= settings.heartbeatMs ? 'heartbeat' : undefined
  }

  /** Whether a peer is so distant that even a place in a packet that is leaving anyway would be wasted. */
  isTooDistantToRide({ held, shadow: reckoned, looseness }: PeerState): boolean {
    if (looseness === 1) return false
    return held === this.last || looseness === Infinity || this.errorOf(reckoned) <= RIDE_SHARE * looseness
  }

  /** A packet's headers cost several PDUs, so an entity that would soon need a packet joins one that is leaving. */
  worthPiggybacking(nowLocalMs: number): boolean {
    this.catchUp()
    const { threshold, angleThreshold } = this.settings
    const channelError = this.extras.channels?.error ?? 0
    if (!this.unsent && channelError === 0) return false
    // A path goes to every peer, so one peer's pings must not set the pace for all.
    if (this.trail && nowLocalMs - this.issuedMs < this.waitMs / 2) return false
    if (this.crossed || this.errorRad > ANGLE_PIGGYBACK_SHARE * angleThreshold) return true
    if (channelError > ANGLE_PIGGYBACK_SHARE) return true
    if (!this.unsent || this.comingErrorM <= PIGGYBACK_SHARE * threshold) return false
    return this.comingErrorM > STEADY_PIGGYBACK_SHARE * threshold || !this.samples.estimator.isSteady()
  }

  /** Makes a PDU of the present state, from which the entity is reckoned from here on. */
  issue(nowLocalMs: number, cause: PduCause): Pdu {
    this.catchUp()
    const { settings, samples } = this
    if (
      this.trail &&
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
    for (const axis of this.trail?.stillAxes() ?? []) state.velocity[axis] = state.acceleration[axis] = 0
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
    this.forced = this.crossed = undefined
    this.measure()
    return this.last
  }

  /** The error that an older PDU has by now, in thresholds. */
  private errorOf(pdu: Pdu): number {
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

  private extendTrail(trail: Trail, hasPaused: boolean, callMs: number): void {
    const { timeMs, intervalMs } = this.samples
    const roomMs = this.clock.toRoom(timeMs)
    this.sampleAgeMs = Math.max(callMs - timeMs, 0)
    if (hasPaused) trail.stay(roomMs - (this.settings.preset === 'feed' ? intervalMs : FRAME_MS))
    trail.add(roomMs, this.pose, this.waitMs + PATH_LEAD_MS)
  }

  private takePath(state: MotionState): PduPath | undefined {
    const { preset, threshold, angleThreshold } = this.settings
    const { sendsPath, holdMs } = PRESETS[preset]
    // What coasts has gone by its prediction, and not by a spline through its few samples.
    if (!sendsPath || !this.trail || this.coastsBetweenMoves || this.coasting)
      this.trail = sendsPath ? new Trail() : undefined
    if (!this.trail) return undefined
    const { endsInJump } = this.trail
    const tolerance = { distance: threshold * PATH_SHARE, angle: angleThreshold * PATH_SHARE }
    const points = this.trail.take(state, state.predictor !== 'hold', tolerance)
    // An error shows only at the next sample. A pointer's come a frame apart, or else it is not moving.
    const { intervalMs, patienceMs } = this.samples
    const stepMs = preset === 'pointer' ? 0 : Math.min(intervalMs, LONGEST_STEP_MS)
    const nextSampleMs = preset === 'feed' ? (intervalMs > 0 ? patienceMs : holdMs) : stepMs || FRAME_MS
    this.waitMs = nearWaitMs(this.settings, this.viewers, stepMs)
    return { points, endsInJump, holdMs: this.sampleAgeMs + this.waitMs + nextSampleMs }
  }

  /** Takes in full the last sample that was only glanced at. */
  private catchUp(): void {
    if (!this.shadow.isAhead) return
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
    if (this.trail) this.trail.endsInJump = true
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
    // Without this the spline would spread the last step over the whole pause.
    this.trail?.stay(this.clock.toRoom(this.samples.timeMs) + FRAME_MS)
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

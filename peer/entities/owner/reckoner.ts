import { createPdu, type MotionState, type Pdu, TELEPORT_RANGE } from '../../../protocol/pdu.js'
import type { MoveOptions } from '../../api/entity.js'
import type { MotionSample, PduCause, Pose, SendSettings } from '../../api/motion.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { PREDICTORS, predict } from '../../motion/predict.js'
import { angleBetween } from '../../motion/quaternion.js'
import { copy, createVector, distance, ZERO } from '../../motion/vector.js'
import { Truth } from './truth.js'

/** An entity that has been still this long is put right, however small the error against its threshold. */
const SETTLE_AFTER_MS = 600
const SETTLED_M = 0.006
const SETTLED_RAD = 0.01
/** Past this share of its threshold, an entity's PDU is worth a place in a packet that is leaving anyway. */
const PIGGYBACK_SHARE = 0.25
/** Rounding steps, as a share of the thresholds. */
const STEP_SHARE = 1 / 8

const shadow = createPose()
const draft: MotionState = {
  ...createPose(),
  acceleration: createVector(),
  timeMs: 0,
  predictor: 'hold',
  decay: 0,
  spinDecay: 0,
}

/** The send rule for one owned entity: reckons it as its peers do, and says when they need a new PDU. */
export class Reckoner {
  /** How many times it has jumped rather than moved. */
  teleports = 0
  /** The distance between the truth and the shadow at the last sample. */
  errorM = 0
  private errorRad = 0
  private readonly truth: Truth
  private last: Pdu
  private issuedMs: number
  /** The next PDU's time must be later than this. */
  private floorMs: number
  private readonly earlierTeleports: number
  /** A reason to send that does not depend on the error. */
  private forced: PduCause | undefined

  /** On a hand-over, `previous` is the last owner's PDU, and `pose` has the vector objects to keep. */
  constructor(
    private readonly settings: Readonly<SendSettings>,
    private readonly clock: { toRoom(localMs: number): number },
    private readonly coast: boolean,
    first: MotionSample,
    localMs: number,
    previous?: Pdu,
    readonly pose: Pose = createPose(),
  ) {
    this.truth = new Truth(pose, first, localMs)
    this.earlierTeleports = previous?.teleports ?? 0
    this.floorMs = previous?.timeMs ?? -Infinity
    this.issuedMs = localMs
    this.last = this.issue(localMs, 'spawn')
  }

  /** The last PDU issued. */
  get pdu(): Pdu {
    return this.last
  }

  /** The local time at which `due` may change without a move. */
  get nextCheckMs(): number {
    if (this.forced) return -Infinity
    const heartbeatMs = this.issuedMs + this.settings.heartbeatMs
    return this.coast || this.truth.resting ? heartbeatMs : Math.min(heartbeatMs, this.truth.abandonedAtMs)
  }

  /** `exactTime` is false when `localMs` is only the time of the call. */
  observe(sample: MoveOptions, localMs: number, exactTime: boolean): void {
    const outcome = this.truth.observe(sample, localMs, exactTime)
    if (outcome === 'jump') this.noteTeleport()
    if (outcome !== 'stale') this.measure()
    if (sample.key) this.forced = 'key'
  }

  teleport(sample: MotionSample, localMs: number): void {
    this.truth.place(sample, localMs)
    this.noteTeleport()
    this.measure()
  }

  /** Room time has jumped, so the PDUs so far mean nothing. */
  clockStepped(_stepMs: number): void {
    this.floorMs = -Infinity
    this.forced ??= 'heartbeat'
  }

  /** Why a PDU must be issued now, if one must. */
  due(nowLocalMs: number): PduCause | undefined {
    const { settings, truth } = this
    if (this.forced) return this.forced
    if (this.errorM > settings.threshold) return 'position'
    if (this.errorRad > settings.angleThreshold) return 'orientation'
    if (nowLocalMs >= truth.abandonedAtMs && !truth.resting) this.abandon(nowLocalMs)
    if (this.forced) return this.forced
    if (this.isStill() && (this.errorM > SETTLED_M || this.errorRad > SETTLED_RAD)) return 'rest'
    return nowLocalMs >= this.issuedMs + settings.heartbeatMs ? 'heartbeat' : undefined
  }

  worthPiggybacking(): boolean {
    const { threshold, angleThreshold } = this.settings
    return this.errorM > PIGGYBACK_SHARE * threshold || this.errorRad > PIGGYBACK_SHARE * angleThreshold
  }

  /** Makes a PDU of the present state, from which the entity is reckoned from here on. */
  issue(nowLocalMs: number, cause: PduCause): Pdu {
    const { settings, truth } = this
    if (truth.resting) truth.timeMs = nowLocalMs
    truth.forecast(draft, settings.predictor)
    const { order, rotates } = PREDICTORS[draft.predictor]
    if (order < 1) copy(draft.velocity, ZERO)
    if (order < 2) copy(draft.acceleration, ZERO)
    if (!rotates) copy(draft.angularVelocity, ZERO)

    // A PDU's time is a whole number, so its state is carried forward or back to that time.
    draft.timeMs = this.clock.toRoom(truth.timeMs)
    const timeMs = Math.max(Math.round(draft.timeMs), this.floorMs + 1)
    copyPose(draft, predict(draft, timeMs, shadow))
    draft.timeMs = timeMs

    const exact = cause === 'key' || cause === 'spawn' || cause === 'teleport' || this.isStill()
    const precision = {
      positionExponent: Math.log2(
        Math.min(settings.threshold * STEP_SHARE, exact ? SETTLED_M / 2 : Infinity),
      ),
      angleExponent: Math.log2(
        Math.min(settings.angleThreshold * STEP_SHARE, exact ? SETTLED_RAD / 2 : Infinity),
      ),
      horizonExponent: 3,
    }
    const marks = { teleports: this.earlierTeleports + this.teleports, key: cause === 'key' }
    this.last = createPdu(draft, precision, marks)
    this.floorMs = timeMs
    this.issuedMs = nowLocalMs
    this.forced = undefined
    this.measure()
    return this.last
  }

  /** The error that an older PDU has by now, in thresholds. */
  errorOf(pdu: Pdu): number {
    const { pose, settings } = this
    if (pdu.teleports !== (this.earlierTeleports + this.teleports) % TELEPORT_RANGE) return Infinity
    predict(pdu, this.clock.toRoom(this.truth.timeMs), shadow)
    return Math.max(
      distance(pose.position, shadow.position) / settings.threshold,
      angleBetween(pose.orientation, shadow.orientation) / settings.angleThreshold,
    )
  }

  private isStill(): boolean {
    return this.truth.resting || this.truth.timeMs - this.truth.stillSinceMs > SETTLE_AFTER_MS
  }

  private noteTeleport(): void {
    // Teleports between two PDUs count as one, so that the counter cannot come full circle unseen.
    if (this.last.teleports === (this.earlierTeleports + this.teleports) % TELEPORT_RANGE) this.teleports += 1
    this.forced ??= 'teleport'
  }

  private abandon(nowLocalMs: number): void {
    if (this.coast) {
      this.truth.coast(this.last, this.clock.toRoom(nowLocalMs), nowLocalMs)
      return
    }
    this.truth.rest()
    this.truth.timeMs = nowLocalMs
    this.measure()
    if (distance(shadow.velocity, ZERO) + distance(shadow.angularVelocity, ZERO) > 0) this.forced = 'rest'
  }

  private measure(): void {
    predict(this.last, this.clock.toRoom(this.truth.timeMs), shadow)
    this.errorM = distance(this.pose.position, shadow.position)
    this.errorRad = angleBetween(this.pose.orientation, shadow.orientation)
  }
}

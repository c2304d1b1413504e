import { copyJson } from '../../../protocol/json.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { Fields, MoveOptions } from '../../api/entity.js'
import { assert } from '../../api/error.js'
import type { MotionSample, PduCause, Preset } from '../../api/motion.js'
import { createQuaternion } from '../../motion/quaternion.js'
import { createVector } from '../../motion/vector.js'
import type { EntityContext, EntityData } from '../context.js'
import { changedFields, type FieldState, isSame } from '../fields.js'
import { SendRule } from './send-rule.js'
import type { EarlyResend, PduSource, PeerState, Subscription } from './subscription.js'
import { TimeScale } from './time-scale.js'

/** A number that has stayed within its threshold is sent exactly once no field has changed for this long. */
const FIELDS_SETTLE_MS = 500
const PLAINLY_LOCAL_MS = 250

/** Whoever runs the checks. */
export interface Watcher {
  /** It needs a `check` in the next poll. */
  touched(owned: OwnedEntity): void
  /** It needs none before its `nextCheckMs`. */
  checked(owned: OwnedEntity): void
  /** It was moved, and is left this far from its shadow. */
  sampled(errorM: number): void
  /** What the clock read at the first sample of a frame. */
  clockIn(frameMs: number): number
}

/** An entity while this node owns it: takes the user's samples, and offers PDUs and fields to each peer. */
export class OwnedEntity implements PduSource {
  readonly rule: SendRule
  private readonly subscriptions: Subscription[] = []
  /** The fields as peers have them. */
  sentFields: Fields
  /** Whether it is on the sender's list for the next poll. */
  isTouched = false
  /** The sender has dropped it. A flag, because looking it up for each move shows in the frame time. */
  isEnded = false
  private hasNewSample = false
  private hasNewFields = false
  /** When numbers that stayed within their thresholds are sent after all. */
  private exactFieldsDueMs = Infinity
  private timeScale: TimeScale | undefined
  /** The room time of the last change of fields. */
  fieldsAtMs = 0
  private fieldsBehindSinceMs = Infinity
  private sentPreset: Preset | undefined

  constructor(
    readonly entity: EntityData,
    first: MotionSample,
    /** On a hand-over, the last owner's PDU. */
    previous: Pdu | undefined,
    readonly coast: boolean,
    private readonly context: EntityContext,
    private readonly watcher: Watcher,
  ) {
    this.rule = new SendRule(
      entity.settings,
      context.clock,
      coast,
      first,
      this.timeOf(first),
      previous,
      entity.pose,
    )
    this.sentFields = entity.fields.values
    this.sentPreset = entity.settings.namedPreset
  }

  get pdu(): Pdu {
    return this.rule.pdu
  }

  get earlyResend(): EarlyResend | undefined {
    return this.rule.earlyResend
  }

  get teleports(): number {
    return this.rule.teleports
  }

  /** The local time at which `check` is needed even if nothing touches it. */
  get nextCheckMs(): number {
    return Math.min(this.rule.nextCheckMs, this.exactFieldsDueMs)
  }

  move(sample: MoveOptions): void {
    const { context, rule } = this
    const frameMs = context.frameTime()
    const localMs = this.timeOf(sample, frameMs)
    const isExact = sample.timeMs !== undefined || context.stepTime() !== undefined
    if (isExact && rule.glance(sample, localMs)) {
      this.watcher.sampled(rule.errorM)
      this.reportMove(sample, localMs, false)
      return
    }
    rule.observe(sample, localMs, isExact ? undefined : this.watcher.clockIn(frameMs), frameMs)
    // At once, since the next sample may come before the next poll.
    if (sample.key) this.issue('key')
    // Most moves need no PDU. Finding that out now spares the poll a second pass through every entity's memory.
    if (this.coast || this.isTouched || rule.due(frameMs)) {
      this.hasNewSample = true
      this.touch()
    } else {
      this.watcher.checked(this)
      this.watcher.sampled(rule.errorM)
    }
    this.reportMove(sample, localMs, false)
  }

  teleport(sample: MotionSample): void {
    const localMs = this.timeOf(sample)
    this.rule.teleport(sample, localMs, this.context.frameTime())
    this.touch()
    this.reportMove(sample, localMs, true)
  }

  setFields(fields: FieldState): void {
    const isChange = !isSame(fields.values, this.entity.fields.values)
    this.entity.fields = fields
    if (!isChange) return
    this.fieldsAtMs = this.context.clock.toRoom(this.context.frameTime())
    this.hasNewFields = true
    this.touch()
  }

  settingsChanged(): void {
    const { namedPreset } = this.entity.settings
    if (namedPreset !== this.sentPreset)
      for (const subscription of this.subscriptions) subscription.sender.offerPreset(subscription)
    this.sentPreset = namedPreset
    this.rule.settingsChanged()
    this.touch()
  }

  /** Gives peers all that they are still owed, for the entity is about to end or change hands. */
  finish(): void {
    this.publishFields(Infinity)
    const cause =
      this.rule.due(this.context.mesh.localNow()) ?? (this.rule.hasUnsentPath ? 'position' : undefined)
    if (cause) this.issue(cause)
    this.isEnded = true
  }

  touch(): void {
    if (this.isTouched) return
    this.isTouched = true
    this.watcher.touched(this)
  }

  /** A coasting entity has no samples, so its pose moves only when it is asked about. */
  advanceCoasting(localMs: number): void {
    if (this.coast && this.rule.due(localMs)) this.touch()
  }

  /** Applies the send rule. */
  check(localMs: number): void {
    const { hasNewSample } = this
    this.hasNewSample = false
    const cause = this.rule.due(localMs)
    if (cause) this.issue(cause)
    this.publishFields(localMs)
    this.watcher.checked(this)
    if (hasNewSample) this.watcher.sampled(this.rule.errorM)
  }

  canWait(peer: PeerState, cause: PduCause): boolean {
    return this.rule.canWait(peer, cause)
  }

  causeFor(peer: PeerState, roomMs: number): PduCause | undefined {
    return this.rule.causeFor(peer, roomMs)
  }

  pduFor(peer: PeerState, isDue: boolean): Pdu {
    if (!isDue && this.rule.isTooDistantToRide(peer)) return peer.held
    if (this.rule.worthPiggybacking(this.context.mesh.localNow())) this.issue('piggyback')
    return this.pdu
  }

  subscribe(subscription: Subscription): void {
    this.subscriptions.push(subscription)
  }

  unsubscribe(subscription: Subscription): void {
    const index = this.subscriptions.indexOf(subscription)
    assert(index >= 0, 'a subscription ends once')
    this.subscriptions.splice(index, 1)
  }

  private issue(cause: PduCause): void {
    this.rule.shareWith(this.context.room().owned.size)
    const pdu = this.rule.issue(this.context.mesh.localNow(), cause)
    for (const subscription of this.subscriptions) subscription.sender.offer(subscription, pdu, cause)
    this.reportPdu(cause)
  }

  publishFields(localMs: number): void {
    const isExact = localMs >= this.exactFieldsDueMs
    if (!this.hasNewFields && !isExact) return
    this.hasNewFields = false
    const { kind, ownSettings, settings } = this.entity
    const fields = this.entity.fields.values
    const thresholdOf = (name: string) => this.context.settings.fieldThreshold(kind, ownSettings, name)
    const changes = changedFields(fields, this.sentFields, isExact ? () => 0 : thresholdOf)
    if (changes) {
      this.sentFields = copyJson({ ...this.sentFields, ...changes }) as Fields
      for (const subscription of this.subscriptions) subscription.sender.offerFields(subscription, changes)
    }
    const isBehind = changedFields(fields, this.sentFields, () => 0) !== undefined
    this.fieldsBehindSinceMs = isBehind ? Math.min(this.fieldsBehindSinceMs, localMs) : Infinity
    const settledMs = isBehind ? localMs + FIELDS_SETTLE_MS : Infinity
    this.exactFieldsDueMs = Math.min(settledMs, this.fieldsBehindSinceMs + settings.heartbeatMs)
  }

  reportPdu(cause: PduCause): void {
    const { context, entity } = this
    const { pdu } = this.rule
    context.ledger().onPdu(entity.id, pdu)
    if (context.events.has('pdu'))
      context.events.emit('pdu', { entity: entity.handle, position: { ...pdu.position }, cause })
  }

  reportMove(sample: MotionSample, localMs: number, teleport: boolean): void {
    const { clock, events } = this.context
    if (!events.has('move')) return
    // The user may write to the sample again before the event is delivered.
    events.emit('move', {
      entity: this.entity.handle,
      sample: copySample(sample),
      timeMs: clock.toRoom(localMs),
      teleport,
    })
  }

  timeOf(sample: MotionSample, frameMs = this.context.frameTime()): number {
    const { timeMs } = sample
    if (timeMs === undefined) return frameMs
    if (!this.timeScale && Math.abs(timeMs - frameMs) < PLAINLY_LOCAL_MS) return timeMs
    const { context, entity } = this
    this.timeScale ??= new TimeScale(() =>
      context.events.warnOnce(
        `timeMs for an entity of kind "${entity.kind}" is too far from room.localTime() to be on that scale, so it was shifted to now; pass the frame's time, or use the preset "feed" for samples that come late`,
      ),
    )
    return this.timeScale.toLocal(
      timeMs,
      frameMs,
      () => context.mesh.localNow(),
      entity.settings.preset === 'feed',
    )
  }
}

function copySample(sample: MotionSample): MotionSample {
  const copy = { ...sample }
  for (const name of ['position', 'velocity', 'acceleration', 'angularVelocity'] as const) {
    if (sample[name]) copy[name] = createVector(sample[name])
  }
  if (sample.orientation) copy.orientation = createQuaternion(sample.orientation)
  return copy
}

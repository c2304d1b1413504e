import { copyJson } from '../../../protocol/json.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { Fields, MoveOptions } from '../../api/entity.js'
import { assert } from '../../api/error.js'
import type { MotionSample, PduCause } from '../../api/motion.js'
import { createQuaternion } from '../../motion/quaternion.js'
import { createVector } from '../../motion/vector.js'
import type { EntityContext, EntityData } from '../context.js'
import { changedFields, type FieldState } from '../fields.js'
import { SendRule } from './send-rule.js'
import type { PduSource, PeerState, Subscription } from './subscription.js'

/** A `timeMs` further from now than these is on a scale of the user's own, and is shifted onto ours. */
const MAX_SAMPLE_AGE_MS = 1000
const MAX_SAMPLE_LEAD_MS = 250

/** Whoever runs the checks. */
export interface Watcher {
  /** It needs a `check` in the next poll. */
  touched(owned: OwnedEntity): void
  /** It needs none before its `nextCheckMs`. */
  checked(owned: OwnedEntity): void
  /** It was moved, and is left this far from its shadow. */
  sampled(errorM: number): void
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
  private timeShiftMs = 0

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
  }

  get pdu(): Pdu {
    return this.rule.pdu
  }

  get resendAgesMs(): readonly number[] {
    return this.rule.resendAgesMs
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
    rule.observe(sample, localMs, isExact, frameMs)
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
    this.entity.fields = fields
    this.hasNewFields = true
    this.touch()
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
    if (this.rule.worthPiggybacking()) this.issue('piggyback')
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
    this.exactFieldsDueMs = isBehind
      ? Math.min(this.exactFieldsDueMs, localMs + settings.heartbeatMs)
      : Infinity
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
    const shiftedMs = timeMs + this.timeShiftMs
    // A shift that one stall caused must not outlive it.
    const isNearerAsGiven = Math.abs(timeMs - frameMs) <= Math.abs(shiftedMs - frameMs)
    if (isNearerAsGiven || !this.isRecent(shiftedMs, frameMs)) {
      this.timeShiftMs = this.isRecent(timeMs, frameMs) ? 0 : frameMs - timeMs
    }
    return timeMs + this.timeShiftMs
  }

  private isRecent(timeMs: number, frameMs: number): boolean {
    if (timeMs <= frameMs - MAX_SAMPLE_AGE_MS) return false
    // A frame or step that runs late is itself in the past.
    return timeMs < frameMs + MAX_SAMPLE_LEAD_MS || timeMs < this.context.mesh.localNow() + MAX_SAMPLE_LEAD_MS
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

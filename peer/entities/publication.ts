import type { Fields, MoveOptions } from '../api/entity.js'
import type { MotionSample, PduCause } from '../api/motion.js'
import type { EntityContext } from './context.js'
import { changedFields } from './fields.js'
import type { Handle } from './handle.js'
import type { Subscription } from './outbox.js'
import type { Reckoner } from './owner/reckoner.js'

/** A `timeMs` further from now than these is on a scale of the user's own, and is shifted onto ours. */
const MAX_SAMPLE_AGE_MS = 1000
const MAX_SAMPLE_LEAD_MS = 250

/** An entity while this node owns it: takes the user's samples, and offers PDUs and fields to each peer. */
export class Publication {
  readonly reckoner: Reckoner
  readonly subscriptions: Subscription[] = []
  /** The fields as peers have them. */
  sentFields: Fields
  /** Whether it is on the publisher's list for the next poll. */
  isTouched = false
  /** The publisher has dropped it. A flag, because looking it up for each move shows in the frame time. */
  isEnded = false
  private hasNewSample = false
  private hasNewFields = false
  /** When numbers that stayed within their thresholds are sent after all. */
  private exactFieldsDueMs = Infinity
  private timeShiftMs = 0

  constructor(
    readonly entity: Handle,
    first: MotionSample,
    readonly coast: boolean,
    private readonly context: EntityContext,
    private readonly onTouch: (publication: Publication) => void,
  ) {
    this.reckoner = entity.startReckoning(first, coast, this.timeOf(first))
    this.sentFields = entity.fields
    entity.publication = this
  }

  /** The local time at which `check` is needed even if nothing touches it. */
  get nextCheckMs(): number {
    return Math.min(this.reckoner.nextCheckMs, this.exactFieldsDueMs)
  }

  move(sample: MoveOptions): void {
    const { context, reckoner } = this
    const frameMs = context.frameTime()
    const localMs = this.timeOf(sample, frameMs)
    reckoner.observe(
      sample,
      localMs,
      sample.timeMs !== undefined || context.stepTime() !== undefined,
      frameMs,
    )
    this.hasNewSample = true
    // At once, since the next sample may come before the next poll.
    if (sample.key) this.issue('key')
    this.touch()
    this.reportMove(sample, localMs, false)
  }

  teleport(sample: MotionSample): void {
    const localMs = this.timeOf(sample)
    this.reckoner.teleport(sample, localMs, this.context.frameTime())
    this.touch()
    this.reportMove(sample, localMs, true)
  }

  fieldsChanged(): void {
    this.hasNewFields = true
    this.touch()
  }

  touch(): void {
    if (this.isTouched) return
    this.isTouched = true
    this.onTouch(this)
  }

  /** A coasting entity has no samples, so its pose moves only when it is asked about. */
  advanceCoasting(localMs: number): void {
    if (this.coast && this.reckoner.due(localMs)) this.touch()
  }

  /** Applies the send rule. Returns whether there was a new sample since the last check. */
  check(localMs: number): boolean {
    const { hasNewSample } = this
    this.hasNewSample = false
    const cause = this.reckoner.due(localMs)
    if (cause) this.issue(cause)
    this.publishFields(localMs)
    return hasNewSample
  }

  issue(cause: PduCause): void {
    this.reckoner.shareWith(this.context.room().owned.size)
    const pdu = this.reckoner.issue(this.context.mesh.localNow(), cause)
    for (const subscription of this.subscriptions) subscription.feed.offer(subscription, pdu, cause)
    this.reportPdu(cause)
  }

  publishFields(localMs: number): void {
    const isExact = localMs >= this.exactFieldsDueMs
    if (!this.hasNewFields && !isExact) return
    this.hasNewFields = false
    const { fields, kind, ownSettings, settings } = this.entity
    const thresholdOf = (name: string) => this.context.settings.fieldThreshold(kind, ownSettings, name)
    const changes = changedFields(fields, this.sentFields, isExact ? () => 0 : thresholdOf)
    if (changes) {
      this.sentFields = { ...this.sentFields, ...changes }
      for (const subscription of this.subscriptions) subscription.feed.offerFields(subscription, changes)
    }
    const isBehind = changedFields(fields, this.sentFields, () => 0) !== undefined
    this.exactFieldsDueMs = isBehind
      ? Math.min(this.exactFieldsDueMs, localMs + settings.heartbeatMs)
      : Infinity
  }

  reportPdu(cause: PduCause): void {
    const { context, entity } = this
    const { pdu } = this.reckoner
    context.hooks.pdu?.(entity, pdu)
    if (context.events.has('pdu'))
      context.events.emit('pdu', { entity, position: { ...pdu.position }, cause })
  }

  reportMove(sample: MotionSample, localMs: number, teleport: boolean): void {
    const { clock, events } = this.context
    if (events.has('move'))
      events.emit('move', { entity: this.entity, sample, timeMs: clock.toRoom(localMs), teleport })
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

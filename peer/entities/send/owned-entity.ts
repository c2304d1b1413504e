import { copyJson } from '../../../protocol/json.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { Channels, Fields, MoveOptions } from '../../api/entity.js'
import { assert } from '../../api/error.js'
import type { MotionSample, PduCause, Preset } from '../../api/motion.js'
import { createPose } from '../../motion/pose.js'
import { createQuaternion } from '../../motion/quaternion.js'
import { predict } from '../../motion/shadow.js'
import { createVector, distance } from '../../motion/vector.js'
import type { ChannelValue } from '../channels.js'
import type { EntityContext, EntityData } from '../context.js'
import { changedFields, type FieldState, isSame } from '../fields.js'
import { type ChannelNews, ChannelRule } from './channel-rule.js'
import type { Glance } from './glance.js'
import { canWait, causeFor, isTooDistantToRide } from './peer-rule.js'
import { SendRule } from './send-rule.js'
import type { EarlyResend, PduSource, PeerState, Subscription } from './subscription.js'
import { TimeScale } from './time-scale.js'

/** A number that has stayed within its threshold is sent exactly once no field has changed for this long. */
const FIELDS_SETTLE_MS = 500
const PLAINLY_LOCAL_MS = 250
/** A first move in a new frame that goes this far puts the entity in its place, such as a seat. In metres. */
const LEAST_SEATING_M = 0.15
const MOST_SEATING_M = 5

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
  /** Each frame of reference has a rule of its own, since motion in one says nothing of motion in the next. */
  rule: SendRule
  // What every move reads comes first, so that it shares a line of the processor's cache.
  glance: Glance
  /** It has not been moved since it was attached or detached. */
  private isInNewFrame = false
  private timeScale: TimeScale | undefined
  private channels: ChannelRule | undefined
  private earlierTeleports = 0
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
  /** The room time of the last change of fields. */
  fieldsAtMs = 0
  private publishedAtMs = 0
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
    const localMs = this.timeOf(first)
    const channels = entity.channelValues?.all() ?? {}
    if (Object.keys(channels).length > 0) this.observeChannels(channels, localMs, true)
    this.rule = this.createRule(first, localMs, previous, 0)
    this.glance = this.rule.shadow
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
    return this.earlierTeleports + this.rule.teleports
  }

  get sampleMs(): number {
    return this.rule.sampleMs
  }

  get channelNames(): string[] {
    return this.channels?.names ?? []
  }

  get steppedChannels(): ChannelStep | undefined {
    return this.channels && Object.keys(this.channels.stepped).length > 0 ? this.channels.stepped : undefined
  }

  /** The local time at which `check` is needed even if nothing touches it. */
  get nextCheckMs(): number {
    return Math.min(this.rule.nextCheckMs, this.exactFieldsDueMs)
  }

  move(sample: MoveOptions, channels: Channels | undefined): void {
    const frameMs = this.context.frameTime()
    const localMs = this.timeOf(sample, frameMs)
    const news = channels && this.observeChannels(channels, localMs, false)
    if (this.isInNewFrame && this.isSeating(sample, localMs)) this.openFrame(sample)
    else this.observe(sample, localMs, frameMs)
    this.isInNewFrame = false
    if (news) this.sendChannels(news)
  }

  setChannels(channels: Channels, timeMs: number | undefined): void {
    this.sendChannels(this.observeChannels(channels, this.timeOf({ timeMs }), false))
  }

  /** Gives peers the rest of the motion in the frame that it is about to leave. */
  closeFrame(): void {
    this.issueLast()
    for (const subscription of this.subscriptions) subscription.sender.closeFrame(subscription)
  }

  /** Starts from a pose in the frame of the entity's present parent. */
  openFrame(first: MotionSample): void {
    const { pdu, teleports } = this.rule
    const localMs = this.timeOf(first)
    this.earlierTeleports += teleports
    this.rule = this.createRule(first, localMs, pdu, (pdu.frame ?? 0) + 1)
    this.glance = this.rule.shadow
    this.isInNewFrame = true
    for (const subscription of this.subscriptions) subscription.sender.openFrame(subscription)
    this.touch()
    this.reportPdu('key')
    this.reportMove(first, localMs, false)
  }

  private createRule(
    first: MotionSample,
    localMs: number,
    previous: Pdu | undefined,
    frame: number,
  ): SendRule {
    const { settings, localPose, parentId } = this.entity
    const extras = { frame, parentId, channels: this.channels }
    return new SendRule(settings, this.context.clock, this.coast, first, localMs, previous, localPose, extras)
  }

  /** Such a move is no speed and no teleport. It opens the frame afresh, so that replicas slide there. */
  private isSeating(sample: MoveOptions, localMs: number): boolean {
    const expected = predict(this.pdu, this.context.clock.toRoom(localMs), createPose())
    const gapM = distance(sample.position, expected.position) / this.entity.settings.metre
    return !sample.key && gapM > LEAST_SEATING_M && gapM < MOST_SEATING_M
  }

  private observeChannels(changes: Channels, localMs: number, isJump: boolean): ChannelNews {
    const { entity, context } = this
    if (!this.channels) {
      const thresholdOf = (name: string) =>
        context.settings.channelThreshold(entity.kind, entity.ownSettings, name)
      this.channels = new ChannelRule(thresholdOf, context.clock)
      // There is no rule yet while the entity is being made.
      if (this.rule) this.rule.extras.channels = this.channels
    }
    const isRecorded = context.events.has('channel')
    for (const name in changes) {
      const value = changes[name] as ChannelValue
      entity.channelValues?.set(name, value)
      if (!isRecorded) continue
      const threshold = this.channels.thresholdFor(name)
      context.events.emit('channel', {
        entity: entity.handle,
        name,
        value,
        threshold,
        timeMs: context.clock.toRoom(localMs),
      })
    }
    const news = this.channels.observe(changes, localMs, context.frameTime(), isJump)
    if (news.hasNewNames)
      for (const subscription of this.subscriptions) subscription.sender.offerNames(subscription)
    return news
  }

  private sendChannels({ step }: ChannelNews): void {
    const cause = this.rule.due(this.context.frameTime())
    const isBroken = this.channels?.isBroken
    if (isBroken) this.issue(cause ?? 'position')
    if (step) this.publishFields(this.context.frameTime())
    if (step) for (const subscription of this.subscriptions) subscription.sender.offerStep(subscription, step)
    if (cause || isBroken) this.touch()
    else this.watcher.checked(this)
  }

  private observe(sample: MoveOptions, localMs: number, frameMs: number): void {
    const { context, glance, rule } = this
    const isExact = sample.timeMs !== undefined || context.stepTime() !== undefined
    if (isExact && glance.take(sample, localMs, context.clock)) {
      if (this.entity.isPoseHeld) glance.writePose()
      this.watcher.sampled(glance.errorM)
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
      this.watcher.sampled(rule.toldErrorM)
    }
    this.reportMove(sample, localMs, false)
  }

  teleport(sample: MotionSample, channels: Channels | undefined): void {
    const localMs = this.timeOf(sample)
    this.isInNewFrame = false
    const news = channels && this.observeChannels(channels, localMs, true)
    this.rule.teleport(sample, localMs, this.context.frameTime())
    if (news) this.sendChannels(news)
    this.touch()
    this.reportMove(sample, localMs, true)
  }

  setFields(fields: FieldState): void {
    const isChange = !isSame(fields.values, this.entity.fields.values)
    this.entity.fields = fields
    if (!isChange) return
    this.fieldsAtMs = this.context.clock.toRoom(this.context.frameTime())
    this.hasNewFields = true
    if (this.context.events.has('ownFields')) this.context.events.emit('ownFields', this.entity.handle)
    this.touch()
  }

  offerMark(): void {
    for (const subscription of this.subscriptions) subscription.sender.offerMark(subscription)
    this.touch()
  }

  /** From a time that is later than any of an earlier tenure. */
  startFieldsAt(roomMs: number): void {
    this.fieldsAtMs = this.publishedAtMs = Math.ceil(roomMs)
  }

  settingsChanged(): void {
    const { namedPreset } = this.entity.settings
    if (namedPreset !== this.sentPreset)
      for (const subscription of this.subscriptions) subscription.sender.offerPreset(subscription)
    this.sentPreset = namedPreset
    this.channels?.settingsChanged()
    this.rule.settingsChanged()
    this.touch()
  }

  /** Gives peers all that they are still owed, for the entity is about to end or change hands. */
  finish(): void {
    this.publishFields(Infinity)
    this.issueLast(this.channels?.stop())
    this.isEnded = true
  }

  private issueLast(isNeeded = false): void {
    const cause = this.rule.due(this.context.mesh.localNow())
    if (cause || isNeeded || this.rule.hasUnsentPath) this.issue(cause ?? 'position')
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
    if (hasNewSample) this.watcher.sampled(this.rule.toldErrorM)
  }

  canWait(peer: PeerState, cause: PduCause): boolean {
    return canWait(this.rule, peer, cause)
  }

  causeFor(peer: PeerState, roomMs: number): PduCause | undefined {
    return causeFor(this.rule, peer, roomMs)
  }

  pduFor(peer: PeerState, isDue: boolean): Pdu {
    if (!isDue && isTooDistantToRide(this.rule, peer)) return peer.held
    // A path goes to every near peer, so the many far ones must not set its pace.
    if (peer.looseness > 1 && this.pdu.path) return this.pdu
    if (!this.rule.worthPiggybacking(this.context.mesh.localNow())) return this.pdu
    this.issue('piggyback')
    this.watcher.checked(this)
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
    if (this.pdu.path)
      this.rule.viewers = this.subscriptions.filter(({ looseness }) => looseness === 1).length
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
      // No two states of the fields share a time, so that a node can tell which of two is the newer.
      this.fieldsAtMs = this.publishedAtMs = Math.max(Math.round(this.fieldsAtMs), this.publishedAtMs + 1)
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
    context.world().onPdu(entity.id, pdu)
    if (context.events.has('pdu'))
      context.events.emit('pdu', { entity: entity.handle, position: entity.placeOf(pdu), cause })
  }

  reportMove(sample: MotionSample, localMs: number, teleport: boolean): void {
    const { clock, events } = this.context
    if (!events.has('move')) return
    // The user may write to the sample again before the event is delivered.
    events.emit('move', {
      entity: this.entity.handle,
      sample: copySample(sample),
      parentId: this.entity.parentId,
      timeMs: clock.toRoom(localMs),
      teleport,
    })
  }

  timeOf({ timeMs }: { timeMs?: number }, frameMs = this.context.frameTime()): number {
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

function copySample(sample: MoveOptions): MoveOptions {
  const copy = { ...sample }
  if (sample.channels) copy.channels = { ...sample.channels }
  if (typeof sample.scale === 'object') copy.scale = createVector(sample.scale)
  for (const name of ['position', 'velocity', 'acceleration', 'angularVelocity'] as const) {
    if (sample[name]) copy[name] = createVector(sample[name])
  }
  if (sample.orientation) copy.orientation = createQuaternion(sample.orientation)
  return copy
}

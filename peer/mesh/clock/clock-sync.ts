import type { NodeId, View } from '../../../protocol/signaling.js'
import { type OffsetBounds, OffsetEstimator } from './offset-estimator.js'
import type { RoomClock } from './room-clock.js'

/** Round trips taken at join and on waking. */
const BURST_SAMPLES = 6
/** Fewer than this from a new arbiter are noisier than the clock already is. */
const HANDOVER_SAMPLES = 12
/** A joiner that the arbiter does not answer asks any peer, and at last goes on with what it has. */
const ASK_ANYONE_AFTER_MS = 1500
const GIVE_UP_AFTER_MS = 4000
/** A clock that is further behind than this has been asleep, or has yet to shift. */
export const STEP_ABOVE_MS = 250
const SAMPLES_TO_CONFIRM_STEP = 3
const SLEW_INTERVAL_MS = 500

/**
 * Keeps the room clock on the arbiter's. A clock only ever falls behind by much, when its machine sleeps or the room
 * shifts, so any node that finds a peer far ahead steps forward. That covers a sleeping arbiter too.
 */
export class ClockSync {
  /** The incarnation whose room time this node keeps; undefined until it knows that time. */
  timeline: number | undefined
  private incarnation: number | undefined
  private arbiterId: NodeId = ''
  private sourceId: NodeId = ''
  private estimator = new OffsetEstimator()
  private samplesNeeded = BURST_SAMPLES
  private burstStartMs = 0
  private joinOffsetMs = 0
  private lastSlewMs = -Infinity
  /** Samples in a row that put one peer far ahead. */
  private ahead: { peerId: NodeId; estimator: OffsetEstimator } | undefined

  constructor(
    private readonly clock: RoomClock,
    private readonly onStep: (stepMs: number) => void,
  ) {}

  get mayBeBehind(): boolean {
    return this.ahead !== undefined
  }

  /** `hasNoSource`: this node will have no link until another joins. */
  followView(view: View, selfId: NodeId, localMs: number, hasNoSource = false): void {
    if (view.incarnation !== this.incarnation) {
      this.incarnation = view.incarnation
      this.timeline = undefined
      this.joinOffsetMs = this.arbiterId === '' ? this.clock.offsetAt(localMs) : -localMs
      this.arbiterId = view.arbiter
      this.startBurst(localMs)
    } else if (view.arbiter !== this.arbiterId) {
      this.arbiterId = view.arbiter
      if (this.timeline !== undefined) this.listenTo(view.arbiter, HANDOVER_SAMPLES)
      else if (view.arbiter !== selfId) this.listenTo(view.arbiter, BURST_SAMPLES)
      // Others are about to follow this clock, so it must hold still.
      if (view.arbiter === selfId) this.clock.slew(this.clock.offsetAt(localMs), localMs)
    }
    // An arbiter that does not know the time has nobody to learn it from, or will be stepped forward by them.
    if (this.timeline === undefined && (view.arbiter === selfId || hasNoSource))
      this.goOnWithEstimate(localMs)
  }

  /** Whether this peer should be pinged in quick succession. */
  wantsSamplesFrom(peerId: NodeId, localMs: number): boolean {
    if (this.ahead?.peerId === peerId) return true
    const burstMs = localMs - this.burstStartMs
    const isBursting = this.samplesNeeded === BURST_SAMPLES && burstMs < GIVE_UP_AFTER_MS
    return isBursting && peerId === this.sourceId && this.estimator.sampleCount < BURST_SAMPLES
  }

  /** `isShift`: if that peer is far ahead, it is not because this node has slept. */
  observe(peerId: NodeId, peerTimeline: number | undefined, sample: OffsetBounds, isShift: boolean): void {
    if (peerTimeline === undefined || peerTimeline !== this.incarnation) return
    if (this.timeline === undefined) this.learnTime(peerId, sample)
    else if (!this.catchUp(peerId, sample, isShift) && peerId === this.sourceId) this.refine(sample)
  }

  /** A packet from well in the future hints that this node slept; round trips will tell. */
  noticeTime(peerId: NodeId, aheadMs: number): void {
    if (aheadMs > STEP_ABOVE_MS) this.ahead ??= { peerId, estimator: new OffsetEstimator() }
  }

  /** The time of a save or a leaver. Peers would not follow a small step, so only a node that has none takes one. */
  inherit(roomMs: number, localMs: number, isAlone: boolean, isShift: boolean): void {
    const offsetMs = roomMs - localMs
    if (this.timeline === undefined) this.joinOffsetMs = Math.max(this.joinOffsetMs, offsetMs)
    else if (offsetMs - this.clock.offsetAt(localMs) > (isAlone ? 0 : STEP_ABOVE_MS))
      this.stepForward(offsetMs, localMs, isShift)
  }

  forget(peerId: NodeId): void {
    if (this.ahead?.peerId === peerId) this.ahead = undefined
  }

  poll(localMs: number): number {
    if (this.timeline !== undefined || this.incarnation === undefined) return Infinity
    const giveUpMs = this.burstStartMs + GIVE_UP_AFTER_MS
    if (localMs < giveUpMs) return giveUpMs
    this.goOnWithEstimate(localMs)
    return Infinity
  }

  /** With no sample the clock counts from joining: that is behind every peer, and is stepped on first contact. */
  private goOnWithEstimate(localMs: number): void {
    const { estimator } = this
    this.stepTo(estimator.sampleCount > 0 ? estimator.estimate(localMs) : this.joinOffsetMs, localMs)
  }

  private learnTime(peerId: NodeId, sample: OffsetBounds): void {
    const { localMs } = sample
    const isSourceMute = this.estimator.sampleCount === 0 && localMs - this.burstStartMs > ASK_ANYONE_AFTER_MS
    if (isSourceMute) this.listenTo(peerId, BURST_SAMPLES)
    if (peerId !== this.sourceId) return
    this.estimator.add(sample)
    if (this.estimator.sampleCount < BURST_SAMPLES) return
    this.stepTo(this.estimator.estimate(localMs), localMs)
    if (this.sourceId !== this.arbiterId) this.listenTo(this.arbiterId, HANDOVER_SAMPLES)
  }

  /** Returns whether the sample shows this clock to be far behind. */
  private catchUp(peerId: NodeId, sample: OffsetBounds, isShift: boolean): boolean {
    const { localMs } = sample
    if (sample.lowerMs - this.clock.offsetAt(localMs) <= STEP_ABOVE_MS) {
      this.forget(peerId)
      return false
    }
    if (this.ahead?.peerId !== peerId && !this.ahead?.estimator.sampleCount) {
      this.ahead = { peerId, estimator: new OffsetEstimator() }
    }
    if (this.ahead.peerId !== peerId) return true

    const { estimator } = this.ahead
    estimator.add(sample)
    if (estimator.sampleCount >= SAMPLES_TO_CONFIRM_STEP)
      this.stepForward(estimator.estimate(localMs), localMs, isShift)
    return true
  }

  private refine(sample: OffsetBounds): void {
    const { localMs } = sample
    const offsetMs = this.clock.offsetAt(localMs)
    // An arbiter that is far behind has slept, and is about to step.
    if (offsetMs - sample.upperMs > STEP_ABOVE_MS) return
    this.estimator.add(sample)
    if (localMs - this.lastSlewMs < SLEW_INTERVAL_MS) return
    const isProvenWrong = !this.estimator.allows(offsetMs, offsetMs, localMs)
    if (this.estimator.sampleCount < this.samplesNeeded && !isProvenWrong) return
    this.lastSlewMs = localMs
    this.clock.slew(this.estimator.estimate(localMs), localMs)
  }

  private startBurst(localMs: number): void {
    this.burstStartMs = localMs
    this.ahead = undefined
    this.listenTo(this.arbiterId, BURST_SAMPLES)
  }

  private listenTo(sourceId: NodeId, samplesNeeded: number): void {
    this.sourceId = sourceId
    this.samplesNeeded = samplesNeeded
    this.estimator = new OffsetEstimator()
  }

  /** The samples so far would pull the clock back. */
  private stepForward(offsetMs: number, localMs: number, isShift: boolean): void {
    this.startBurst(localMs)
    this.stepTo(offsetMs, localMs, isShift)
  }

  private stepTo(offsetMs: number, localMs: number, isShift = false): void {
    this.timeline = this.incarnation
    this.onStep(this.clock.step(offsetMs, localMs, isShift))
  }
}

import { MAX_CHANNEL_VALUE } from '../../../protocol/limits.js'
import type { ChannelState, ChannelStep, PduChannels } from '../../../protocol/pdu-channels.js'
import type { Channels } from '../../api/entity.js'
import { predictRate, predictValue, type TimedState } from '../../motion/channel.js'
import { ChannelTracker } from '../../motion/estimation/channel-tracker.js'
import { scaleAxisOf } from '../channels.js'

/** A channel is at rest after this many of its intervals without a change, and no sooner than this. */
const REST_INTERVALS = 3
const LEAST_REST_MS = 100
/** If peers do not have it moving, the small error that is left can wait this long. */
const SETTLE_AFTER_MS = 600
/** A moving value is rounded to at most this share of its threshold. */
const STEP_SHARE = 1 / 4
const RATE_DIGITS = 5
/** PDUs repeat a step for this long. If both its packets were lost, the next would show its motion without it. */
const STEP_REPEAT_MS = 400

interface NumericChannel {
  readonly name: string
  readonly tracker: ChannelTracker
  /** What peers reckon it from. */
  shadow: TimedState
}

/** What peers must be told at once. */
export interface ChannelNews {
  hasNewNames: boolean
  step: ChannelStep | undefined
}

/**
 * The send rule's view of an entity's channels: how far each number is from its shadow, and what to put in a PDU.
 * It also counts the steps of the other channels. Times are local.
 */
export class ChannelRule {
  /** The largest error at the last sample, in thresholds. */
  error = 0
  /** Every channel that steps, as of the last step. */
  readonly stepped: ChannelStep = { serial: 0, changes: {} }
  private readonly numbers = new Map<string, NumericChannel>()
  /** The time of the last sample, and how old it was when it came. */
  private timeMs = -Infinity
  private ageMs = 0
  /** The last step while PDUs still carry it, and the time of the first that did. */
  private step: ChannelStep | undefined
  private stepSentMs = Infinity
  /** The room time of the last PDU that brought a channel to rest. */
  private settledMs = -Infinity

  constructor(
    private readonly thresholdOf: (name: string) => number,
    private readonly clock: { toRoom(localMs: number): number },
  ) {}

  get names(): string[] {
    return [...this.numbers.keys()]
  }

  /** When a channel that is not changed again must be sent as it is, exactly. */
  get restDueMs(): number {
    let dueMs = Infinity
    for (const channel of this.numbers.values()) dueMs = Math.min(dueMs, restMsOf(channel))
    return dueMs + this.ageMs
  }

  /** After a teleport, `isJump`, nothing before it counts towards a rate. */
  observe(changes: Channels, localMs: number, callMs: number, isJump: boolean): ChannelNews {
    const { numbers, stepped } = this
    const { size } = numbers
    let step: ChannelStep | undefined
    this.timeMs = Math.max(this.timeMs, localMs)
    this.ageMs = Math.max(callMs - this.timeMs, 0)
    for (const [name, value] of Object.entries(changes)) {
      if (typeof value === 'number') {
        this.observeNumber(name, value, isJump)
      } else if (stepped.changes[name] !== value) {
        step ??= { serial: ++stepped.serial, changes: {} }
        stepped.changes[name] = step.changes[name] = value
      }
    }
    this.step = step ?? this.step
    if (step) this.stepSentMs = Infinity
    this.error = this.errorOver((channel) => channel.shadow)
    return { hasNewNames: numbers.size > size, step }
  }

  /** The error that an older PDU has by now, in thresholds. */
  errorOf(sent: PduChannels | undefined): number {
    if (!sent || sent.timeMs < this.settledMs) return Infinity
    const timeMs = this.timeMs + sent.timeMs - this.clock.toRoom(this.timeMs)
    return this.errorOver((_, index) => sent.numbers[index] && { ...sent.numbers[index], timeMs })
  }

  /** The channels for a PDU, from which they are reckoned from here on. `poseMs` is the time of its pose. */
  take(poseMs: number, nowMs: number): PduChannels {
    const isAnyAtRest = nowMs >= this.restDueMs
    this.timeMs = Math.max(
      this.timeMs,
      isAnyAtRest ? nowMs - this.ageMs : Math.min(poseMs, nowMs - this.ageMs),
    )
    this.stepSentMs = Math.min(this.stepSentMs, nowMs)
    if (nowMs - this.stepSentMs > STEP_REPEAT_MS) this.step = undefined
    const { timeMs, step } = this
    const roomMs = Math.round(this.clock.toRoom(timeMs))
    const numbers = [...this.numbers.values()].map((channel) => {
      const state = this.stateOf(channel, nowMs - this.ageMs)
      const wasExact = isExact(channel)
      channel.shadow = { ...state, timeMs }
      if (!wasExact && isExact(channel)) this.settledMs = roomMs
      return state
    })
    this.error = 0
    return { timeMs: roomMs, numbers, step }
  }

  /** Has every channel rest where it is, for a last PDU. Returns whether peers have any of them otherwise. */
  stop(): boolean {
    for (const { tracker } of this.numbers.values()) tracker.restart(tracker.last.value, -Infinity)
    return ![...this.numbers.values()].every(isExact)
  }

  private observeNumber(name: string, value: number, isJump: boolean): void {
    const { timeMs } = this
    const tracker = this.numbers.get(name)?.tracker
    if (isJump) tracker?.restart(value, timeMs)
    else tracker?.add(value, timeMs)
    if (tracker) return
    const shadow = { timeMs, value, rate: 0, acceleration: 0 }
    this.numbers.set(name, { name, tracker: new ChannelTracker(value, timeMs), shadow })
  }

  private errorOver(shadowOf: (channel: NumericChannel, index: number) => TimedState | undefined): number {
    let [error, index] = [0, 0]
    for (const channel of this.numbers.values()) {
      const { tracker } = channel
      const shadow = shadowOf(channel, index++)
      if (!shadow) return Infinity
      const isStopped = tracker.isStoppedAt(this.timeMs)
      // A value from before the PDU was carried forward for it, and says nothing new.
      if (!isStopped && tracker.last.timeMs < shadow.timeMs && shadow.rate !== 0) continue
      const predicted = predictValue(shadow, isStopped ? this.timeMs : tracker.last.timeMs)
      error = Math.max(error, Math.abs(tracker.last.value - predicted) / this.thresholdFor(channel))
    }
    return error
  }

  private stateOf(channel: NumericChannel, nowMs: number): ChannelState {
    const { tracker } = channel
    const state = tracker.estimate()
    const isStill = state.rate === 0 && state.acceleration === 0
    if (isStill || tracker.isStoppedAt(this.timeMs) || nowMs >= restMsOf(channel))
      return { value: state.value, rate: 0, acceleration: 0 }
    const digits = -Math.floor(Math.log10(this.thresholdFor(channel) * STEP_SHARE))
    const roundRate = (rate: number, more: number): number =>
      Number(round(rate, digits + more).toPrecision(RATE_DIGITS))
    return {
      value: round(predictValue(state, this.timeMs), digits),
      rate: roundRate(predictRate(state, this.timeMs), 1),
      acceleration: roundRate(state.acceleration, 0),
    }
  }

  thresholdFor({ name }: { name: string }): number {
    return this.thresholdOf(scaleAxisOf(name) ? 'scale' : name)
  }
}

function isMoving({ rate, acceleration }: ChannelState): boolean {
  return rate !== 0 || acceleration !== 0
}

function isExact({ shadow, tracker }: NumericChannel): boolean {
  return !isMoving(shadow) && shadow.value === tracker.last.value
}

function restMsOf(channel: NumericChannel): number {
  if (isExact(channel)) return Infinity
  const { last, stepMs } = channel.tracker
  const waitMs = isMoving(channel.shadow) ? Math.max(REST_INTERVALS * stepMs, LEAST_REST_MS) : SETTLE_AFTER_MS
  return last.timeMs + waitMs
}

/** To a number of decimal places, which may be negative, and within what a PDU can hold. */
function round(value: number, digits: number): number {
  const held = Math.min(Math.max(value, -MAX_CHANNEL_VALUE), MAX_CHANNEL_VALUE)
  const places = Math.min(Math.max(digits, -12), 20)
  // Dividing by a whole power of ten gives the float that the decimal stands for; multiplying by 0.1 does not.
  const unit = 10 ** Math.abs(places)
  return (places < 0 ? Math.round(held / unit) * unit : Math.round(held * unit) / unit) || 0
}

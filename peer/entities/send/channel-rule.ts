import { MAX_CHANNEL_VALUE } from '../../../protocol/limits.js'
import type { Pdu } from '../../../protocol/pdu.js'
import {
  type ChannelState,
  type ChannelStep,
  JUMP_RANGE,
  type PduChannels,
  timesPowerOfTen,
} from '../../../protocol/pdu-channels.js'
import type { Channels } from '../../api/entity.js'
import { predictRate, predictValue } from '../../motion/channel.js'
import { ChannelTracker } from '../../motion/estimation/channel-tracker.js'
import { type ChannelValue, scaleAxisOf } from '../channels.js'

/** A channel is at rest after this many of its intervals without a change, and no sooner than this. */
const REST_INTERVALS = 3
const LEAST_REST_MS = 100
/** If peers do not have it moving, the small error that is left can wait this long. */
const SETTLE_AFTER_MS = 600
/** A moving value is rounded to at most this share of its threshold. */
const STEP_SHARE = 1 / 4
const MAX_RATE_MANTISSA = 1e5
/** A sudden change is drawn as a jump if it is this many thresholds or more. */
const JUMP_THRESHOLDS = 1.5

class NumericChannel extends ChannelTracker {
  jumps = 0

  constructor(
    readonly name: string,
    value: number,
    timeMs: number,
    public threshold: number,
  ) {
    super(value, timeMs)
  }
}

/** What peers must be told at once. */
export interface ChannelNews {
  hasNewNames: boolean
  step: ChannelStep | undefined
}

/**
 * The send rule's view of an entity's channels: how far each number is from its shadow, and what to put in a PDU.
 * It also notices when the other channels change. Times are local.
 */
export class ChannelRule {
  /** The largest error at the last sample, in thresholds. */
  error = 0
  /** A channel is new, or has stepped or jumped, since the last PDU. That needs one of its own moment. */
  isBroken = false
  /** The channels that hold strings or booleans. */
  readonly stepped: ChannelStep = {}
  private readonly numbers: NumericChannel[] = []
  /** What peers reckon those from, and the time of that. */
  private shadows: readonly ChannelState[] = []
  private shadowMs = -Infinity
  private restMs = Infinity
  /** The time of the last sample, and how old it was when it came. */
  private timeMs = -Infinity
  private ageMs = 0
  /** The room time of the last PDU that brought a channel to rest. */
  private settledMs = -Infinity

  constructor(
    private readonly thresholdOf: (name: string) => number,
    private readonly clock: { toRoom(localMs: number): number },
  ) {}

  get names(): string[] {
    return this.numbers.map(({ name }) => name)
  }

  /** When a channel that is not changed again must be sent as it is, exactly. */
  get restDueMs(): number {
    return this.restMs + this.ageMs
  }

  /** After a teleport, `isTeleport`, nothing before it counts towards a rate. */
  observe(changes: Channels, localMs: number, callMs: number, isTeleport: boolean): ChannelNews {
    const { numbers, stepped } = this
    const news: ChannelNews = { hasNewNames: false, step: undefined }
    const timeMs = Math.max(this.timeMs, localMs)
    this.timeMs = timeMs
    this.ageMs = Math.max(callMs - timeMs, 0)
    let place = 0
    for (const name in changes) {
      const value = changes[name] as ChannelValue
      if (typeof value !== 'number') {
        if (stepped[name] === value) continue
        news.step ??= {}
        stepped[name] = news.step[name] = value
        continue
      }
      // Programs pass their channels in the same order each time.
      if (numbers[place]?.name !== name) place = numbers.findIndex((channel) => channel.name === name)
      const channel = numbers[place++]
      if (!channel) {
        numbers.push(new NumericChannel(name, value, timeMs, this.thresholdFor(name)))
        news.hasNewNames = true
      } else if (isTeleport) {
        channel.restart(value, timeMs)
      } else if (channel.add(value, timeMs, JUMP_THRESHOLDS * channel.threshold)) {
        channel.jumps = (channel.jumps + 1) % JUMP_RANGE
        this.isBroken = true
      }
    }
    this.isBroken ||= news.hasNewNames || news.step !== undefined
    this.error = this.errorOver(this.shadows, this.shadowMs)
    this.planRest()
    return news
  }

  settingsChanged(): void {
    for (const channel of this.numbers) channel.threshold = this.thresholdFor(channel.name)
  }

  /** The error that an older PDU has by now, in thresholds. */
  errorOf(sent: PduChannels | undefined): number {
    if (!sent || sent.timeMs < this.settledMs) return Infinity
    return this.errorOver(sent.numbers, this.timeMs + sent.timeMs - this.clock.toRoom(this.timeMs))
  }

  /** How far apart an older PDU and the newest lead, some time after the newest, in thresholds. */
  strayOf({ channels: older }: Pdu, afterMs: number): number {
    if (!older) return 0
    const olderAfterMs = this.clock.toRoom(this.shadowMs) + afterMs - older.timeMs
    let stray = 0
    for (let place = 0; place < older.numbers.length; place++) {
      const stale = predictValue(older.numbers[place] as ChannelState, olderAfterMs)
      const fresh = predictValue(this.shadows[place] as ChannelState, afterMs)
      stray = Math.max(stray, Math.abs(stale - fresh) / (this.numbers[place] as NumericChannel).threshold)
    }
    return stray
  }

  /** The channels for a PDU, from which they are reckoned from here on. `poseMs` is the time of its pose. */
  take(poseMs: number, nowMs: number): PduChannels {
    const isAnyAtRest = nowMs >= this.restDueMs
    this.timeMs = Math.max(
      this.timeMs,
      isAnyAtRest ? nowMs - this.ageMs : Math.min(poseMs, nowMs - this.ageMs),
    )
    this.isBroken = false
    const roomMs = Math.round(this.clock.toRoom(this.timeMs))
    this.shadows = this.numbers.map((channel, place) => {
      const shadow = this.shadows[place]
      const state = this.stateOf(channel, nowMs - this.ageMs >= restMsOf(channel, shadow))
      if (shadow && !isExact(channel, shadow) && isExact(channel, state)) this.settledMs = roomMs
      return state
    })
    this.shadowMs = this.timeMs
    this.error = 0
    this.planRest()
    return { timeMs: roomMs, numbers: this.shadows }
  }

  /** Has every channel rest where it is, for a last PDU. Returns whether peers have any of them otherwise. */
  stop(): boolean {
    for (const channel of this.numbers) channel.restart(channel.value, -Infinity)
    this.planRest()
    return this.restMs < Infinity
  }

  thresholdFor(name: string): number {
    return this.thresholdOf(scaleAxisOf(name) ? 'scale' : name)
  }

  private planRest(): void {
    const { numbers, shadows } = this
    let restMs = Infinity
    for (let place = 0; place < numbers.length; place++)
      restMs = Math.min(restMs, restMsOf(numbers[place] as NumericChannel, shadows[place]))
    this.restMs = restMs
  }

  private errorOver(shadows: readonly ChannelState[], shadowMs: number): number {
    const { numbers, timeMs } = this
    let error = 0
    for (let place = 0; place < numbers.length; place++) {
      const channel = numbers[place] as NumericChannel
      const shadow = shadows[place]
      if (shadow?.jumps !== channel.jumps) return Infinity
      const isStopped = channel.isStoppedAt(timeMs)
      // A value from before the PDU was carried forward for it, and says nothing new.
      if (!isStopped && channel.timeMs < shadowMs && shadow.rate !== 0) continue
      const predicted = predictValue(shadow, (isStopped ? timeMs : channel.timeMs) - shadowMs)
      error = Math.max(error, Math.abs(channel.value - predicted) / channel.threshold)
    }
    return error
  }

  private stateOf(channel: NumericChannel, isAtRest: boolean): ChannelState {
    const { value, jumps } = channel
    channel.estimate()
    if (isAtRest || !isMoving(channel) || channel.isStoppedAt(this.timeMs))
      return { value, rate: 0, acceleration: 0, jumps }
    const places = -Math.floor(Math.log10(channel.threshold * STEP_SHARE))
    const elapsedMs = this.timeMs - channel.timeMs
    return {
      value: round(predictValue(channel, elapsedMs), places),
      rate: roundRate(predictRate(channel, elapsedMs), places + 1),
      acceleration: roundRate(channel.acceleration, places),
      jumps,
    }
  }
}

function isMoving({ rate, acceleration }: ChannelState): boolean {
  return rate !== 0 || acceleration !== 0
}

function isExact(channel: NumericChannel, shadow: ChannelState): boolean {
  return !isMoving(shadow) && shadow.value === channel.value
}

function restMsOf(channel: NumericChannel, shadow: ChannelState | undefined): number {
  if (!shadow || isExact(channel, shadow)) return Infinity
  const waitMs = isMoving(shadow) ? Math.max(REST_INTERVALS * channel.stepMs, LEAST_REST_MS) : SETTLE_AFTER_MS
  return channel.timeMs + waitMs
}

/** To a number of decimal places, which may be negative, and within what a PDU can hold. */
function round(value: number, places: number): number {
  const held = Math.min(Math.max(value, -MAX_CHANNEL_VALUE), MAX_CHANNEL_VALUE)
  const exponent = Math.min(Math.max(places, -12), 20)
  return timesPowerOfTen(Math.round(timesPowerOfTen(held, exponent)), -exponent) || 0
}

/** With few digits, however large it is, so that the longest channels still fit a packet. */
function roundRate(rate: number, places: number): number {
  let kept = Math.min(Math.max(places, -12), 20)
  while (Math.abs(timesPowerOfTen(rate, kept)) >= MAX_RATE_MANTISSA) kept--
  return round(rate, kept)
}

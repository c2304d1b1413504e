import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelState, ChannelStep } from '../../../protocol/pdu-channels.js'
import { fadeOut, joinStates, predictValue } from '../../motion/channel.js'
import { type ChannelValues, scaleAxisOf } from '../channels.js'
import type { SettingsInForce } from '../settings.js'

/** A prediction gives way to the curve onto the next state this long before it. A PDU may have waited nearly so long. */
const LEAD_IN_MS = 200
/** Enough for the longest explicit delay at a PDU every frame. */
const MAX_MOMENTS = 512
const MAX_WAITING_STEPS = 1024
/** A step that is overdue by this much no longer gets a frame to itself. Nobody was drawing, or not fast enough. */
const MISSED_STEP_MS = 250

/** What one PDU says of all the numeric channels, in the order of their names. */
interface Moment {
  timeMs: number
  readonly teleports: number
  numbers: readonly (ChannelState | undefined)[]
}

/** Draws a replica's channels at the same moment as its pose: `shownMs` is room time less the replica's delay. */
export class ChannelPlayback {
  private names: readonly string[] = []
  /** By time. */
  private readonly moments: Moment[] = []
  /** By channel: what is drawn less what the moments say. It fades out, and ends at a jump. */
  private offsets: number[] = []
  private offsetFrom: Moment | undefined
  private offsetMs = 0
  private fadeMs = 1
  private readonly steps: { changes: ChannelStep; dueMs: number }[] = []
  private newestMs = -Infinity
  private frameMs = -Infinity

  constructor(
    private readonly values: ChannelValues,
    private readonly settings: Readonly<SettingsInForce>,
  ) {}

  /** A number whose name has not arrived yet is drawn once it has. A new owner's word stands whatever its time. */
  receive(pdu: Pdu, names: readonly string[], shownMs: number, isNewOwner = false): void {
    if (!pdu.channels) return
    if (names !== this.names) this.rename(names)
    const { moments, offsets } = this
    const { timeMs, numbers } = pdu.channels
    const replaces = isNewOwner || pdu.timeMs > this.newestMs
    if (replaces) this.newestMs = pdu.timeMs
    const index = moments.findLastIndex((moment) => moment.timeMs < timeMs) + 1
    if (!replaces && index < moments.length && timeMs <= shownMs) return

    const before = moments[this.indexAt(shownMs)]
    if (before) this.forEachValue(shownMs, true, (channel, drawn) => (offsets[channel] = drawn))
    const moment = { timeMs, teleports: pdu.teleports, numbers }
    moments.splice(index, replaces ? Infinity : Number(moments[index]?.timeMs === timeMs), moment)
    moments.splice(0, Math.max(this.indexAt(shownMs - LEAD_IN_MS), moments.length - MAX_MOMENTS))

    const { smoother, blendMs } = this.settings
    const now = moments[this.indexAt(shownMs)] as Moment
    this.offsetFrom = smoother === 'snap' || blendMs === 0 ? undefined : before && now
    this.offsetMs = shownMs
    this.fadeMs = blendMs || 1
    this.forEachValue(shownMs, false, (channel, value) => {
      offsets[channel] = before && isUnbroken(before, now, channel) ? (offsets[channel] as number) - value : 0
    })
  }

  keepOnly(names: readonly string[]): void {
    this.rename(this.names.filter((name) => names.includes(name)))
    // A step that is not drawn yet would bring its channel back.
    for (const step of this.steps)
      step.changes = Object.fromEntries(Object.entries(step.changes).filter(([name]) => names.includes(name)))
  }

  step(changes: ChannelStep, atMs: number, shownMs: number): void {
    if (this.steps.push({ changes, dueMs: Math.max(atMs, shownMs) }) > MAX_WAITING_STEPS) this.takeStep()
  }

  shift(shiftMs: number): void {
    for (const moment of this.moments) moment.timeMs += shiftMs
    for (const step of this.steps) step.dueMs += shiftMs
    this.offsetMs += shiftMs
    this.newestMs += shiftMs
  }

  update(shownMs: number): void {
    this.forEachValue(shownMs, true, this.show)
    if (this.steps.length > 0 && shownMs !== this.frameMs) this.takeDueSteps(shownMs)
    this.frameMs = shownMs
  }

  /** Leaves the newest values, for a node that takes the entity over. */
  finish(roomMs: number): void {
    this.forEachValue(Math.max(roomMs, this.moments.at(-1)?.timeMs ?? roomMs), false, this.show)
    while (this.steps.length > 0) this.takeStep()
  }

  /** An owner only adds names. The next may have them in another order. */
  private rename(names: readonly string[]): void {
    const places = names.map((name) => this.names.indexOf(name))
    const isGrown = this.names.every((name, channel) => names[channel] === name)
    if (!isGrown) for (const moment of this.moments) moment.numbers = places.map((at) => moment.numbers[at])
    this.offsets = places.map((at) => this.offsets[at] ?? 0)
    this.names = names
  }

  private forEachValue(
    shownMs: number,
    isAsDrawn: boolean,
    visit: (channel: number, value: number) => void,
  ): void {
    const { offsets, offsetFrom } = this
    const index = this.indexAt(shownMs)
    const moment = this.moments[index]
    if (!moment) return
    const next = this.moments[index + 1]
    const fromMs = next ? Math.max(next.timeMs - LEAD_IN_MS, moment.timeMs) : Infinity
    const kept = isAsDrawn ? fadeOut((shownMs - this.offsetMs) / this.fadeMs) : 0
    for (let channel = 0; channel < this.names.length; channel++) {
      const state = moment.numbers[channel]
      if (!state) continue
      let value =
        next && shownMs > fromMs && isUnbroken(moment, next, channel)
          ? joinStates(
              state,
              moment.timeMs,
              fromMs,
              next.numbers[channel] as ChannelState,
              next.timeMs,
              shownMs,
            )
          : predictValue(state, shownMs - moment.timeMs)
      if (kept > 0 && offsetFrom && isUnbroken(offsetFrom, moment, channel))
        value += (offsets[channel] as number) * kept
      visit(channel, value)
    }
  }

  private indexAt(shownMs: number): number {
    let index = this.moments.length - 1
    while (index > 0 && (this.moments[index] as Moment).timeMs > shownMs) index--
    return index
  }

  private readonly show = (channel: number, value: number): void => {
    const name = this.names[channel] as string
    // A scale that is predicted through zero would turn the model inside out.
    const isInsideOut = value < 0 && scaleAxisOf(name) !== undefined && !this.isNegative(channel)
    this.values.set(name, isInsideOut ? 0 : value)
  }

  private isNegative(channel: number): boolean {
    return this.moments.some(({ numbers }) => (numbers[channel]?.value ?? 0) < 0)
  }

  /** A channel takes one step a frame, so that a program that reads it in every frame sees every value. */
  private takeDueSteps(shownMs: number): void {
    const changed = new Set<string>()
    for (let step = this.steps[0]; step && step.dueMs <= shownMs; step = this.steps[0]) {
      const names = Object.keys(step.changes)
      const isMissed = step.dueMs < shownMs - MISSED_STEP_MS
      if (!isMissed && names.some((name) => changed.has(name))) return
      if (!isMissed) for (const name of names) changed.add(name)
      this.takeStep()
    }
  }

  private takeStep(): void {
    Object.assign(this.values.channels, this.steps.shift()?.changes)
  }
}

/** Whether a channel moved from one moment to the other, with no jump of its own or of the entity. */
function isUnbroken(a: Moment, b: Moment, channel: number): boolean {
  const jumps = a.numbers[channel]?.jumps
  return a.teleports === b.teleports && jumps !== undefined && jumps === b.numbers[channel]?.jumps
}

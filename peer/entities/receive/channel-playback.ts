import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import { fadeOut, joinStates, predictValue, type TimedState } from '../../motion/channel.js'
import { type ChannelValues, scaleAxisOf } from '../channels.js'
import type { SettingsInForce } from '../settings.js'

/** A prediction gives way to the curve onto the next state this long before it. A PDU may have waited nearly so long. */
const LEAD_IN_MS = 200
/** Enough for the longest explicit delay at a PDU every frame. */
const MAX_STATES = 512
const MAX_WAITING_STEPS = 1024
/** A step that is overdue by this much no longer gets a frame to itself. Nobody was drawing, or not fast enough. */
const MISSED_STEP_MS = 250

interface State extends TimedState {
  readonly teleports: number
}

/** One numeric channel. Its times are the room times that are drawn. */
class Curve {
  /** By time; never empty. */
  private readonly states: State[]
  /** What is drawn less what the states say. It fades out. */
  private offset = 0
  private offsetMs = 0
  private fadeMs = 1

  constructor(first: State) {
    this.states = [first]
  }

  get newest(): State {
    return this.states.at(-1) as State
  }

  /** With `replaces`, it is a new owner's word, which stands whatever its time. */
  add(state: State, shownMs: number, fadeMs: number, replaces: boolean): void {
    const { states } = this
    const [drawn, { teleports }] = [this.valueAt(shownMs), states[this.indexAt(shownMs)] as State]
    const later = states.findIndex(({ timeMs }) => timeMs >= state.timeMs)
    const index = later < 0 ? states.length : later
    if (!replaces && later >= 0 && state.timeMs <= shownMs) return
    states.splice(index, replaces ? Infinity : Number(states[index]?.timeMs === state.timeMs), state)
    states.splice(0, Math.max(this.indexAt(shownMs - LEAD_IN_MS), states.length - MAX_STATES))
    const hasJumped = states[this.indexAt(shownMs)]?.teleports !== teleports
    this.offset = hasJumped || fadeMs === 0 ? 0 : drawn - this.trueValueAt(shownMs)
    this.offsetMs = shownMs
    this.fadeMs = fadeMs || 1
  }

  valueAt(shownMs: number): number {
    return this.trueValueAt(shownMs) + this.offset * fadeOut((shownMs - this.offsetMs) / this.fadeMs)
  }

  private trueValueAt(shownMs: number): number {
    const index = this.indexAt(shownMs)
    const [state, next] = [this.states[index] as State, this.states[index + 1]]
    const leadInMs = next?.teleports === state.teleports ? next.timeMs - LEAD_IN_MS : Infinity
    const fromMs = Math.max(leadInMs, state.timeMs)
    return next && shownMs > fromMs ? joinStates(state, fromMs, next, shownMs) : predictValue(state, shownMs)
  }

  private indexAt(shownMs: number): number {
    let index = this.states.length - 1
    while (index > 0 && (this.states[index] as State).timeMs > shownMs) index--
    return index
  }
}

/** Draws a replica's channels at the same moment as its pose: `shownMs` is room time less the replica's delay. */
export class ChannelPlayback {
  private readonly curves = new Map<string, Curve>()
  private readonly steps: { changes: ChannelStep['changes']; dueMs: number }[] = []
  private newestMs = -Infinity
  private frameMs = -Infinity

  constructor(
    private readonly values: ChannelValues,
    private readonly settings: Readonly<SettingsInForce>,
  ) {}

  /** A number whose name has not arrived yet is left out; the PDU is given again when it has. */
  receive(
    { timeMs, channels, teleports }: Pdu,
    names: readonly string[],
    shownMs: number,
    isNewOwner = false,
  ): void {
    if (!channels) return
    const { smoother, blendMs } = this.settings
    const replaces = isNewOwner || timeMs > this.newestMs
    if (replaces) this.newestMs = timeMs
    for (const [index, name] of names.entries()) {
      const number = channels.numbers[index]
      if (!number) return
      const state = { ...number, timeMs: channels.timeMs, teleports }
      const curve = this.curves.get(name)
      curve?.add(state, shownMs, smoother === 'snap' ? 0 : blendMs, replaces)
      if (!curve) this.curves.set(name, new Curve(state))
    }
  }

  keepOnly(names: readonly string[]): void {
    for (const name of this.curves.keys()) if (!names.includes(name)) this.curves.delete(name)
    // A step that is not drawn yet would bring its channel back.
    for (const step of this.steps)
      step.changes = Object.fromEntries(Object.entries(step.changes).filter(([name]) => names.includes(name)))
  }

  step(changes: ChannelStep['changes'], atMs: number, shownMs: number): void {
    if (this.steps.push({ changes, dueMs: Math.max(atMs, shownMs) }) > MAX_WAITING_STEPS) this.takeStep()
  }

  update(shownMs: number): void {
    for (const [name, curve] of this.curves) this.show(name, curve.valueAt(shownMs), curve)
    if (this.steps.length > 0 && shownMs !== this.frameMs) this.takeDueSteps(shownMs)
    this.frameMs = shownMs
  }

  /** Leaves the newest values, for a node that takes the entity over. */
  finish(roomMs: number): void {
    for (const [name, curve] of this.curves) this.show(name, predictValue(curve.newest, roomMs), curve)
    while (this.steps.length > 0) this.takeStep()
  }

  private show(name: string, value: number, curve: Curve): void {
    // A scale that is predicted through zero would turn the model inside out.
    const isInsideOut = value < 0 && curve.newest.value >= 0 && scaleAxisOf(name) !== undefined
    this.values.set(name, isInsideOut ? 0 : value)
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

// Shares an AnimationMixer through channels. A model may have more clips than an entity has channels, so each clip
// that shows takes a slot of three: a weight, a clock and a label. The clock never jumps or wraps, so it is predicted
// for free. The label names the clip and the reading of the clock at which it began, so a restart is one exact step.
// It also holds how the clip is being played, which only matters to a node that comes to own the entity.
import { invalid } from '../../api/check.js'
import type { Channels } from '../../api/entity.js'
import type { AnyEntity } from '../../api/world.js'
import { type Binding, checkBoundEntity, runBinding } from './binding.js'

/** The part of three.js's `AnimationClip` that the binding uses. */
export interface ClipLike {
  readonly duration: number
}

/** The part of three.js's `AnimationAction` that the binding uses. */
interface ActionLike {
  time: number
  weight: number
  paused: boolean
  enabled: boolean
  loop: number
  /** `setLoop` without a count leaves it undefined. */
  repetitions: number | undefined
  timeScale: number
  clampWhenFinished: boolean
  play(): unknown
  stop(): unknown
  reset(): unknown
  isScheduled(): boolean
  getEffectiveWeight(): number
  getEffectiveTimeScale(): number
}

/** The part of three.js's `AnimationMixer` that the binding uses. Any `AnimationMixer` fits. */
export interface MixerLike {
  readonly time: number
  update(dtS: number): unknown
  clipAction(clip: ClipLike | string): ActionLike | null
  existingAction(clip: ClipLike | string): ActionLike | null
}

/** The values of three.js's constants. */
const LOOP_ONCE = 2200
const LOOP_REPEAT = 2201
const LOOP_PING_PONG = 2202

const MAX_SLOTS = 6
/** Weights and seconds are divided by this, so that a channel's default threshold stands for 0.04 and 40 ms. */
const CHANNEL_UNIT = 4
/** An action that is this far from where its speed would have taken it was restarted or set. */
const JUMP_S = 0.1
/** Peers may go on fading a clip out for this long, so its slot is not the first choice for another. */
const COOLING_S = 0.5
/** A speed that changes in every frame is put in the label only when it is this share off, or has settled. */
const SPEED_TOLERANCE = 0.25

const CHANNEL_NAMES = Array.from({ length: MAX_SLOTS }, (_, slot) => ({
  label: `mixer.${slot}`,
  weight: `mixer.${slot}.weight`,
  clock: `mixer.${slot}.clock`,
}))

/** A label is these numbers, in this order. One that was saved with fewer has these for the rest. */
const BLANK_LABEL = {
  /** An index into the clips. */
  clip: -1,
  loop: LOOP_REPEAT,
  /** The clip's phase is `clockS − startS`, wrapped if it repeats. A ping-pong's goes on through the way back. */
  startS: 0,
  timeScale: 1,
  paused: 0,
  clampWhenFinished: 0,
  roundsLeft: Infinity,
}
type Label = typeof BLANK_LABEL
const LABEL_PARTS = Object.keys(BLANK_LABEL) as (keyof Label)[]

/** Entities whose mixer has been this node's. Another mixer that is bound to one goes on as its user has it. */
const published = new WeakSet<AnyEntity>()

interface Slot extends Label {
  clockS: number
  weight: number
  /** The action's `timeScale` at the last update, which the label may not have caught up with. */
  lastTimeScale?: number
  /** The mixer's time when it last had a weight. */
  usedAtS: number
}

/**
 * Shares which of `clips` a mixer plays, with their weights and times. Give every node the same clips in the same
 * order. The owner plays, fades and updates its mixer as usual. On other nodes each `room.update()` poses the model.
 * The binding lasts through changes of owner, and ends on despawn or when the returned function is called.
 */
export function bindMixer(mixer: MixerLike, entity: AnyEntity, clips: readonly ClipLike[]): () => void {
  if (typeof mixer?.existingAction !== 'function') throw invalid('mixer', 'a three.js AnimationMixer', mixer)
  checkBoundEntity(entity)
  if (!Array.isArray(clips) || !clips.every((clip) => typeof clip?.duration === 'number'))
    throw invalid('clips', 'an array of three.js AnimationClips', clips)
  return runBinding(entity, new MixerBinding(mixer, entity, [...clips]))
}

class MixerBinding implements Binding {
  private slots: Slot[]
  private mixerS: number
  /** The actions that the binding plays for another node, and how to leave each when it no longer does. */
  private readonly borrowed = new Map<ActionLike, { weight: number; wasMuted: boolean }>()
  private readonly playing = new Map<ActionLike, Slot>()

  constructor(
    private readonly mixer: MixerLike,
    private readonly entity: AnyEntity,
    private readonly clips: readonly ClipLike[],
  ) {
    this.slots = readSlots(entity.channels as Channels)
    this.mixerS = mixer.time
    // It comes from a save, or was kept through a reload.
    if (entity.isMine && !published.has(entity) && this.slots.length > 0) this.take()
  }

  publish(_loop: unknown, timeMs: number): void {
    published.add(this.entity)
    const { mixer, slots } = this
    const before = channelsOf(slots)
    const elapsedS = mixer.time - this.mixerS
    this.mixerS = mixer.time
    let shown = this.shownActions()
    if ([...shown.keys()].some((clip) => !slots.some((slot) => slot.clip === clip && slot.weight > 0))) {
      // An action that was started since the last update reports a full weight, even if it is to fade in.
      mixer.update(0)
      shown = this.shownActions()
    }
    for (const slot of slots) {
      const action = shown.get(slot.clip)
      if (action) {
        this.advance(slot, action, elapsedS)
        shown.delete(slot.clip)
      } else {
        // A clock that stopped would cost a PDU, and another when the slot is next used.
        slot.clockS += elapsedS
        slot.weight = 0
      }
    }
    for (const [clip, action] of shown) this.advance(Object.assign(this.freeSlot(), { clip }), action)
    const channels = channelsOf(slots)
    if (Object.keys(channels).some((name) => channels[name] !== before[name]))
      this.entity.setChannels(channels, timeMs)
  }

  follow(): void {
    const { mixer, clips, borrowed, playing } = this
    this.slots = readSlots(this.entity.channels as Channels)
    playing.clear()
    for (const slot of this.slots) {
      const clip = clips[slot.clip]
      const action = clip && slot.weight > 0 && mixer.clipAction(clip)
      if (!action) continue
      playing.set(action, slot)
      if (!borrowed.has(action)) borrowed.set(action, { weight: action.weight, wasMuted: isMuted(action) })
      action.reset()
      // It is paused so that an update of the user's own does not move it on.
      Object.assign(action, { time: timeOf(slot, clip), weight: slot.weight, loop: slot.loop, paused: true })
      action.play()
    }
    for (const clip of clips) {
      const action = mixer.existingAction(clip)
      if (action && !playing.has(action)) this.silence(action)
    }
    mixer.update(0)
  }

  take(): void {
    this.follow()
    this.end()
    this.mixerS = this.mixer.time
  }

  end(): void {
    for (const [action, slot] of this.playing) resume(action, slot, this.clips[slot.clip] as ClipLike)
    this.playing.clear()
    this.borrowed.clear()
  }

  /** By clip, the heaviest actions that show, as many as there are slots. */
  private shownActions(): Map<number, ActionLike> {
    const shown = this.clips.flatMap((clip, index): [number, ActionLike][] => {
      const action = this.mixer.existingAction(clip)
      return action?.isScheduled() && action.getEffectiveWeight() > 0 ? [[index, action]] : []
    })
    shown.sort(([, a], [, b]) => b.getEffectiveWeight() - a.getEffectiveWeight())
    return new Map(shown.slice(0, MAX_SLOTS))
  }

  /** Without `elapsedS`, the action is new to the slot. */
  private advance(slot: Slot, action: ActionLike, elapsedS?: number): void {
    const { duration } = this.clips[slot.clip] as ClipLike
    const timeS = action.time + (action.loop === LOOP_PING_PONG && roundsOf(action) % 2 === 1 ? duration : 0)
    // One that has run out of repetitions rests on its last frame, which would wrap round to the first.
    const loop = action.loop === LOOP_REPEAT && action.time >= duration ? LOOP_ONCE : action.loop
    const expectedS = (elapsedS ?? 0) * action.getEffectiveTimeScale()
    let stepS = timeS - (slot.clockS - slot.startS)
    const periodS = periodOf(loop, duration)
    if (periodS > 0) stepS -= periodS * Math.round((stepS - expectedS) / periodS)
    if (elapsedS === undefined || Math.abs(stepS - expectedS) > JUMP_S) {
      slot.clockS += expectedS
      slot.startS = Number((slot.clockS - timeS).toFixed(3))
    } else if (Math.abs(stepS) > 1e-9) {
      slot.clockS += stepS
    }
    const { timeScale } = action
    const isFarOff = Math.abs(timeScale - slot.timeScale) > SPEED_TOLERANCE * Math.max(Math.abs(timeScale), 1)
    if (elapsedS === undefined || isFarOff || (elapsedS > 0 && timeScale === slot.lastTimeScale))
      slot.timeScale = Number(timeScale.toPrecision(4))
    if (elapsedS !== 0) slot.lastTimeScale = timeScale
    Object.assign(slot, {
      loop,
      paused: Number(action.paused),
      clampWhenFinished: Number(action.clampWhenFinished),
      roundsLeft: Math.max((action.repetitions ?? Infinity) - roundsOf(action), 0),
      weight: action.getEffectiveWeight(),
      usedAtS: this.mixerS,
    })
  }

  /** Every slot that was ever used adds to each PDU, so a new one is opened only when no other has cooled. */
  private freeSlot(): Slot {
    const { slots } = this
    const [oldest] = slots.filter(({ weight }) => weight === 0).sort((a, b) => a.usedAtS - b.usedAtS)
    if (oldest && (slots.length === MAX_SLOTS || this.mixerS - oldest.usedAtS > COOLING_S)) return oldest
    const slot = { ...BLANK_LABEL, clockS: 0, weight: 0, usedAtS: 0 }
    slots.push(slot)
    return slot
  }

  /** Leaves an action as the user had set it up, in case this node comes to own the entity, but not showing. */
  private silence(action: ActionLike): void {
    const { weight, wasMuted } = this.borrowed.get(action) ?? {
      weight: action.weight,
      wasMuted: isMuted(action),
    }
    if (this.borrowed.delete(action)) Object.assign(action, { weight, paused: false })
    if (!wasMuted && action.isScheduled()) action.stop()
  }
}

/** Programs that blend by weight keep all their actions playing, most of them at a weight of 0. */
function isMuted(action: ActionLike): boolean {
  return action.isScheduled() && action.weight === 0
}

/** How many rounds it has played. In every other one, a ping-pong shows the clip from its end. No public member says. */
function roundsOf(action: ActionLike): number {
  return Math.max((action as { _loopCount?: number })._loopCount ?? 0, 0)
}

/** After how long the phase wraps; 0 if it does not. */
function periodOf(loop: number, duration: number): number {
  return loop === LOOP_ONCE ? 0 : loop === LOOP_REPEAT ? duration : 2 * duration
}

function phaseOf({ clockS, startS, loop }: Slot, { duration }: ClipLike): number {
  const phaseS = clockS - startS
  const periodS = periodOf(loop, duration)
  return periodS > 0
    ? phaseS - periodS * Math.floor(phaseS / periodS)
    : Math.min(Math.max(phaseS, 0), duration)
}

/** The time in the clip that shows. */
function timeOf(slot: Slot, clip: ClipLike): number {
  return clip.duration - Math.abs(clip.duration - phaseOf(slot, clip))
}

/** Has an action that was only posed play on by itself, as it did on the last owner. */
function resume(action: ActionLike, slot: Slot, clip: ClipLike): void {
  const phaseS = phaseOf(slot, clip)
  const rounds = Number(phaseS > clip.duration)
  Object.assign(action, {
    time: phaseS - rounds * clip.duration,
    timeScale: slot.timeScale,
    paused: slot.paused === 1,
    clampWhenFinished: slot.clampWhenFinished === 1,
    repetitions: slot.roundsLeft + rounds,
    _loopCount: rounds,
  })
}

function channelsOf(slots: readonly Slot[]): Channels {
  const channels: Record<string, string | number> = {}
  for (const [index, names] of CHANNEL_NAMES.entries()) {
    const slot = slots[index]
    if (!slot) break
    channels[names.label] = LABEL_PARTS.map((part) => slot[part]).join(' ')
    channels[names.weight] = slot.weight / CHANNEL_UNIT
    channels[names.clock] = slot.clockS / CHANNEL_UNIT
  }
  return channels
}

/** A peer may have put anything in these channels. A slot that makes no sense plays nothing. */
function readSlots(channels: Channels): Slot[] {
  const numberIn = (name: string): number => (Number(channels[name]) || 0) * CHANNEL_UNIT
  return CHANNEL_NAMES.filter(({ label }) => label in channels).map((names) => {
    const numbers = String(channels[names.label]).split(' ').map(Number)
    const label = { ...BLANK_LABEL }
    for (const [index, part] of LABEL_PARTS.entries()) label[part] = numbers[index] ?? label[part]
    const isSound =
      Number.isFinite(label.startS + label.timeScale) &&
      label.roundsLeft >= 0 &&
      [LOOP_ONCE, LOOP_REPEAT, LOOP_PING_PONG].includes(label.loop)
    return {
      ...(isSound ? label : BLANK_LABEL),
      clockS: numberIn(names.clock),
      weight: Math.max(numberIn(names.weight), 0),
      usedAtS: -Infinity,
    }
  })
}

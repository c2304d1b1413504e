import type { Vec3 } from '../../protocol/geometry.js'
import { MAX_CHANNEL_TEXT_LENGTH, MAX_CHANNEL_VALUE, MAX_CHANNELS } from '../../protocol/limits.js'
import { checkObject, invalid } from '../api/check.js'
import { checkVector } from '../api/check-sample.js'
import type { ChannelSample, Channels } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import { createVector } from '../motion/vector.js'

export type ChannelValue = Channels[string]

const AXES = ['x', 'y', 'z'] as const

export function scaleAxisOf(name: string): keyof Vec3 | undefined {
  // Spelt out, since it runs for every channel in every frame.
  return name === 'scale.x' ? 'x' : name === 'scale.y' ? 'y' : name === 'scale.z' ? 'z' : undefined
}

/** An entity's channels and scale as users read them: as last set, or as last drawn. */
export class ChannelValues {
  readonly channels: Record<string, ChannelValue>
  readonly scale = createVector({ x: 1, y: 1, z: 1 })

  constructor(private readonly declared: Channels | undefined) {
    this.channels = { ...declared }
  }

  set(name: string, value: ChannelValue): void {
    const axis = scaleAxisOf(name)
    if (axis) this.scale[axis] = value as number
    else this.channels[name] = value
  }

  /** Puts all other channels back as they were before any owner set them. */
  keepOnly(names: readonly string[]): void {
    const others = Object.keys(this.all()).filter((name) => !names.includes(name))
    for (const name of others) {
      const initial = scaleAxisOf(name) ? 1 : this.declared?.[name]
      if (initial === undefined) delete this.channels[name]
      else this.set(name, initial)
    }
  }

  /** Everything that peers must be told. They take the scale to be 1 until they are. */
  all(): Channels {
    const isScaled = AXES.some((axis) => this.scale[axis] !== 1)
    return { ...this.channels, ...(isScaled && scaleChannels(this.scale)) }
  }

  /** The channels in a user's sample, with the scale as three more. Throws if they do not fit those that it has. */
  check({ channels, scale }: ChannelSample): Channels {
    if (scale === undefined && this.isRoutine(channels)) return channels
    const changes: Record<string, ChannelValue> = {}
    if (channels !== undefined) checkChannels('channels', channels)
    for (const [name, value] of Object.entries(channels ?? {})) if (value !== undefined) changes[name] = value
    const problem = this.problemWith(changes)
    if (problem) throw problem
    if (scale === undefined) return changes
    if (typeof scale === 'number' && !Number.isFinite(scale)) throw invalid('scale', 'finite', scale)
    const vector = typeof scale === 'number' ? { x: scale, y: scale, z: scale } : scale
    checkVector('scale', vector)
    return Object.assign(changes, scaleChannels(vector))
  }

  /** Whether these are all sound values of channels that it has, as in most calls. It allocates nothing. */
  private isRoutine(channels: Partial<Channels> | undefined): channels is Channels {
    if (channels?.constructor !== Object) return false
    for (const name in channels) {
      const value = channels[name]
      if (value === undefined || typeof value !== typeof this.channels[name] || !isChannelValue(value))
        return false
    }
    return true
  }

  problemWith(changes: Channels): ReckonError | undefined {
    let added = 0
    for (const [name, value] of Object.entries(changes)) {
      const isKnown = Object.hasOwn(this.channels, name)
      const type = scaleAxisOf(name) ? 'number' : typeof (isKnown ? this.channels[name] : value)
      if (typeof value !== type) return invalid(`channels.${name}`, `a ${type}, as it was at first`, value)
      if (!isKnown && !scaleAxisOf(name)) added += 1
    }
    const count = added && added + Object.keys(this.channels).length
    return count > MAX_CHANNELS ? tooMany(count) : undefined
  }
}

function scaleChannels({ x, y, z }: Readonly<Vec3>): Channels {
  return { 'scale.x': x, 'scale.y': y, 'scale.z': z }
}

function tooMany(count: number): ReckonError {
  return new ReckonError('limit-exceeded', `an entity can have ${MAX_CHANNELS} channels, got ${count}`)
}

function isChannelValue(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= MAX_CHANNEL_VALUE
  return typeof value === 'string' ? value.length <= MAX_CHANNEL_TEXT_LENGTH : typeof value === 'boolean'
}

export function checkChannels(what: string, channels: unknown): void {
  checkObject(what, channels)
  const entries = Object.entries(channels)
  if (entries.length > MAX_CHANNELS) throw tooMany(entries.length)
  for (const [name, value] of entries) {
    if (name.length > MAX_CHANNEL_TEXT_LENGTH || name === '__proto__' || scaleAxisOf(name))
      throw invalid("a channel's name", `up to ${MAX_CHANNEL_TEXT_LENGTH} characters, and not reserved`, name)
    if (value === undefined || isChannelValue(value)) continue
    const expected = `a number within ±1e15, a boolean, or a string of up to ${MAX_CHANNEL_TEXT_LENGTH} characters`
    throw invalid(`${what}.${name}`, expected, value)
  }
}

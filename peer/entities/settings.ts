import { PDU_PREDICTORS } from '../../protocol/pdu.js'
import {
  type Check,
  checkFunction,
  checkObject,
  nonNegative,
  numberCheck,
  oneOf,
  positive,
} from '../api/check.js'
import type { Channels, Constraint, EntitySettings } from '../api/entity.js'
import type { FieldsSchema, KindOptions, Kinds } from '../api/kinds.js'
import type { MotionSettings, Preset } from '../api/motion.js'
import type { MotionLimits } from './receive/motion-guard.js'

/** Lengths here and in the presets are in metres. */
const DEFAULTS: Readonly<Required<MotionSettings>> = {
  preset: 'vehicle',
  threshold: 0.1,
  angleThreshold: Math.PI / 60,
  radius: 0,
  heartbeatMs: 8000,
  waitMs: 0,
  predictor: 'auto',
  smoother: 'cubic',
  blendMs: 100,
  drawDelayMs: 0,
  phaseLagMs: 0,
  inertiaMs: 0,
}

interface PresetTraits {
  readonly defaults: Partial<MotionSettings>
  /** Whether its PDUs carry the recent path, and its replicas are drawn in the past. */
  readonly sendsPath: boolean
  /** How long its owner is taken to hold things back, until a PDU says. */
  readonly holdMs: number
  /** Whether it can stop within a frame, so that nothing drawn may overshoot. */
  readonly stopsDead: boolean
  /** How far a prediction may carry it before easing to a stop. */
  readonly reachM?: number
}

export const PRESETS: Readonly<Record<Preset, PresetTraits>> = {
  vehicle: { defaults: {}, sendsPath: false, holdMs: 100, stopsDead: false },
  character: {
    defaults: { threshold: 0.04, waitMs: 55 },
    sendsPath: true,
    holdMs: 68,
    stopsDead: true,
    reachM: 1.2,
  },
  pointer: {
    defaults: { threshold: 0.03, predictor: 'hold', waitMs: 55 },
    sendsPath: true,
    holdMs: 72,
    stopsDead: true,
  },
  feed: {
    defaults: { threshold: 0.5, predictor: 'first-order' },
    sendsPath: true,
    holdMs: 1000,
    stopsDead: false,
  },
}

export const PRESET_NAMES = Object.keys(PRESETS) as readonly Preset[]

export function toPreset(name: string | undefined): Preset | undefined {
  return name !== undefined && Object.hasOwn(PRESETS, name) ? (name as Preset) : undefined
}

/** An entity's settings, with what follows from which of them were set. */
export interface SettingsInForce extends Required<MotionSettings> {
  /** One metre in the room's units. */
  metre: number
  /** The length that an error of one radian adds to the error of position: the radius, or 0 if the two are tested apart. */
  lever: number
  /** True while `blendMs`, `drawDelayMs` or `waitMs` is left to the library. */
  adaptsWait: boolean
  adaptsBlend: boolean
  adaptsDelay: boolean
  /** The preset, if anyone has named one. */
  namedPreset: Preset | undefined
  constrain: Constraint | undefined
}

/** In metres or radians. Below this a PDU's own rounding would count as an error to correct. */
const FINEST_THRESHOLD = 5e-5

/** However small a body is, which way it faces can be seen. */
const WIDEST_ANGLE = Math.PI / 12

const CHANNEL_THRESHOLD = 0.01

const shortTime = numberCheck(
  'a number of milliseconds from 0 to 5000',
  (value) => value >= 0 && value <= 5000,
)

export const MOTION_CHECKS: Readonly<Record<keyof MotionSettings, Check>> = {
  threshold: positive('metres'),
  angleThreshold: numberCheck('a positive number of radians', (value) => value > 0),
  radius: nonNegative('metres'),
  heartbeatMs: numberCheck('a number of milliseconds, 1 or more', (value) => value >= 1),
  waitMs: numberCheck('a number of milliseconds from 0 to 1000', (value) => value >= 0 && value <= 1000),
  predictor: oneOf(['auto', ...PDU_PREDICTORS]),
  smoother: oneOf(['snap', 'linear', 'quadratic', 'cubic', 'shadow']),
  blendMs: shortTime,
  drawDelayMs: shortTime,
  phaseLagMs: shortTime,
  inertiaMs: shortTime,
  preset: oneOf(PRESET_NAMES),
}

function checkEach(check: Check): Check {
  return (name, value) => {
    checkObject(name, value)
    for (const [key, each] of Object.entries(value)) check(`${name}.${key}`, each)
  }
}

export const ENTITY_CHECKS: Readonly<Record<keyof EntitySettings, Check>> = {
  ...MOTION_CHECKS,
  constrain: checkFunction,
  fieldThresholds: checkEach(nonNegative('its units')),
  channelThresholds: checkEach(positive('its units')),
}

/** The entity settings among other options, checked and copied. Undefined if there are none. */
export function pickSettings(options: EntitySettings): EntitySettings | undefined {
  let picked: EntitySettings | undefined
  for (const name of Object.keys(ENTITY_CHECKS) as (keyof EntitySettings)[]) {
    if (!Object.hasOwn(options, name)) continue
    const value = options[name]
    if (value !== undefined) ENTITY_CHECKS[name](name, value)
    picked = { ...picked, [name]: typeof value === 'object' ? { ...value } : value }
  }
  return picked
}

/** The levels of settings: an entity's own override its kind's, those the room's, and those its preset's. */
export class SettingsBook {
  /** How much the byte budget loosens the thresholds of motion and channels. */
  looseness = 1
  private room: EntitySettings = {}
  private readonly byKind = new Map<string, EntitySettings>()
  private readonly schemas = new Map<string, FieldsSchema>()
  private readonly channels = new Map<string, Channels>()
  private readonly guards = new Map<string, Pick<KindOptions, 'transferable'> & MotionLimits>()

  constructor(
    readonly metre: number,
    kinds: Kinds,
  ) {
    for (const [kind, options] of Object.entries(kinds)) {
      this.configureKind(kind, options)
      if (options.fields) this.schemas.set(kind, options.fields)
      const { transferable, maxSpeed, checkMotion } = options
      this.guards.set(kind, { transferable, maxSpeed, checkMotion })
      if (options.channels) this.channels.set(kind, { ...options.channels })
    }
  }

  /** Takes the entity settings among a room's, and returns them with their defaults. */
  configureRoom(settings: EntitySettings): Required<MotionSettings> {
    this.room = { ...this.room, ...pickSettings(settings) }
    return this.withDefaults([this.room], this.room.preset)
  }

  configureKind(kind: string, settings: EntitySettings): void {
    this.byKind.set(kind, { ...this.byKind.get(kind), ...pickSettings(settings) })
  }

  /** Those that anything was set for. */
  get kinds(): string[] {
    return [...this.byKind.keys()]
  }

  /** What was set for a kind, or for the room, without the defaults. */
  given(kind: string | undefined): Readonly<EntitySettings> {
    return (kind === undefined ? this.room : this.byKind.get(kind)) ?? {}
  }

  schemaOf(kind: string): FieldsSchema | undefined {
    return this.schemas.get(kind)
  }

  channelsOf(kind: string): Channels | undefined {
    return this.channels.get(kind)
  }

  motionLimitsOf(kind: string): MotionLimits | undefined {
    const limits = this.guards.get(kind)
    return limits?.maxSpeed || limits?.checkMotion ? limits : undefined
  }

  /** For an entity that does not say. What stands for a person is that person's alone. */
  isTransferable(kind: string, own: EntitySettings | undefined): boolean {
    const preset = own?.preset ?? this.byKind.get(kind)?.preset ?? this.room.preset
    return this.guards.get(kind)?.transferable ?? (preset !== 'character' && preset !== 'pointer')
  }

  channelThreshold(kind: string, own: EntitySettings | undefined, name: string): number {
    const threshold = own?.channelThresholds?.[name] ?? this.byKind.get(kind)?.channelThresholds?.[name]
    return (typeof threshold === 'number' ? threshold : CHANNEL_THRESHOLD) * this.looseness
  }

  fieldThreshold(kind: string, own: EntitySettings | undefined, field: string): number {
    const threshold = own?.fieldThresholds?.[field] ?? this.byKind.get(kind)?.fieldThresholds?.[field]
    return typeof threshold === 'number' ? threshold : 0
  }

  /** The owner's preset overrides this room's, which is only what an entity has if nobody says otherwise. */
  resolve(kind: string, own: EntitySettings | undefined, ownersPreset: Preset | undefined): SettingsInForce {
    const ofKind = this.byKind.get(kind)
    const levels = [own, ofKind, this.room]
    const namedPreset = own?.preset ?? ofKind?.preset ?? ownersPreset ?? this.room.preset
    const settings = this.withDefaults(levels, namedPreset)
    const { metre, looseness } = this
    return Object.assign(settings, {
      threshold: Math.max(FINEST_THRESHOLD * metre, settings.threshold) * looseness,
      angleThreshold: Math.max(FINEST_THRESHOLD, settings.angleThreshold) * looseness,
      metre,
      lever: firstGiven(levels, 'angleThreshold') === undefined ? settings.radius : 0,
      adaptsWait: firstGiven(levels, 'waitMs') === undefined,
      adaptsBlend: firstGiven(levels, 'blendMs') === undefined,
      adaptsDelay: firstGiven(levels, 'drawDelayMs') === undefined && PRESETS[settings.preset].sendsPath,
      namedPreset,
      constrain: firstGiven(levels, 'constrain'),
    })
  }

  private withDefaults(levels: Levels, preset: Preset = DEFAULTS.preset): Required<MotionSettings> {
    const { defaults } = PRESETS[preset]
    const inForce = <Name extends keyof MotionSettings>(name: Name): Required<MotionSettings>[Name] =>
      (firstGiven(levels, name) ?? defaults[name] ?? DEFAULTS[name]) as Required<MotionSettings>[Name]
    const threshold = firstGiven(levels, 'threshold') ?? inForce('threshold') * this.metre
    const radius = inForce('radius')
    const usualAngle = radius > 0 ? Math.min(threshold / radius, WIDEST_ANGLE) : DEFAULTS.angleThreshold
    return {
      preset,
      threshold,
      angleThreshold: firstGiven(levels, 'angleThreshold') ?? usualAngle,
      radius,
      heartbeatMs: inForce('heartbeatMs'),
      waitMs: inForce('waitMs'),
      predictor: inForce('predictor'),
      smoother: inForce('smoother'),
      blendMs: inForce('blendMs'),
      drawDelayMs: inForce('drawDelayMs'),
      phaseLagMs: inForce('phaseLagMs'),
      inertiaMs: inForce('inertiaMs'),
    }
  }
}

type Levels = readonly (EntitySettings | undefined)[]

function firstGiven<Name extends keyof EntitySettings>(levels: Levels, name: Name): EntitySettings[Name] {
  return levels.find((level) => level?.[name] !== undefined)?.[name]
}

/** An error of position and one of angle together, in thresholds. */
export function errorShare(settings: Readonly<SettingsInForce>, errorM: number, errorRad: number): number {
  return Math.max(
    (errorM + settings.lever * errorRad) / settings.threshold,
    errorRad / settings.angleThreshold,
  )
}

/** What users read as `entity.settings`. */
export function publicSettings(settings: SettingsInForce): Required<MotionSettings> {
  const { metre, lever, adaptsWait, adaptsBlend, adaptsDelay, namedPreset, constrain, ...shown } = settings
  return shown
}

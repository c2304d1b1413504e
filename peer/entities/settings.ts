import { PDU_PREDICTORS } from '../../protocol/pdu.js'
import { type Check, checkObject, nonNegative, numberCheck, oneOf, positive } from '../api/check.js'
import type { EntitySettings } from '../api/entity.js'
import type { FieldsSchema, Kinds } from '../api/kinds.js'
import type { MotionSettings } from '../api/motion.js'

export const DEFAULT_MOTION_SETTINGS: Readonly<MotionSettings> = {
  threshold: 0.1,
  angleThreshold: Math.PI / 60,
  heartbeatMs: 8000,
  predictor: 'auto',
  smoother: 'cubic',
  blendMs: 100,
  drawDelayMs: 0,
  phaseLagMs: 0,
  inertiaMs: 0,
}

/** In metres or radians. Below this a PDU's own rounding would count as an error to correct. */
const FINEST_THRESHOLD = 5e-5

const shortTime = numberCheck(
  'a number of milliseconds from 0 to 5000',
  (value) => value >= 0 && value <= 5000,
)

export const MOTION_CHECKS: Readonly<Record<keyof MotionSettings, Check>> = {
  threshold: positive('metres'),
  angleThreshold: numberCheck('a positive number of radians', (value) => value > 0),
  heartbeatMs: numberCheck('a number of milliseconds, 1 or more', (value) => value >= 1),
  predictor: oneOf(['auto', ...PDU_PREDICTORS]),
  smoother: oneOf(['snap', 'linear', 'quadratic', 'cubic', 'shadow']),
  blendMs: shortTime,
  drawDelayMs: shortTime,
  phaseLagMs: shortTime,
  inertiaMs: shortTime,
}

export const ENTITY_CHECKS: Readonly<Record<keyof EntitySettings, Check>> = {
  ...MOTION_CHECKS,
  fieldThresholds: (name, value) => {
    checkObject(name, value)
    for (const [field, threshold] of Object.entries(value))
      nonNegative('its units')(`${name}.${field}`, threshold)
  },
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

/** The three levels of settings: an entity's own override its kind's, which override the room's. */
export class SettingsBook {
  /** How much the byte budget loosens both thresholds. */
  looseness = 1
  private readonly byKind = new Map<string, EntitySettings>()
  private readonly schemas = new Map<string, FieldsSchema>()

  constructor(
    private readonly room: Readonly<MotionSettings>,
    kinds: Kinds,
  ) {
    for (const [kind, options] of Object.entries(kinds)) {
      this.configureKind(kind, options)
      if (options.fields) this.schemas.set(kind, options.fields)
    }
  }

  configureKind(kind: string, settings: EntitySettings): void {
    this.byKind.set(kind, { ...this.byKind.get(kind), ...pickSettings(settings) })
  }

  schemaOf(kind: string): FieldsSchema | undefined {
    return this.schemas.get(kind)
  }

  fieldThreshold(kind: string, own: EntitySettings | undefined, field: string): number {
    const threshold = own?.fieldThresholds?.[field] ?? this.byKind.get(kind)?.fieldThresholds?.[field]
    return typeof threshold === 'number' ? threshold : 0
  }

  resolve(kind: string, own: EntitySettings | undefined): MotionSettings {
    const ofKind = this.byKind.get(kind)
    const inForce = <Name extends keyof MotionSettings>(name: Name): MotionSettings[Name] =>
      (own?.[name] ?? ofKind?.[name] ?? this.room[name]) as MotionSettings[Name]
    return {
      threshold: Math.max(FINEST_THRESHOLD, inForce('threshold')) * this.looseness,
      angleThreshold: Math.max(FINEST_THRESHOLD, inForce('angleThreshold')) * this.looseness,
      heartbeatMs: inForce('heartbeatMs'),
      predictor: inForce('predictor'),
      smoother: inForce('smoother'),
      blendMs: inForce('blendMs'),
      drawDelayMs: inForce('drawDelayMs'),
      phaseLagMs: inForce('phaseLagMs'),
      inertiaMs: inForce('inertiaMs'),
    }
  }
}

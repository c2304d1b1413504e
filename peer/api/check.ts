import { ReckonError } from './error.js'

/** The error for a bad argument: what it is, what it must be, and what it was. */
export function invalid(name: string, expected: string, value: unknown): ReckonError {
  return new ReckonError('invalid-argument', `${name} must be ${expected}, got ${describe(value)}`)
}

function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value)
  if (typeof value === 'function') return 'a function'
  if (Array.isArray(value)) return 'an array'
  return typeof value === 'object' && value !== null ? 'an object' : String(value)
}

/** Throws unless the value fits. */
export type Check = (name: string, value: unknown) => void

export function numberCheck(expected: string, fits: (value: number) => boolean): Check {
  return (name, value) => {
    if (typeof value !== 'number' || !fits(value)) throw invalid(name, expected, value)
  }
}

export function positive(unit: string): Check {
  return numberCheck(`a positive number of ${unit}`, (value) => value > 0 && value < Infinity)
}

export function nonNegative(unit: string): Check {
  return numberCheck(`a number of ${unit}, 0 or more`, (value) => value >= 0 && value < Infinity)
}

export function text(minLength: number, maxLength: number): Check {
  return (name, value) => {
    if (typeof value === 'string' && value.length >= minLength && value.length <= maxLength) return
    throw invalid(name, `a string of ${minLength} to ${maxLength} characters`, value)
  }
}

export function oneOf(choices: readonly unknown[]): Check {
  return (name, value) => {
    if (!choices.includes(value)) throw invalid(name, `one of ${choices.join(', ')}`, value)
  }
}

export function checkBoolean(name: string, value: unknown): void {
  if (typeof value !== 'boolean') throw invalid(name, 'true or false', value)
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw invalid(name, 'a function', value)
}

export function checkEntity(name: string, entity: unknown): void {
  if (typeof (entity as { id?: unknown } | undefined)?.id !== 'string')
    throw invalid(name, 'an entity', entity)
}

export function checkObject(name: string, value: unknown): asserts value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw invalid(name, 'an object', value)
}

/** Checks each property that is given. An unknown one is refused, since it is most likely a typing slip. */
export function checkProperties(name: string, value: unknown, checks: Readonly<Record<string, Check>>): void {
  checkObject(name, value)
  for (const [key, property] of Object.entries(value)) {
    if (property === undefined) continue
    const check = Object.hasOwn(checks, key) ? checks[key] : undefined
    if (!check) {
      const known = Object.keys(checks).join(', ')
      throw new ReckonError('invalid-argument', `${key} is unknown in ${name}; choose from ${known}`)
    }
    check(key, property)
  }
}

import { ReckonError } from '../peer/api/error.js'

export function requireInteger(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return
  throw new ReckonError(
    'invalid-argument',
    `${name} must be a whole number from ${least} to ${most}, got ${value}`,
  )
}

export function requireWithin(name: string, value: number, least: number, most: number): void {
  if (typeof value === 'number' && value >= least && value <= most) return
  throw new ReckonError('invalid-argument', `${name} must be a number from ${least} to ${most}, got ${value}`)
}

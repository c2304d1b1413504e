import { invalid } from '../peer/api/check.js'

export function requireInteger(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return
  throw invalid(name, `a whole number from ${least} to ${most}`, value)
}

export function requireWithin(name: string, value: number, least: number, most: number): void {
  if (typeof value === 'number' && value >= least && value <= most) return
  throw invalid(name, `a number from ${least} to ${most}`, value)
}

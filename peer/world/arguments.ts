// Checks and copies of what callers pass to the shared world.

import { MAX_DATA_BYTES, MAX_KEY_LENGTH } from '../../protocol/acts.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { type Json, jsonProblem } from '../../protocol/json.js'
import { type Check, checkProperties, invalid, nonNegative, text } from '../api/check.js'
import { checkVector } from '../api/check-sample.js'
import { ReckonError } from '../api/error.js'
import { createVector } from '../motion/vector.js'

export const checkKey: Check = text(0, MAX_KEY_LENGTH)
export const checkMs: Check = nonNegative('milliseconds')
/** For an option that is checked as it is copied. */
export const checkLater: Check = () => {}

function checkSignal(name: string, signal: unknown): void {
  if (!(signal as AbortSignal | undefined)?.addEventListener) throw invalid(name, 'an AbortSignal', signal)
}

/** Every request takes a `signal` besides its own options. */
export function checkOptions(options: unknown, checks: Readonly<Record<string, Check>> = {}): void {
  checkProperties('the options', options, { ...checks, signal: checkSignal })
}

export function copyVector(name: string, value: Vec3): Vec3 {
  checkVector(name, value)
  return createVector(value)
}

export function toJsonText(name: string, value: unknown, maxBytes: number): string {
  const problem = jsonProblem(value, name)
  if (problem) throw new ReckonError('invalid-argument', `${problem}; only JSON can be shared`)
  const json = JSON.stringify(value)
  // No character takes more than three bytes, so most texts need no encoding.
  const bytes = json.length * 3 > maxBytes ? new TextEncoder().encode(json).length : 0
  if (bytes <= maxBytes) return json
  throw new ReckonError(
    'limit-exceeded',
    `${name} is ${bytes} bytes of JSON, and the limit is ${maxBytes}; split it, or use room.send`,
  )
}

export function copyData(data: Json = null): Json {
  return JSON.parse(toJsonText('data', data, MAX_DATA_BYTES))
}

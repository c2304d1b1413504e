// Checks and copies of what callers pass to the shared world.
import type { Vec3 } from '../../protocol/geometry.js'
import { type Json, jsonProblem } from '../../protocol/json.js'
import { MAX_DATA_BYTES, MAX_KEY_LENGTH } from '../../protocol/ledger-operations.js'
import { ReckonError } from '../api/error.js'
import type { AnyEntity } from '../api/world.js'

export function refuse(name: string, expected: string, value: unknown): never {
  const shown = typeof value === 'string' ? `"${value.slice(0, 40)}"` : String(value)
  throw new ReckonError('invalid-argument', `${name} must be ${expected}, got ${shown}`)
}

export function checkKey(name: string, value: unknown): string {
  if (typeof value === 'string' && value.length <= MAX_KEY_LENGTH) return value
  return refuse(name, `a string of up to ${MAX_KEY_LENGTH} characters`, value)
}

export function checkAmount(name: string, value: unknown): number {
  if (typeof value === 'number' && value >= 0 && value < Infinity) return value
  return refuse(name, 'a finite number, 0 or more', value)
}

export function checkVector(name: string, value: Vec3): Vec3 {
  for (const axis of ['x', 'y', 'z'] as const) {
    if (!Number.isFinite(value?.[axis])) refuse(`${name}.${axis}`, 'a finite number', value?.[axis])
  }
  return { x: value.x, y: value.y, z: value.z }
}

export function checkEntity(name: string, entity: AnyEntity): AnyEntity {
  return typeof entity?.id === 'string' ? entity : refuse(name, 'an entity', entity)
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') refuse(name, 'a function', value)
}

export function toJsonText(name: string, value: unknown, maxBytes: number): string {
  const problem = jsonProblem(value, name)
  if (problem) throw new ReckonError('invalid-argument', `${name} must be JSON, but ${problem}`)
  const text = JSON.stringify(value)
  // No character takes more than three bytes, so most texts need no encoding.
  const bytes = text.length * 3 > maxBytes ? new TextEncoder().encode(text).length : 0
  if (bytes <= maxBytes) return text
  throw new ReckonError(
    'limit-exceeded',
    `${name} is ${bytes} bytes of JSON, and the limit is ${maxBytes}; split it, or use room.send`,
  )
}

export function checkData(data: Json = null): Json {
  return JSON.parse(toJsonText('data', data, MAX_DATA_BYTES))
}

export function optional<In, Out>(
  check: (name: string, value: In) => Out,
  name: string,
  value: In | undefined,
): Out | undefined {
  return value === undefined ? undefined : check(name, value)
}

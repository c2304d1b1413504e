/**
 * A shared state is frozen JSON that shares with the state before it whatever a transaction left alone. Each part
 * remembers its size and checksum, so checking a new state costs what was changed, and not what it holds.
 */
import { type Json, jsonProblem, MAX_JSON_DEPTH } from '../../protocol/json.js'
import { type Draft, drafts } from './draft.js'

export interface Summary {
  /** Of its JSON text, in UTF-8. */
  bytes: number
  /** It reveals accidents, not cheats. The order of keys is not in it. */
  checksum: number
  depth: number
}

type Parts = Record<string | number, Json>

const summaries = new WeakMap<object, Summary>()

/** 32-bit FNV-1a over UTF-16 code units. */
export function checksumOf(text: string): number {
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  return hash >>> 0
}

/** Of a value that `seal` returned, or any part of it. */
export function summaryOf(value: Json): Summary {
  if (typeof value === 'object' && value !== null) return summaries.get(value) as Summary
  const text = JSON.stringify(value)
  const bytes = /[\u0080-\uffff]/.test(text) ? new TextEncoder().encode(text).length : text.length
  return { bytes, checksum: checksumOf(text), depth: 0 }
}

/** The value as it would be after a trip through JSON, frozen. `old` is what it replaces. Throws if it is no JSON. */
export function seal(value: unknown, old: Json | undefined, path: string, depth = 0, draft?: Draft): Json {
  const isObject = typeof value === 'object' && value !== null
  const drafted = isObject ? drafts.get(value) : undefined
  if (drafted)
    return seal(drafted.isChanged ? drafted.copy : drafted.base, drafted.base, path, depth, drafted)
  const known = isObject ? summaries.get(value) : undefined
  if (known && depth + known.depth <= MAX_JSON_DEPTH) return value as Json
  const isArray = Array.isArray(value)
  // An empty stand-in has the problems that the value has apart from its parts.
  const shell = isObject ? (isArray ? [] : Object.create(Object.getPrototypeOf(value))) : value
  const problem = jsonProblem(shell, path, known ? MAX_JSON_DEPTH : depth)
  if (problem) throw new TypeError(`${problem}; only JSON can be shared`)
  if (!isObject) return value === 0 ? 0 : (value as Json)

  const isLike = typeof old === 'object' && old !== null && Array.isArray(old) === isArray
  const before = (isLike ? old : undefined) as Parts | undefined
  const parts = (draft && !known ? value : isArray ? [...value] : { ...value }) as Parts
  const summary = before ? { ...summaryOf(before) } : { bytes: 1, checksum: isArray ? 1 : 2, depth: 1 }
  // Each part is counted with a comma. The last has the closing bracket in its place, as a whole with no parts must too.
  if (before && summary.bytes === 2) summary.bytes = 1
  let mayBeShallower = false
  const count = (key: string | number, part: Json, sign: 1 | -1): void => {
    const { bytes, checksum, depth: below } = summaryOf(part)
    const name = summaryOf(key)
    summary.bytes += sign * (bytes + 1 + (isArray ? 0 : name.bytes + 1))
    const mixed = Math.imul(name.checksum ^ Math.imul(checksum ^ (checksum >>> 15), 0x85ebca6b), 0xc2b2ae35)
    summary.checksum = (summary.checksum + sign * (mixed ^ (mixed >>> 13))) >>> 0
    if (sign < 0) mayBeShallower ||= below > 0 && below + 1 === summary.depth
    else if (below + 1 >= summary.depth) [summary.depth, mayBeShallower] = [below + 1, false]
  }
  const visit = (key: string | number): void => {
    const was = before && Object.hasOwn(before, key) ? before[key] : undefined
    if (parts[key] === undefined && !isArray) delete parts[key]
    else if (parts[key] !== was || was === undefined) {
      const part = seal(parts[key], was, `${path}.${key}`, depth + 1)
      parts[key] = part
      if (part === was) return
      if (was !== undefined) count(key, was, -1)
      count(key, part, 1)
    }
  }
  if (isArray) {
    for (let index = 0; index < value.length; index++)
      if (value[index] !== before?.[index] || !value[index]) visit(index)
    for (let index = value.length; index < Number(before?.length); index++)
      count(index, before?.[index] ?? null, -1)
  } else {
    const touched = draft && [...draft.touched].filter((key) => typeof key === 'string')
    for (const key of touched ?? Object.keys(parts)) if (Object.hasOwn(parts, key)) visit(key)
    for (const key of touched ?? Object.keys(before ?? {}))
      if (before && Object.hasOwn(before, key) && !Object.hasOwn(parts, key))
        count(key, before[key] as Json, -1)
  }
  if (mayBeShallower)
    summary.depth =
      1 + Object.values(parts).reduce<number>((most, part) => Math.max(most, summaryOf(part).depth), 0)
  summary.bytes = Math.max(summary.bytes, 2)
  summaries.set(parts, summary)
  return Object.freeze(parts)
}

/** Of two sealed values, whatever the order of their keys. */
export function isEqual(a: Json, b: Json): boolean {
  if (a === b || typeof a !== 'object' || typeof b !== 'object') return a === b
  const [one, other] = [summaryOf(a), summaryOf(b)]
  return one.checksum === other.checksum && one.bytes === other.bytes
}

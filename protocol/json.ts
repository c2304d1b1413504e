/** Any value that survives `JSON.stringify` unchanged. */
export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json }

export const MAX_JSON_DEPTH = 32

/** Says why `value` would not arrive as it was sent, or returns undefined if it would. */
export function jsonProblem(value: unknown, path: string, depth = 0): string | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : `${path} is ${value}`
  if (value === undefined) return `${path} is undefined`
  if (typeof value !== 'object') return `${path} is a ${typeof value}`
  if (depth >= MAX_JSON_DEPTH) return `${path} is circular or nested over ${MAX_JSON_DEPTH} levels deep`

  const isArray = Array.isArray(value)
  const prototype = Object.getPrototypeOf(value)
  if (!isArray && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
    return `${path} is a ${prototype.constructor?.name ?? 'class instance'}, not a plain object`
  }
  for (const [key, item] of isArray ? value.entries() : Object.entries(value)) {
    // An optional property that is left undefined reads the same once it is dropped.
    if (item === undefined && !isArray) continue
    const problem = jsonProblem(item, `${path}.${key}`, depth + 1)
    if (problem) return problem
  }
  return undefined
}

export function isJson(value: unknown): value is Json {
  return jsonProblem(value, 'value') === undefined
}

export function copyJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value))
}

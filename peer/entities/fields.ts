import { copyJson, jsonProblem } from '../../protocol/json.js'
import { MAX_FIELDS_LENGTH } from '../../protocol/limits.js'
import { MalformedError } from '../../protocol/malformed.js'
import { checkObject } from '../api/check.js'
import type { Fields } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { FieldsSchema } from '../api/kinds.js'

export const NO_FIELDS: Fields = /* @__PURE__ */ Object.freeze({})

/** Fields from this node's user, merged over the current ones. The result is a frozen copy. */
export function mergeOwnFields(current: Fields, changes: unknown, schema: FieldsSchema | undefined): Fields {
  checkObject('fields', changes)
  const problem = jsonProblem(changes, 'fields')
  if (problem) throw new ReckonError('invalid-argument', `fields must be JSON, but ${problem}`)
  return fit({ ...current, ...(copyJson(changes) as Fields) }, schema)
}

/** The same for fields from a peer. */
export function mergePeerFields(current: Fields, changes: Fields, schema: FieldsSchema | undefined): Fields {
  try {
    return fit({ ...current, ...changes }, schema)
  } catch (cause) {
    throw new MalformedError('fields are too long or do not fit their kind', { cause })
  }
}

/** The fields that differ from those last sent, numbers by more than their threshold. */
export function changedFields(
  fields: Fields,
  sent: Fields,
  thresholdOf: (name: string) => number,
): Fields | undefined {
  const changes = Object.entries(fields).filter(([name, value]) => {
    const before = sent[name]
    if (typeof value === 'number' && typeof before === 'number')
      return Math.abs(value - before) > thresholdOf(name)
    return JSON.stringify(value) !== JSON.stringify(before)
  })
  return changes.length > 0 ? Object.fromEntries(changes) : undefined
}

function fit(fields: Fields, schema: FieldsSchema | undefined): Fields {
  const parsed = schema?.safeParse(fields)
  if (parsed && !parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'fields'}: ${message}`)
    throw new ReckonError('invalid-argument', `fields do not fit their kind's schema (${issues.join('; ')})`)
  }
  const json = JSON.stringify(parsed ? parsed.data : fields)
  if (json.length > MAX_FIELDS_LENGTH) {
    const message = `an entity's fields can have ${MAX_FIELDS_LENGTH} characters as JSON, got ${json.length}`
    throw new ReckonError('limit-exceeded', message)
  }
  // Frozen, since a change made in place would never be sent.
  return JSON.parse(json, (_name, value) => Object.freeze(value))
}

import { copyJson, type Json, jsonProblem } from '../../protocol/json.js'
import { MAX_FIELDS_LENGTH } from '../../protocol/limits.js'
import { MalformedError } from '../../protocol/malformed.js'
import { checkObject } from '../api/check.js'
import type { Fields } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { FieldsSchema } from '../api/kinds.js'
import { parseWith } from '../api/schema.js'

/** An entity's fields. Both objects are frozen, since a change made in place would never be sent. */
export interface FieldState {
  /** What users read. */
  readonly values: Fields
  /**
   * What the user passed, if the schema would change `values` when run on them again. A transform must run once,
   * so later changes are merged into these, and these are what a peer's schema checks.
   */
  readonly given?: Fields
}

/** Undefined deletes a field. */
export type FieldChanges = { readonly [name: string]: Json | undefined }

export const NO_FIELDS: FieldState = { values: /* @__PURE__ */ Object.freeze({}) }

/** Fields from this node's user, checked and copied. One that is undefined is left out, and so left as it is. */
export function copyOwnFields(fields: unknown): Fields {
  checkObject('fields', fields)
  const problem = jsonProblem(fields, 'fields')
  if (problem) throw new ReckonError('invalid-argument', `fields must be JSON, but ${problem}`)
  return copyJson(fields) as Fields
}

export function changeFields(
  { values, given }: FieldState,
  changes: FieldChanges,
  schema: FieldsSchema | undefined,
): FieldState {
  const input = freezeCopy({ ...(given ?? values), ...changes })
  if (!schema)
    return given ? { values: freezeCopy({ ...values, ...changes }), given: input } : { values: input }
  const output = freezeCopy(
    parseWith(schema, copyJson(input), "fields do not fit their kind's schema", 'fields'),
  )
  if (isSame(output, input)) return { values: output }
  const again = schema.safeParse(copyJson(output))
  return again.success && isSame(again.data, output) ? { values: output } : { values: output, given: input }
}

/** Fields as a peer sent them, held to this node's own schema. */
export function acceptPeerFields(sent: FieldState, schema: FieldsSchema | undefined): FieldState {
  try {
    return changeFields(sent, {}, schema)
  } catch (cause) {
    throw new MalformedError('fields are too long or do not fit their kind', { cause })
  }
}

/**
 * The same, but a field that does not fit keeps the value that it had, or is left out if it had none. The others
 * stand, and so does the entity.
 */
export function salvagePeerFields(
  sent: FieldState,
  schema: FieldsSchema | undefined,
  before: FieldState,
): { fields: FieldState; refusal?: string } {
  try {
    return { fields: acceptPeerFields(sent, schema) }
  } catch (error) {
    const cause = (error as Error).cause
    const isSchemas = schema && cause instanceof ReckonError && cause.code === 'invalid-argument'
    if (!isSchemas) throw error
    return { fields: withoutMisfits(sent.given ?? sent.values, schema, before), refusal: cause.message }
  }
}

function withoutMisfits(input: Fields, schema: FieldsSchema, before: FieldState): FieldState {
  const earlier = before.given ?? before.values
  try {
    const parsed = schema.safeParse(copyJson(input))
    const names = parsed.success ? [] : parsed.error.issues.map(({ path }) => path[0])
    // A rule about several fields at once does not say which of them is wrong.
    if (names.includes(undefined) && before !== NO_FIELDS) return before
    const reverted = names
      .map(String)
      .map((name) => [name, Object.hasOwn(earlier, name) ? earlier[name] : undefined])
    const rest = { values: freezeCopy({ ...input, ...Object.fromEntries(reverted) }) }
    return schema.safeParse(copyJson(rest.values)).success ? acceptPeerFields(rest, schema) : rest
  } catch {
    // The schema itself threw, or the old values made the fields too long.
    return before
  }
}

/** How the fields differ from those last sent, numbers by more than their threshold. */
export function changedFields(
  fields: Fields,
  sent: Fields,
  thresholdOf: (name: string) => number,
): FieldChanges | undefined {
  const changed = Object.entries(fields).filter(([name, value]) => {
    const before = sent[name]
    if (typeof value === 'number' && typeof before === 'number')
      return Math.abs(value - before) > thresholdOf(name)
    return !isSame(value, before)
  })
  const deleted = Object.keys(sent).filter((name) => !Object.hasOwn(fields, name))
  if (changed.length + deleted.length === 0) return undefined
  return { ...Object.fromEntries(changed), ...deletionsOf(deleted) }
}

export function deletionsOf(names: readonly string[]): FieldChanges {
  return Object.fromEntries(names.map((name) => [name, undefined]))
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b)
}

/** Drops the fields that are undefined. */
function freezeCopy(fields: unknown): Fields {
  const json = JSON.stringify(fields)
  if (json.length > MAX_FIELDS_LENGTH) {
    const message = `an entity's fields can have ${MAX_FIELDS_LENGTH} characters as JSON, got ${json.length}`
    throw new ReckonError('limit-exceeded', message)
  }
  return JSON.parse(json, (_name, value) => Object.freeze(value))
}

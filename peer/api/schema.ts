import { invalid } from './check.js'
import { ReckonError } from './error.js'
import type { FieldsSchema } from './kinds.js'

/** What the schema gives. Otherwise it throws, with `what` and each thing that is wrong. */
export function parseWith(schema: FieldsSchema, value: unknown, what: string, root: string): unknown {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || root}: ${message}`)
  throw new ReckonError('invalid-argument', `${what} (${issues.join('; ')})`)
}

/** What was declared for a type. Once any type is declared, all must be. */
export function declarationOf<Declared>(
  all: Record<string, Declared> | undefined,
  type: string,
): Declared | undefined {
  if (all && !Object.hasOwn(all, type)) throw invalid('type', `one of ${Object.keys(all).join(', ')}`, type)
  return all?.[type]
}

import type { Rules } from './trim.js'

/** Schemas and calls that need what these rules remove. A test looks for them in our code. */
export const NEEDS_ALL_OF_ZOD =
  /\bz\.(coerce|looseObject|strictObject|catchall|codec|encode|decode|templateLiteral|lazy|partialRecord|looseRecord|_default|prefault)\b|[pP]arseAsync|abortEarly|z\.tuple\(\[[^\]]*(optional|\], \w)/

/** For our own schemas, which are checked at once and forwards. A user's schemas bring their own zod. */
export const ZOD: Rules = {
  files: /^zod\/v4\/(core\/(core|schemas|checks|util|parse|errors)|mini\/schemas)\.js$/,
  functions: {
    // No schema has a message of its own, and we word each issue ourselves.
    normalizeParams: '() { return {} }',
    finalizeIssue: '(issue) { return { path: [], ...issue } }',
    newError: '(Definition) { return new Definition() }',
    // No schema contains itself, so nothing has to wait until it is read.
    defineLazyInternal: '({ _zod }, key, compute) { _zod[key] = compute(_zod) }',
    installLazyProp: '(schema, key, compute) { schema[key] = compute(schema) }',
    // No tuple has optional items, and no object has symbols for keys.
    getTupleOptStart: '(items) { return items.length }',
    handleTupleResults: `(results, payload) {
      results.forEach((result, index) => handleTupleResult(result, payload, index))
      return payload
    }`,
    normalizeDef: '({ shape }) { return { shape, allKeys: Object.keys(shape) } }',
    extend: `(schema, more) {
      const { def } = schema._zod
      return schema.clone({ ...def, shape: { ...def.shape, ...more } })
    }`,
  },
  known: [
    [/\w+ instanceof Promise|proms\.length|asyncResult|async/, 'false'],
    [
      /ctx\??\.direction === "backward"|ctx\??\.skipChecks|def\.coerce|def\.unionFallback|payload\.memo/,
      'false',
    ],
    ['def.rest', 'null'],
    [/ctx\??\.direction !== "backward"/, 'true'],
    [
      /memo|abortEarly|catchall|ctx\?\.abortEarly|def\.catchall|globalThis\.__zod_globalConfig\?\.postProcessor/,
      'undefined',
    ],
    [/def\.mode === "loose"|values && !def\.partial|def\.innerType\._zod\.optin === "defaulted"/, 'false'],
    ['def.innerType._zod.optin !== "defaulted"', 'true'],
  ],
  dead: [
    /(util\.)?(attachSchema|captureStackTrace)\(|Object\.defineProperty\((inst, "message"|Definition, "name"|_, "name")/,
    /if \(!_installedToString|const _installedToString/,
    // Faults in a schema itself, which the tests find with the whole of zod.
    /(if \(.*\)\s*\{?\s*)throw new Error\([`"](Invalid discriminated|Uninitialized schema)/,
    /const sh =|if \(sh\)/,
    /def\.options\.forEach\(/,
    /(note|int32|float32):/,
    /const (memo|abortEarly|catchall) =/,
    /inst\._zod\.(pattern|bag|version) =|util\.defineLazyInternal\(inst, "pattern"/,
    /(get|set) ("~standard"|with)\(|(parseAsync|safeParseAsync|brand|register|apply)\([^()]*\) \{/,
  ],
}

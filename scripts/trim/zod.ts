import type { Rules } from './trim.js'

/** Schemas and calls that need what these rules remove. A test looks for them in our code. */
export const NEEDS_ALL_OF_ZOD =
  /\bz\.(coerce|looseObject|strictObject|catchall|codec|pipe|encode|decode|templateLiteral|lazy|partialRecord|looseRecord|_default|prefault)\b|[pP]arseAsync|abortEarly|z\.record\(z\.(enum|literal|number|int)|z\.tuple\(\[[^\]]*(optional|\], \w)/

/** For our own schemas, which are checked at once and forwards. A user's schemas bring their own zod. */
export const ZOD: Rules = {
  files: /^zod\/v4\/(core\/(core|schemas|checks|util|parse|errors)|mini\/schemas)\.js$/,
  functions: {
    // No schema has a message of its own, and we word each issue ourselves.
    normalizeParams: '() { return {} }',
    finalizeIssue: '(issue) { return { path: [], ...issue } }',
    issue: '(issue) { return issue }',
    config: '() {}',
    // Nothing asks what a schema is an instance of, or copies one, or takes a method off it.
    $constructor: `(_name, initializer, methods) {
      function Schema(def) {
        Schema.init(this, def)
        for (const step of this._zod.deferred ?? []) step()
      }
      Schema.init = (inst, def) => {
        const { traits } = (inst._zod ??= { def, constr: Schema, traits: new Set() })
        if (traits.has(initializer)) return
        traits.add(initializer)
        initializer(inst, def)
        Object.assign(inst, methods)
      }
      return Schema
    }`,
    clone: '(inst, def) { return new inst._zod.constr(def) }',
    cached: '(compute) { let value; return { get value() { return (value ??= compute()) } } }',
    failure: `(Err, issues) {
      return { success: false, get error() { return new Err(issues.map(util.finalizeIssue)) } }
    }`,
    // Each option of a discriminated union is an object, and each enum a list of strings.
    discriminatorMap: `({ options, discriminator }) {
      const entriesOf = (option) => [...option.shape[discriminator]._zod.values].map((value) => [value, option])
      return new Map(options.flatMap(entriesOf))
    }`,
    getEnumValues: '(entries) { return Object.values(entries) }',
    // Only a pipe marks a value, rather than an issue, as aborted.
    explicitlyAborted: '({ issues }) { return issues.some((issue) => issue.continue === false) }',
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
    [/"captureStackTrace" in Error \? Error\.[\s\S]*/, 'undefined'],
    [/globalThis\.__zod_globalConfig|_ctx \? \{ \.\.\._ctx, async: false \}.*/, '{}'],
    [/"(\$Zod|ZodMini)(?!Error)\w+"/, '0'],
    ['inst._zod.traits.has("$ZodCheck")', 'def.check'],
    [
      /\$constructor\("\$ZodError", initializer, undefined[\s\S]*/,
      'class extends Error { constructor(issues) { super("the data does not fit its schema"); this.issues = issues } }',
    ],
    [/_params\?\.Err|\{ (callee: this\.parse|parent: true) \}/, 'undefined'],
    [
      /hasRest|!valueType \|\| !valueType\._zod|checkNumericKey|first|received|typeof ch === "function"/,
      'false',
    ],
    [/x\.aborted === true|optin === "defaulted"|zod\.def\.options\.some\(.*"defaulted"\)/, 'false'],
    ['def.keyType._zod.values', 'undefined'],
    ['d.maximum ?? d.length ?? d.size', 'd.maximum'],
    ['inst._zod.def.path ?? []', '[]'],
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
    /const (sh|desc|first|hasRest|checkNumericKey|received|_super) =|if \((sh|inst\._zod\.def\.params)\)|let seen =/,
    // Of an issue we read its code, its path, its input and what was expected.
    /(inst|origin|values|m(ax|in)imum)$|(origin|m(ax|in)imum|inclusive|errors|pattern|format): (?!"(safe|u)int)|values: def|options: Array|discriminator: def|issues: keyResult/,
    /(util\.)?defineLazyInternal\(inst, "(propValues|values)"|if \(unrecognized &&/,
    /for \(const fn of ch\._zod\.onattach|\(_a = inst\._zod\)\.onattach|if \(def\.pattern\)\s+\(_a/,
    /inst\.(type|options) =|def\.inclusive = false|inst(\._zod)? \?\? \(|inst\._zod\.def = def/,
    /let _E =|\(_a = globalThis\)/,
    /def\.options\.forEach\(/,
    /(note|int32|float32):/,
    /const (memo|abortEarly|catchall) =/,
    /inst\._zod\.(pattern|bag|version) =|util\.defineLazyInternal\(inst, "pattern"/,
    /(get|set) ("~standard"|with)\(|(parseAsync|safeParseAsync|brand|register|apply)\([^()]*\) \{/,
  ],
}

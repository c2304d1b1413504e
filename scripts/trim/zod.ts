import type { Rules } from './trim.js'

/** Schemas and calls that need what these rules remove. A test looks for them in our code. */
export const NEEDS_ALL_OF_ZOD =
  /\bz\.(coerce|looseObject|strictObject|catchall|codec|encode|decode|templateLiteral|lazy|partialRecord|looseRecord|_default|prefault)\b|[pP]arseAsync|abortEarly/

/** For our own schemas, which are checked at once and forwards. A user's schemas bring their own zod. */
export const ZOD: Rules = {
  files: /^zod\/v4\/(core\/(core|schemas|checks|util|parse)|mini\/schemas)\.js$/,
  known: [
    [/\w+ instanceof Promise|proms\.length|asyncResult|async/, 'false'],
    [
      /ctx\??\.direction === "backward"|ctx\??\.skipChecks|def\.coerce|def\.unionFallback|payload\.memo/,
      'false',
    ],
    [/ctx\??\.direction !== "backward"/, 'true'],
    [
      /memo|abortEarly|catchall|ctx\?\.abortEarly|def\.catchall|globalThis\.__zod_globalConfig\?\.postProcessor/,
      'undefined',
    ],
    [/def\.mode === "loose"|values && !def\.partial|def\.innerType\._zod\.optin === "defaulted"/, 'false'],
    ['def.innerType._zod.optin !== "defaulted"', 'true'],
  ],
  dead: [
    /const (memo|abortEarly|catchall) =/,
    /inst\._zod\.(pattern|bag|version) =|util\.defineLazyInternal\(inst, "pattern"/,
    /(get|set) ("~standard"|with)\(|(parseAsync|safeParseAsync|brand|register|apply)\([^()]*\) \{/,
  ],
}

// A bundler shortens variables but never properties, since it cannot know who else reads them. For the core that is
// known: it calls no API but the platform's own, so a name that no other part of the package mentions is private to it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseSync, Visitor } from 'vite'
import { isMain, ROOT } from './run.js'
import {
  applyEdits,
  findMembers,
  onProperties,
  renaming,
  shareLetters,
  shortenMembers,
} from './shorten-members.js'

/** The core, and every folder that can hand it an object or be handed one. */
const FOLDERS = ['protocol', 'peer', 'sim', 'dis', 'bots', 'cli']
const NOT_BUILT = /\.test\.ts$|\/testing\/|^sim\/faults\//
/** The rest of peer/ is public, or talks to a browser, three.js, Rapier or React. */
const CORE = /^peer\/(?!api\/|bindings\/|inspector\/|recording\/|runtime\/|voice\/|react\.ts|standalone\.ts)/
/** What an app that imports `joinRoom` gets. */
const IN_A_PAGE = /^(protocol|peer)\/(?!bindings\/|inspector\/|voice\/)/
const PLATFORM_TYPES = 'node_modules/@microsoft/api-extractor/node_modules/typescript/lib'
/** In the order in which a minifier names variables. Without x, y, z and w, by which we know a vector. */
const LETTERS = [...'etnriaoscludfpmhgvbkjqETNRISOACLUDHPFMGVYBXWKZJQ_$']

/** Renames the core's private properties in dist/. Files, classes, functions and comments stay, for stack traces. */
function shortenNames() {
  const read = (path) => readFileSync(join(ROOT, path), 'utf8')
  const sources = FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map(
      (path) => `${folder}/${path.replaceAll('\\', '/')}`,
    ),
  )
    .filter((path) => path.endsWith('.ts') && !NOT_BUILT.test(path))
    .sort()
    .map((path) => ({ path, code: read(path) }))
  const platformNames = readdirSync(join(ROOT, PLATFORM_TYPES))
    .filter((name) => /^lib\.(es|dom).*\.d\.ts$/.test(name))
    .flatMap((name) => read(`${PLATFORM_TYPES}/${name}`).match(/[\w$]+(?=\??[:(<])/g) ?? [])

  const names = shortNamesFor(sources, platformNames)
  for (const { path, code } of sources) {
    const built = `dist/${path.replace(/ts$/, 'js')}`
    if (!IN_A_PAGE.test(path) || !existsSync(join(ROOT, built))) continue
    const short = shortenMembers(read(built), code, LETTERS, CORE.test(path) ? names : new Map())
    writeFileSync(join(ROOT, built), shorten(short, CORE.test(path) ? names : new Map()))
  }
}

/**
 * The short name of each property that is private to the core. A name stays if it is in `kept`, or is used outside the
 * core, or is a string or an export, or is in a file that imports a package: a schema's keys are stored and sent.
 * A name that only classes have gets one letter, which it shares with members of other classes.
 */
export function shortNamesFor(sources, kept) {
  const stays = new Set()
  const uses = new Map()
  const classes = []
  const elsewhere = new Set()
  for (const { path, code } of sources) {
    const { program, module } = parseSync(path, code)
    const importsPackage = module.staticImports.some(
      ({ moduleRequest }) => !moduleRequest.value.startsWith('.'),
    )
    const isPrivate = CORE.test(path) && !importsPackage
    const note = ({ name }) => (isPrivate ? uses.set(name, (uses.get(name) ?? 0) + 1) : stays.add(name))
    if (isPrivate) findMembers(program, classes, elsewhere)
    for (const { entries } of module.staticExports)
      for (const { exportName } of entries) stays.add(exportName.name)
    new Visitor({
      ...onProperties(note),
      TSParameterProperty: ({ parameter }) => note(parameter.left ?? parameter),
      Literal: ({ value }) => stays.add(value),
      TemplateElement: ({ value }) => stays.add(value.cooked),
    }).visit(program)
  }
  const isFree = (name) => !stays.has(name) && !uses.has(name)
  for (const name of kept) stays.add(name)
  const pairs = LETTERS.flatMap((first) => LETTERS.map((second) => first + second)).filter(isFree)
  const commonestFirst = [...uses.keys()]
    .filter((name) => !stays.has(name) && name.length > 2)
    .sort((a, b) => uses.get(b) - uses.get(a))
  const names = shareLetters(
    commonestFirst.filter((name) => !elsewhere.has(name)),
    classes,
    LETTERS,
  )
  for (const name of commonestFirst) if (!names.has(name) && pairs.length > 0) names.set(name, pairs.shift())
  return names
}

/** A module with its properties renamed, and without the bare fields that their constructor sets anyway. */
export function shorten(code, names) {
  const edits = new Map()
  new Visitor({
    ...onProperties((name, node) => {
      if (names.has(name.name)) edits.set(name.start, renaming(name, node, names.get(name.name)))
    }),
    'ClassBody:exit'({ body }) {
      const statements = body.find(({ kind }) => kind === 'constructor')?.value.body.body ?? []
      const assigned = statements.map(
        ({ start, end }) => /^this\.([\w$]+) = /.exec(code.slice(start, end))?.[1],
      )
      for (const { type, key, value, start, end } of body) {
        const isBare = type === 'PropertyDefinition' && key.type === 'Identifier' && !value
        if (isBare && assigned.includes(key.name)) edits.set(start, { start, end, text: '' })
      }
    },
  }).visit(parseSync('module.js', code).program)
  return applyEdits(code, [...edits.values()])
}

if (isMain(import.meta.url)) shortenNames()

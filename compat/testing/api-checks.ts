/**
 * Turns a release's API listing into a program that compiles only while the package keeps its promises.
 *
 * The program declares the old API again, and asks that each of today's functions can stand in for the old one.
 * The compiler then follows the types down: an argument may only widen, and a result may only narrow.
 */

/**
 * Only the library makes these, and programs hand them back to it. They may gain members, so wherever the old API
 * names one it means today's, and the members that it promised are checked apart.
 */
const HANDLES = ['Room', 'Entity']

/** Generic types are compared at these arguments, by the name of the type parameter. */
const TYPE_ARGUMENTS: Record<string, string> = {
  K: 'SampleKinds',
  Kind: "'car'",
  F: '{ fuel: number }',
  State: '{ score: number }',
}

const PRELUDE = `
type SampleKinds = { car: { fields: FieldsSchema<{ fuel: number }> }; ball: {} }
type Fits<Given extends Wanted, Wanted> = [Given, Wanted]
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
type Members<T> = T extends object ? keyof T : never
type Writable<T> = T extends object
  ? { [P in keyof T]-?: Same<Pick<T, P>, Readonly<Pick<T, P>>> extends true ? never : P }[keyof T]
  : never
type OneFitsTheOther<A, B> = [A] extends [B] ? true : [B] extends [A] ? true : false
`

const NAMESPACE = /^declare namespace (\w+) \{\n {2}export \{\n([^}]*)\}\n\}\nexport \{ \w+ \}\n/gm
/** Its arguments are on one line, or hold an object type that takes several. */
const METHOD = /^ {2}(?!constructor)(\w+\??)((?:<[^(\n]*>)?\((?:.*|.*\{\n(?: {4}.*\n)+ {2}\}.*)\)): (.*)/gm
const HANDLE = new RegExp(`^interface (${HANDLES.join('|')})(<.*?>) (?=extends|\\{)`, 'gm')

export function apiChecks(listing: string): string {
  const code = /```typescript\n([\s\S]*)```/.exec(listing)?.[1] ?? ''
  const declarations = code.replace(NAMESPACE, '')
  const entryPoints = [...code.matchAll(NAMESPACE)].flatMap(([, namespace, names]) => [
    `import * as ${namespace} from '${namespace.replace('_', '-').replace('_', '/')}'`,
    ...names.split(',').flatMap((name) => checksOf(declarations, namespace, name.trim())),
  ])
  return [redeclare(declarations), PRELUDE, ...entryPoints].join('\n')
}

function redeclare(declarations: string): string {
  return declarations
    .replace(/^function .*/gm, (line) => `declare ${atSampleKinds(line)}`)
    .replace(/^class /gm, 'declare class ')
    .replace(METHOD, (_, name, signature, result) => asProperty(name, `${signature} => ${result}`))
    .replace(HANDLE, (_, name, list) => {
      const today = `reckon_mesh.${name}<${parametersIn(list)}>`
      return `type ${name}${list} = ${today}\ninterface Promised${name}${list} `
    })
}

/** The compiler cannot compare two conditional types, such as an entity's fields, while the kinds are left open. */
function atSampleKinds(line: string): string {
  return line
    .replace(/<K extends Kinds( = Kinds)?>/, '')
    .replace('<K extends Kinds, ', '<')
    .replace(/\bK\b/g, TYPE_ARGUMENTS.K)
}

/** The compiler lets a method's argument narrow, but not that of a property which holds a function. */
function asProperty(name: string, type: string): string {
  const atOneKind = type.replace(/^<Kind [^(]*>/, '').replace(/\bKind\b/g, `${TYPE_ARGUMENTS.Kind} & keyof K`)
  return `  readonly ${name}: ${atOneKind}`
}

/** `entry` is a line of a namespace: `Room`, or `joinRoom_2 as joinRoom`. */
function checksOf(declarations: string, namespace: string, entry: string): string[] {
  const [local, name = local] = entry.split(' as ')
  const heading = new RegExp(`^(interface|type|function|class) ${local}\\b(<.*?>(?=[ (]))?`, 'm')
  const [, keyword, list] = heading.exec(declarations) ?? []
  if (!keyword) throw new Error(`the listing exports ${entry}, in a form that these checks do not know`)
  const today = `${namespace}.${name}`
  const check = (promise: string, given: string, wanted: string): string =>
    `type ${namespace}_${name}_${promise} = Fits<${given}, ${wanted}>`

  if (keyword === 'function') return [check('standsIn', `typeof ${today}`, `typeof ${local}`)]
  if (keyword === 'class') {
    const constructs = `new (...args: ConstructorParameters<typeof ${local}>) => ${local}`
    return [check('standsIn', `typeof ${today}`, constructs)]
  }

  const samples = list ? [`<${parametersIn(list).map((parameter) => TYPE_ARGUMENTS[parameter])}>`] : []
  const hasDefaults = !list || list.split(',')[0].includes(' = ')
  const isHandle = HANDLES.includes(name)
  return [...samples, ...(hasDefaults ? [''] : [])].flatMap((typeArguments, index) => {
    const [was, is] = [`${isHandle ? 'Promised' : ''}${local}${typeArguments}`, `${today}${typeArguments}`]
    return [
      // The functions settle which way any other type may change. This only ties its name to it.
      isHandle
        ? check(`standsIn${index}`, is, was)
        : check(`isAlike${index}`, `OneFitsTheOther<${was}, ${is}>`, 'true'),
      // An optional member can vanish, and any member turn read-only, without making two types differ.
      check(`keepsMembers${index}`, `Members<${was}>`, `Members<${is}>`),
      check(`staysWritable${index}`, `Writable<${was}>`, `Writable<${is}>`),
    ]
  })
}

function parametersIn(list: string): string[] {
  return [...list.matchAll(/(?:^<|, )(\w+)/g)].map(([, name]) => name)
}

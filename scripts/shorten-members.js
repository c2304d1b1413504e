// Private members of classes get one letter each. Every class uses the same letters, which compresses far better
// than names that differ.
import { parseSync, Visitor } from 'vite'

/** Follows the name of a private method, for inline-methods.ts. */
export const PRIVATE_MARK = ' /* private */'
const NAMING_A_PROPERTY = [
  'MemberExpression',
  'Property',
  'PropertyDefinition',
  'MethodDefinition',
  'TSPropertySignature',
  'TSMethodSignature',
]

/**
 * A compiled module with its classes' private members renamed. Only its TypeScript `source` says which those are.
 * `names` are the short names that the other members are about to get.
 */
export function shortenMembers(code, source, letters, names = new Map()) {
  const privates = new Map(classesOf('module.ts', source).map((each) => [each.id.name, privatesOf(each)]))
  const edits = classesOf('module.js', code).flatMap((each) => {
    const { own, others } = namesIn(each, code)
    const isHidden = (name) => privates.get(each.id.name)?.has(name) && !others.has(name)
    const taken = [...own.keys()].filter((name) => !isHidden(name)).map((name) => names.get(name) ?? name)
    const free = letters.filter((letter) => !taken.includes(letter))
    const hidden = [...own].filter(([name]) => isHidden(name))
    // A class with too few letters left keeps the names that it has been given.
    const renamed =
      hidden.length <= free.length ? hidden : hidden.filter(([name]) => names.get(name)?.length !== 1)
    const kept = hidden.filter((entry) => !renamed.includes(entry)).map(([name]) => names.get(name))
    const left = free.filter((letter) => !kept.includes(letter))
    return renamed
      .slice(0, left.length)
      .flatMap(([, places], index) =>
        places.map(({ name, node }) =>
          renaming(name, node, left[index] + (node.kind === 'method' ? PRIVATE_MARK : '')),
        ),
      )
  })
  return applyEdits(code, edits)
}

/**
 * Adds the names of each class's members to `classes`. Adds to `elsewhere` the names that may be on any other object,
 * or be asked of an object that lacks them: the keys of literals, optional members, and members of related classes.
 */
export function findMembers(program, classes, elsewhere) {
  const onClass = ({ superClass, body }) => {
    const parameters = body.body.find(({ kind }) => kind === 'constructor')?.value.params ?? []
    const keys = [...body.body, ...parameters].map(
      ({ key, parameter }) => key ?? parameter?.left ?? parameter,
    )
    const names = keys.flatMap((key) => key?.name ?? [])
    if (superClass) for (const name of names) elsewhere.add(name)
    else classes.push(names)
  }
  const onSignature = ({ optional, key }) => optional && elsewhere.add(key.name)
  new Visitor({
    ClassDeclaration: onClass,
    ClassExpression: onClass,
    ObjectExpression({ properties }) {
      for (const { key } of properties) elsewhere.add(key?.name)
    },
    TSPropertySignature: onSignature,
    TSMethodSignature: onSignature,
  }).visit(program)
}

/** Gives each name the first letter that no other member of any of its classes has. Some get none. */
export function shareLetters(names, classes, letters) {
  const shared = new Map()
  for (const name of names) {
    const neighbours = classes.filter((members) => members.includes(name)).flat()
    const taken = neighbours.map((neighbour) => shared.get(neighbour) ?? neighbour)
    const letter = neighbours.length > 0 && letters.find((each) => !taken.includes(each))
    if (letter) shared.set(name, letter)
  }
  return shared
}

/** A visitor of every property's name that is not computed. */
export function onProperties(handle) {
  const visit = (node) => {
    const name = node.property ?? node.key
    if (!node.computed && name.type === 'Identifier') handle(name, node)
  }
  return Object.fromEntries(NAMING_A_PROPERTY.map((type) => [type, visit]))
}

export function renaming({ name, start, end }, { shorthand }, short) {
  return { start, end, text: shorthand ? `${short}: ${name}` : short }
}

export function applyEdits(code, edits) {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((edited, { start, end, text }) => edited.slice(0, start) + text + edited.slice(end), code)
}

/** A subclass would share its letters with the class that it extends. */
function classesOf(path, code) {
  return parseSync(path, code)
    .program.body.map((statement) => statement.declaration ?? statement)
    .filter(({ type, superClass }) => type === 'ClassDeclaration' && !superClass)
}

function privatesOf({ body }) {
  const parameters = body.body.find(({ kind }) => kind === 'constructor')?.value.params ?? []
  const members = [...body.body, ...parameters].filter(
    (member) => member.accessibility === 'private' && member.kind !== 'constructor' && !member.static,
  )
  return new Set(members.map(({ key, parameter }) => (key ?? parameter.left ?? parameter).name))
}

/**
 * `own` has, by name, the places that declare a member or reach it through `this`.
 * `others` are the names that are read from
 * anything else, which may be another instance. A class in which `this` can mean something else has no `own`.
 */
function namesIn(declaration, code) {
  const members = declaration.body.body
  const ofThis = new Set(members)
  const inLiterals = new Set()
  const own = new Map()
  const others = new Set()
  let hasOtherThis = false
  const lookForThis = (node) => {
    const isMethod = members.some(({ type, value }) => type === 'MethodDefinition' && value === node)
    hasOtherThis ||= !isMethod && /\bthis\b/.test(code.slice(node.start, node.end))
  }
  new Visitor({
    FunctionExpression: lookForThis,
    FunctionDeclaration: lookForThis,
    ClassExpression: lookForThis,
    ClassDeclaration: lookForThis,
    ObjectExpression({ properties }) {
      for (const property of properties) inLiterals.add(property)
    },
    VariableDeclarator({ id, init }) {
      if (init?.type === 'ThisExpression') for (const property of id.properties ?? []) ofThis.add(property)
    },
    ...onProperties((name, node) => {
      if (ofThis.has(node) || node.object?.type === 'ThisExpression')
        own.set(name.name, [...(own.get(name.name) ?? []), { name, node }])
      else if (!inLiterals.has(node)) others.add(name.name)
    }),
  }).visit({ type: 'Program', body: members })
  return { own: hasOtherThis ? [] : own, others }
}

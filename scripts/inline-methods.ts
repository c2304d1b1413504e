// No minifier moves a method to where it is called, since it cannot know who else calls it. Of a private one we do.
import { type ESTree, parseSync, Visitor } from 'vite'
import { applyEdits, PRIVATE_MARK } from './shorten-members.js'
import { wordsOf } from './to-arrows.js'

type Range = { start: number; end: number }

const isWithin = (inner: Range, outer: Range): boolean => inner.start >= outer.start && inner.end <= outer.end

/** A module in which each private method that has one caller is an arrow at that place, for the minifier to unwrap. */
export function inlineMethods(code: string): string {
  if (!code.includes(PRIVATE_MARK)) return code
  const textOf = ({ start, end }: Range): string => code.slice(start, end)
  const { body } = parseSync('module.js', code).program
  const statements = body.map((each) => ('declaration' in each && each.declaration) || each)
  const outerNames = statements.flatMap((each) => declaredBy(each).flatMap((part) => wordsOf(textOf(part))))
  const moves: { method: ESTree.MethodDefinition; callee: Range }[] = []

  for (const declaration of statements) {
    if (declaration.type !== 'ClassDeclaration') continue
    const { reads, callees, bindings } = survey(declaration)
    // At its new place, a method that uses one of these could get a local variable instead.
    const shadowed = bindings
      .flatMap((binding) => wordsOf(textOf(binding)))
      .filter((name) => outerNames.includes(name) || name in globalThis)
    for (const method of declaration.body.body) {
      if (method.type !== 'MethodDefinition' || method.kind !== 'method' || method.value.generator) continue
      if (!code.startsWith(PRIVATE_MARK, method.key.end)) continue
      const [callee, ...others] = reads
        .filter(({ name }) => name === textOf(method.key))
        .map(({ node }) => node)
      const isMovable = wordsOf(textOf(method)).every(
        (word) => word !== 'arguments' && !shadowed.includes(word),
      )
      if (callee && others.length === 0 && callees.has(callee) && isMovable) moves.push({ method, callee })
    }
  }

  function rewritten(range: Range): string {
    const edits = moves.flatMap(({ method, callee }) => {
      const isInMoved = moves.some((other) => isWithin(other.method, range) && isWithin(callee, other.method))
      return [
        ...(isWithin(method, range) ? [{ start: method.start, end: method.end, text: '' }] : []),
        ...(isWithin(callee, range) && !isInMoved ? [{ ...callee, text: arrowOf(method.value) }] : []),
      ]
    })
    const { start } = range
    return applyEdits(
      textOf(range),
      edits.map((edit) => ({ start: edit.start - start, end: edit.end - start, text: edit.text })),
    )
  }

  function arrowOf({ async, params, body }: ESTree.Function): string {
    return `(${async ? 'async ' : ''}(${params.map(rewritten).join(', ')}) => ${body && rewritten(body)})`
  }

  return rewritten({ start: 0, end: code.length })
}

function declaredBy(statement: ESTree.Node): Range[] {
  if (statement.type === 'ImportDeclaration') return statement.specifiers.map(({ local }) => local)
  if (statement.type === 'VariableDeclaration') return statement.declarations.map(({ id }) => id)
  return 'id' in statement && statement.id ? [statement.id] : []
}

/** Where a class reads its own members, what it calls, and the patterns that name its variables. */
function survey(declaration: ESTree.Class) {
  const reads: { name: string; node: Range }[] = []
  const callees = new Set<Range>()
  const bindings: Range[] = []
  const onFunction = (node: ESTree.Function | ESTree.ArrowFunctionExpression): void =>
    void bindings.push(...node.params, ...declaredBy(node))
  new Visitor({
    MemberExpression(node) {
      if (node.object.type === 'ThisExpression' && node.property.type === 'Identifier')
        reads.push({ name: node.property.name, node })
    },
    CallExpression: ({ callee }) => void callees.add(callee),
    VariableDeclarator({ id, init }) {
      bindings.push(id)
      if (init?.type !== 'ThisExpression' || id.type !== 'ObjectPattern') return
      for (const node of id.properties)
        if ('key' in node && node.key.type === 'Identifier') reads.push({ name: node.key.name, node })
    },
    CatchClause: ({ param }) => void (param && bindings.push(param)),
    FunctionDeclaration: onFunction,
    FunctionExpression: onFunction,
    ArrowFunctionExpression: onFunction,
  }).visit({ type: 'Program', body: [declaration] } as ESTree.Program)
  return { reads, callees, bindings }
}

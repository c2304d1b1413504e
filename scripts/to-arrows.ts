// An arrow is shorter than the function that it stands for, and no minifier makes one of a declaration.
import { type ESTree, parseSync } from 'vite'

/**
 * A module whose functions are arrows, where that changes nothing. A declaration can be called from above it, so each
 * arrow moves up to before the first statement that may reach it while the module loads.
 */
export function toArrows(code: string): string {
  const textOf = ({ start, end }: { start: number; end: number }): string => code.slice(start, end)
  const statements = parseSync('module.js', code).program.body.map((node, index, all) => {
    const names =
      node.type === 'VariableDeclaration'
        ? node.declarations.flatMap(({ id }) => wordsOf(textOf(id)))
        : 'id' in node && node.id
          ? [textOf(node.id)]
          : []
    // With the comments before it, which tell a bundler what it may drop.
    const comments = code.slice(all[index - 1]?.end ?? 0, node.start)
    return { node, names, comments, words: wordsOf(textOf(node)) }
  })
  const declaring = new Map(statements.flatMap((each) => each.names.map((name) => [name, each] as const)))
  const constructors = new Set<string | undefined>(
    code.match(/(?<=\b(new|extends) )[\w$]+|[\w$]+(?=\.prototype)/g),
  )
  const written = new Set<Statement>()
  const reached = new Set<Statement>()
  type Statement = (typeof statements)[number]
  let out = ''

  function write(statement: Statement): void {
    if (written.has(statement)) return
    written.add(statement)
    const { node, names, comments, words } = statement
    const needsFunction =
      constructors.has(names[0]) || ['this', 'arguments', 'yield'].some((word) => words.includes(word))
    if (node.type !== 'FunctionDeclaration' || !node.body || needsFunction) out += comments + textOf(node)
    else {
      const annotation = comments.includes('__NO_SIDE_EFFECTS__') ? '/* @__NO_SIDE_EFFECTS__ */ ' : ''
      const head = `${annotation}${node.async ? 'async ' : ''}(${node.params.map(textOf).join(', ')})`
      out += `\n\nvar ${names[0]} = ${head} => ${textOf(node.body)};`
    }
  }

  function reach(statement: Statement | undefined): void {
    if (!statement || reached.has(statement)) return
    reached.add(statement)
    for (const word of statement.words) reach(declaring.get(word))
    if (statement.node.type === 'FunctionDeclaration') write(statement)
  }

  for (const statement of statements) {
    const { node } = statement
    const values = node.type === 'VariableDeclaration' ? node.declarations.map(({ init }) => init) : [node]
    if (values.some(runsOnLoad)) reach(statement)
    write(statement)
  }
  return out
}

/** The words that may name a variable. */
export function wordsOf(text: string): string[] {
  return text.match(/(?<![\w$]|[^.]\.)[\w$]+/g) ?? []
}

function runsOnLoad(node: ESTree.Node | null): boolean {
  if (node?.type === 'ClassExpression' || node?.type === 'ClassDeclaration')
    return (
      node.body.body.some(
        (member) =>
          member.type === 'StaticBlock' ||
          ('static' in member && member.static) ||
          ('computed' in member && member.computed),
      ) || /Call/.test(node.superClass?.type ?? '')
    )
  return !!node && !/Function|^Import|^Export/.test(node.type)
}

// A bundler keeps every method of a class, and every branch for an option. We know how we call our dependencies, so
// their builds for browsers lose the parts that we never reach. The rules for each are in a file beside this one.
import { type Plugin, parseSync } from 'vite'
import { applyEdits } from '../shorten-members.js'
import { shorten } from '../shorten-names.js'

export interface Rules {
  /** The paths that they are for, from node_modules/ on. */
  files: RegExp
  /** Whole modules, by the end of their path. */
  modules?: Record<string, string>
  /** What a function comes to for us, by its name: its parameters and body. */
  functions?: Record<string, string>
  /** What an expression always is. The minifier then removes the branches that it decides. */
  known?: [expression: string | RegExp, value: string][]
  /** How a statement, a method or a property begins that can go. */
  dead?: RegExp[]
  /** Properties that only the package itself uses, and never in a string. They get short names. */
  internal?: string
}

type Node = { type: string; start: number; end: number; [child: string]: unknown }
type Edit = { start: number; end: number; text: string }

const REMOVABLE = /Statement$|^VariableDeclaration$|^MethodDefinition$|^Property$/
const EXPRESSION = /Expression$|^Identifier$|^Literal$/

/** The build fails if a rule finds nothing, as it may after an upgrade. */
export function trim(...packages: Rules[]): Plugin {
  const unused = new Set<unknown>(
    packages.flatMap(({ modules, functions, known = [], dead = [] }) => [
      ...Object.keys({ ...modules, ...functions }),
      ...known.map(([expression]) => expression),
      ...dead,
    ]),
  )
  return {
    name: 'trim',
    enforce: 'pre',
    transform(code, id) {
      const path = id.split('/node_modules/').at(-1) ?? ''
      const rules = packages.find(({ files }) => files.test(path))
      return rules && applyRules(code, path, rules, (rule) => unused.delete(rule))
    },
    buildEnd(error) {
      if (!error && unused.size > 0) this.error(`nothing matches ${[...unused].join(', ')} in scripts/trim`)
    },
  }
}

export function applyRules(
  code: string,
  path: string,
  rules: Rules,
  onUse = (_rule: unknown): void => {},
): string {
  for (const [ending, module] of Object.entries(rules.modules ?? {})) {
    if (!path.endsWith(ending)) continue
    onUse(ending)
    return shorten(module, shortNames(rules.internal))
  }
  const edits: Edit[] = []

  function editOf({ type, start, end, id }: Node, isRead: boolean): Edit | undefined {
    const name = type === 'FunctionDeclaration' ? (id as { name: string }).name : ''
    if (rules.functions?.[name]) {
      onUse(name)
      return { start, end, text: `function ${name}${rules.functions[name]}` }
    }
    const text = code.slice(start, end)
    const dead = REMOVABLE.test(type) && rules.dead?.find((pattern) => text.search(pattern) === 0)
    if (dead) {
      onUse(dead)
      if (type !== 'Property') return { start, end, text: ';' }
      return { start, end: end + (/^\s*,/.exec(code.slice(end, end + 99))?.[0].length ?? 0), text: '' }
    }
    const isIt = (expression: string | RegExp): boolean =>
      typeof expression === 'string' ? expression === text : expression.exec(text)?.[0] === text
    const known = isRead && EXPRESSION.test(type) && rules.known?.find(([expression]) => isIt(expression))
    if (!known) return undefined
    onUse(known[0])
    // Some sources have no semicolons, so a statement must not come to start with a bracket.
    return { start, end, text: /^[\w.'"]+$|^void 0$/.test(known[1]) ? known[1] : `(${known[1]})` }
  }

  function visit(node: Node, isRead: boolean): void {
    const edit = editOf(node, isRead)
    if (edit) return void edits.push(edit)
    for (const [key, value] of Object.entries(node)) {
      const isName = ['id', 'params'].includes(key) || (['key', 'property'].includes(key) && !node.computed)
      const isWritten = (key === 'left' && node.type === 'AssignmentExpression') || node.shorthand === true
      for (const child of [value].flat() as (Node | null)[])
        if (child?.type) visit(child, !isName && !isWritten)
    }
  }

  visit(parseSync(path, code).program as unknown as Node, false)
  return shorten(applyEdits(code, edits), shortNames(rules.internal))
}

function shortNames(names = ''): Map<string, string> {
  return new Map(names.split(/\s+/).map((name, index) => [name, `_${index.toString(36)}`]))
}

/** Matches the start of a method with one of these names. */
export function methods(names: string): RegExp[] {
  return names.split(/\s+/).map((name) => new RegExp(`(get |set )?${name} ?\\([^()]*\\) \\{`))
}

// Writes the API reference from the built type declarations: an index, and a page for each topic.

/** As much of TypeScript's compiler API as is used here. API Extractor brings the compiler, but not its types. */
export interface Program {
  getSourceFile(path: string): SyntaxNode
  getTypeChecker(): {
    getSymbolAtLocation(node: SyntaxNode): CompilerSymbol | undefined
    getExportsOfModule(module: CompilerSymbol | undefined): CompilerSymbol[]
    getAliasedSymbol(alias: CompilerSymbol): CompilerSymbol
  }
}

interface CompilerSymbol {
  name: string
  flags: number
  declarations?: SyntaxNode[]
}

interface SyntaxNode {
  jsDoc?: SyntaxNode[]
  getText(): string
  getSourceFile(): { fileName: string }
  forEachChild(visit: (child: SyntaxNode) => void): void
}

/** From `ts.SymbolFlags`: an import or re-export, and a function, class, interface or type alias. */
const ALIAS = 1 << 21
const DECLARATION = (1 << 4) | (1 << 5) | (1 << 6) | (1 << 19)

interface Topic {
  title: string
  /** The page of the manual that teaches it. */
  guide: string
  /** Which files under dist/ declare its names. The first topic that matches has them. */
  files: RegExp
}

const TOPICS: Record<string, Topic> = {
  rooms: {
    title: 'Rooms',
    guide: 'entities.md',
    files:
      /^peer\/(runtime\/(browser|headless|join-options)|api\/(room|options|events|peer|error|stats))\.|^protocol\/signaling/,
  },
  entities: { title: 'Entities', guide: 'entities.md', files: /^peer\/api\/(entity|kinds)\./ },
  motion: {
    title: 'Motion',
    guide: 'motion.md',
    files: /^peer\/(api\/motion\.|motion\/euler)|^protocol\/(vec|geom|pdu)/,
  },
  messages: {
    title: 'Messages',
    guide: 'entities.md#messages',
    files: /^peer\/api\/(messages|schema)\.|^protocol\/json/,
  },
  'shared-world': { title: 'The shared world', guide: 'shared-world.md', files: /^peer\/api\/world\./ },
  players: {
    title: 'Players, saved rooms and the lobby',
    guide: 'players.md',
    files: /^protocol\/(players|saved-room|lobby)|^peer\/runtime\/(list-rooms|player-key)/,
  },
  three: { title: 'three.js', guide: 'three.md', files: /^peer\/bindings\/(three|mixer|xr)/ },
  rapier: {
    title: 'Rapier',
    guide: 'physics.md#shared-bodies',
    files: /^peer\/(bindings\/|motion\/force-law)/,
  },
  react: { title: 'React', guide: 'react.md', files: /^peer\/react/ },
  voice: { title: 'Voice', guide: 'voice.md', files: /^peer\/voice\// },
  inspector: { title: 'The inspector', guide: 'inspector.md', files: /^peer\/inspector\// },
  recording: { title: 'Recording', guide: 'recording.md', files: /^peer\/(api\/recording\.|record\.)/ },
  simulator: { title: 'The simulator and tuning', guide: 'testing.md', files: /^sim\// },
  server: { title: 'The signaling server', guide: 'deploy.md#your-own-server', files: /^signaling\// },
  dis: { title: 'DIS', guide: 'dis.md', files: /^dis\// },
}

const NOTICE = '<!-- Generated from the doc comments by `npm run api`. -->'

interface Item {
  name: string
  topic: string
  declarations: SyntaxNode[]
  /** Where to import it from. Undefined for a type that only other declarations name. */
  entry?: string
  mentions: Set<Item>
}

/** The reference's pages, by their paths under docs/. `entries` gives each import path's declaration file. */
export function referencePages(
  program: Program,
  dist: string,
  entries: [string, string][],
): Record<string, string> {
  const items = collectItems(program, dist, entries)
  const topics = Object.entries(TOPICS).map(([key, topic]) => ({
    key,
    topic,
    own: items.filter((item) => item.topic === key).sort(inReadingOrder),
  }))
  const rows = topics.map(({ key, topic, own }) => {
    const names = new Set(own.filter(isValue).map(({ name }) => `\`${name}\``))
    const shown = names.size > 0 ? [...names] : own.slice(0, 3).map(({ name }) => `\`${name}\``)
    return `| [${topic.title}](api/${key}.md) | \`${own[0]?.entry}\` | ${shown.join(', ')} |`
  })
  const index = [
    NOTICE,
    '# API reference',
    'Every name that the package exports, with its doc comment. Most calls are methods of [`Room`](api/rooms.md#room),\n' +
      '[`SharedWorld`](api/shared-world.md#sharedworld), which it extends, and [`Entity`](api/entities.md#entity).\n' +
      'In Node, import from `reckon-mesh/node` in place of `reckon-mesh`.',
    ['| Topic | Import from | Start at |', '|---|---|---|', ...rows].join('\n'),
  ]
  return Object.fromEntries([
    ['api.md', `${index.join('\n\n')}\n`],
    ...topics.map(({ key, topic, own }) => [`api/${key}.md`, topicPage(topic, own)]),
  ])
}

/** Every export, and every declaration of the package that one of them names. */
function collectItems(program: Program, dist: string, entries: [string, string][]): Item[] {
  const checker = program.getTypeChecker()
  const items = new Map<CompilerSymbol, Item>()

  function add(found: CompilerSymbol | undefined): Item | undefined {
    const symbol = found && found.flags & ALIAS ? checker.getAliasedSymbol(found) : found
    const file = symbol?.declarations?.[0]?.getSourceFile().fileName
    if (!symbol?.declarations || !(symbol.flags & DECLARATION) || !file?.startsWith(dist)) return undefined
    const { name, declarations } = symbol
    const item = items.get(symbol) ?? {
      name,
      topic: topicOf(file.slice(dist.length)),
      declarations,
      mentions: new Set(),
    }
    items.set(symbol, item)
    return item
  }

  for (const [entry, file] of entries) {
    for (const symbol of checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(file)),
    )) {
      const item = add(symbol)
      if (!item) throw new Error(`${entry} exports ${symbol.name}, of a kind that the reference cannot show`)
      item.entry ??= entry
    }
  }
  // The map grows while it is walked, so what a mentioned type mentions is found too.
  for (const item of items.values()) {
    const visit = (node: SyntaxNode): void => {
      const mentioned = add(checker.getSymbolAtLocation(node))
      if (mentioned && mentioned !== item) item.mentions.add(mentioned)
      node.forEachChild(visit)
    }
    item.declarations.forEach(visit)
  }
  return [...items.values()]
}

function topicOf(file: string): string {
  const topic = Object.entries(TOPICS).find(([, { files }]) => files.test(file))
  if (!topic) throw new Error(`no topic of the API reference has dist/${file}: add it to TOPICS`)
  return topic[0]
}

function isValue({ declarations }: Item): boolean {
  return declarations.some((node) => /^(export )?declare (function|class)/.test(node.getText()))
}

/** Functions come first, then the types that one may import, with the largest of them at the top. */
function inReadingOrder(a: Item, b: Item): number {
  const rank = (item: Item): number => (item.entry ? (isValue(item) ? 0 : 1) : 2)
  const size = (item: Item): number => (isValue(item) ? 0 : (item.declarations[0]?.getText().length ?? 0))
  return rank(a) - rank(b) || size(b) - size(a)
}

function topicPage({ title, guide }: Topic, items: Item[]): string {
  const names = [...new Set(items.map(({ name }) => name))].sort((a, b) => a.localeCompare(b, 'en'))
  const parts = [
    NOTICE,
    `# API: ${title}`,
    `Import from \`${items[0]?.entry}\`. See also [the guide](../${guide}) and [the other topics](../api.md).`,
    names.map((name) => `[${name}](#${name.toLowerCase()})`).join(' · '),
    ...items.flatMap((item) => section(item, items[0]?.entry)),
  ]
  return `${parts.join('\n\n')}\n`
}

function section(
  { name, topic, declarations, entry, mentions }: Item,
  usualEntry: string | undefined,
): string[] {
  const links = [...mentions].map(
    (other) =>
      `[${other.name}](${other.topic === topic ? '' : `${other.topic}.md`}#${other.name.toLowerCase()})`,
  )
  const source = entry ? `Import it from \`${entry}\`.` : 'This type is not exported by name.'
  return [
    `## ${name}`,
    ...declarations.flatMap((node) => [commentOf(node), `\`\`\`typescript\n${codeOf(node)}\n\`\`\``]),
    [entry === usualEntry ? '' : source, links.length > 0 ? `See ${links.join(', ')}.` : ''].join(' ').trim(),
  ].filter((part) => part !== '')
}

function commentOf(node: SyntaxNode): string {
  const comment = node.jsDoc?.at(-1)?.getText() ?? ''
  return comment.replace(/^\/\*\*|\*\/$|^ *\* ?(?!\/)/gm, '').trim()
}

/** A declaration as the project would write it, with its members' comments. */
function codeOf(node: SyntaxNode): string {
  return node
    .getText()
    .replace(/^(export )?(declare )?/, '')
    .replace(/^ *private .*\n|;$/gm, '')
    .replace(/^(?: {4})+/gm, (indent) => indent.slice(indent.length / 2))
}

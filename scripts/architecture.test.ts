import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { describe, expect, it } from 'vitest'

/** What each folder may import besides itself. The longest matching name counts. */
const MAY_IMPORT: Record<string, string[]> = {
  protocol: [],
  'peer/api': ['protocol'],
  'peer/motion': ['protocol', 'peer/api'],
  'peer/mesh': ['protocol', 'peer/api', 'peer/deadlines'],
  'peer/entities': ['protocol', 'peer/api', 'peer/motion', 'peer/mesh', 'peer/event-queue', 'peer/deadlines'],
  'peer/ledger': ['protocol', 'peer/api', 'peer/mesh'],
  'peer/world': [
    'protocol',
    'peer/api',
    'peer/motion',
    'peer/mesh',
    'peer/entities',
    'peer/ledger',
    'peer/event-queue',
    'peer/deadlines',
  ],
  'peer/recording': ['protocol', 'peer/api', 'peer/motion', 'peer/mesh'],
  'peer/bindings/physics': ['protocol', 'peer/api', 'peer/motion', 'peer/mesh', 'peer/core-of'],
  'peer/bindings': ['protocol', 'peer/api', 'peer/motion'],
  'peer/inspector': ['protocol', 'peer', 'sim'],
  'peer/voice': ['protocol', 'peer'],
  'peer/runtime': ['protocol', 'peer'],
  peer: ['protocol', 'peer'],
  signaling: ['protocol'],
  sim: ['protocol', 'peer', 'signaling/rooms', 'dis/geodesy'],
  dis: ['protocol', 'peer'],
  bots: ['protocol', 'peer'],
  cli: ['protocol', 'peer', 'signaling', 'sim', 'dis', 'bots'],
  demo: [],
  examples: [],
}

/** The same code runs in browsers, in Node and on virtual time. */
const PURE = ['protocol', 'peer', 'signaling/rooms']
const IMPURE = [
  'peer/runtime',
  'peer/index',
  'peer/node',
  'peer/react',
  'peer/inspector',
  'peer/voice',
  'peer/standalone',
]
const IO =
  /\b(Date|setTimeout|setInterval|setImmediate|queueMicrotask|requestAnimationFrame|WebSocket|Worker)\b ?[(.]|\bMath\.random\b|(?<![.\w])(performance|window|document|process|crypto|globalThis)\.\w/

const isIn = (path: string, folder: string) => path === `${folder}.ts` || path.startsWith(`${folder}/`)
const layerOf = (path: string) => Object.keys(MAY_IMPORT).find((folder) => isIn(path, folder))

const sources = Object.keys(MAY_IMPORT)
  .filter((folder) => !folder.includes('/'))
  .flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`.replaceAll('\\', '/')),
  )
  .filter((path) => /(?<!\.test|\.config|\.d)\.tsx?$/.test(path) && !/\/(testing|node_modules)\//.test(path))
  .map((path) => {
    const code = readFileSync(path, 'utf8').replace(/\/\*[\s\S]*?\*\/|^\s*\/\/.*$/gm, '')
    const specifiers = [...code.matchAll(/(?:from |import ?\(?)'([^']+)'/g)].map(([, name]) => name)
    const local = specifiers.filter((name) => name.startsWith('.'))
    return {
      path,
      code: code.replace(/'[^'\n]*'/g, "''"),
      files: local.map((name) => posix.join(posix.dirname(path), name).replace(/\.js(\?.*)?$/, '.ts')),
      packages: specifiers.filter((name) => !local.includes(name)),
    }
  })

/** Each circle of imports, as the files along it. Imports of types count: a reader has to follow those too. */
function findCircles(imports: Map<string, string[]>): string[] {
  const circles: string[] = []
  const finished = new Set<string>()
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(' → '))
    if (trail.includes(file) || finished.has(file)) return
    for (const next of imports.get(file) ?? []) visit(next, [...trail, file])
    finished.add(file)
  }
  for (const file of imports.keys()) visit(file, [])
  return circles
}

describe('the architecture', () => {
  it('has imports that run one way', () => {
    const violations = sources.flatMap(({ path, files }) => {
      const layer = layerOf(path) ?? ''
      const allowed = [layer, ...MAY_IMPORT[layer]]
      return files
        .filter((file) => !allowed.some((folder) => isIn(file, folder)))
        .map((file) => `${path} → ${file}`)
    })
    expect(new Set(sources.map(({ path }) => layerOf(path)))).toEqual(new Set(Object.keys(MAY_IMPORT)))
    expect(violations).toEqual([])
  })

  it('has no circle of imports, except among the public types, which name each other', () => {
    const outsideApi = sources.filter(({ path }) => !isIn(path, 'peer/api'))
    expect(findCircles(new Map(outsideApi.map(({ path, files }) => [path, files])))).toEqual([])
    expect(findCircles(new Map(Object.entries({ a: ['b'], b: ['c'], c: ['b'] })))).toEqual(['b → c → b'])
  })

  it('has a sending side that knows nothing of receiving, and senders that only read PDUs', () => {
    const importsOf = (folder: string) =>
      sources.filter(({ path }) => isIn(path, folder)).flatMap(({ files }) => files)
    expect(importsOf('peer/entities/send').filter((file) => isIn(file, 'peer/entities/receive'))).toEqual([])
    expect(importsOf('peer/entities/receive').filter((file) => isIn(file, 'peer/entities/send'))).toEqual([])
    expect(
      importsOf('peer/entities/send/peer-sender').filter((file) => /send-rule|owned-entity/.test(file)),
    ).toEqual([])
  })

  it('has a core that does no IO', () => {
    const core = sources.filter(
      ({ path }) => PURE.some((folder) => isIn(path, folder)) && !IMPURE.some((folder) => isIn(path, folder)),
    )
    const violations = core.flatMap(({ path, code, files, packages }) =>
      [
        ...(code.match(IO)?.slice(0, 1) ?? []),
        ...files.filter((file) => IMPURE.some((folder) => isIn(file, folder))),
        ...packages.filter((name) => !['zod/mini', 'socket.io-parser'].includes(name)),
      ].map((what) => `${path} uses ${what}`),
    )
    expect(violations).toEqual([])
  })
})

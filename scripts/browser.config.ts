import { readFileSync } from 'node:fs'
import { minify } from 'terser'
import { defineConfig } from 'vite'
import { inlineMethods } from './inline-methods.js'
import { toArrows } from './to-arrows.js'
import { SOCKET_IO } from './trim/socket-io.js'
import { trim } from './trim/trim.js'
import { ZOD } from './trim/zod.js'

const { exports, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const BUNDLED = ['zod', 'socket.io-client', 'socket.io-parser']
const external = Object.keys({ ...dependencies, ...peerDependencies }).filter(
  (name) => !BUNDLED.includes(name),
)
const entries = Object.values<Record<string, string>>(exports).flatMap(({ browser, default: module }) =>
  browser ? [[/(\w+)\.js$/.exec(browser)?.[1], module]] : [],
)

/** Vite's minifier inlines no function, so an app's build cannot do this. Names and lines stay, for stack traces. */
async function inlineFunctions(code: string): Promise<string> {
  const format = {
    beautify: true,
    indent_level: 1,
    preserve_annotations: true,
    comments: /__NO_SIDE_EFFECTS__/,
  }
  const compress = { passes: 2, unsafe_arrows: true, keep_fargs: false, sequences: false, join_vars: false }
  const options = { module: true, ecma: 2020 as const, mangle: false, keep_classnames: true }
  return (await minify(code, { ...options, compress, format })).code ?? code
}

/** Some modules copy imports into constants, for speed in Node. Once joined, the imports themselves can be inlined. */
function importDirectly(code: string): string {
  const [copies, names] = /^const (\{[^}]*\}) = packed;$/m.exec(code) ?? []
  return copies ? code.replace(copies, '').replace('import * as packed from', `import ${names} from`) : code
}

/** A page only counts what a peer sent that it cannot decode, so nobody could read why. Node's build keeps the reasons. */
function dropReasons(code: string): string {
  return code.replace(/(?<=new MalformedError\()('[^'\n]*'|`[^`\n]*`)(?=\))/g, '')
}

/** What a bundler for the web gets, by the `browser` conditions in package.json: the same modules, made smaller. */
export default defineConfig({
  plugins: [
    trim(SOCKET_IO, ZOD),
    { name: 'methods', transform: inlineMethods },
    { name: 'reasons', transform: dropReasons },
    {
      name: 'inline',
      transform: importDirectly,
      renderChunk: async (code) => toArrows(await inlineFunctions(code)),
    },
  ],
  build: {
    lib: { entry: Object.fromEntries(entries), formats: ['es'] },
    outDir: 'dist/browser',
    target: 'es2022',
    minify: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
      checks: { bundlerTimings: false },
      output: { chunkFileNames: 'shared/[name].js' },
    },
  },
})

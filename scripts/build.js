import { chmodSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { installPackages } from './install.js'
import { fail, isMain, ROOT, run } from './run.js'

const SOURCE_FOLDERS = ['protocol', 'signaling', 'peer', 'sim', 'dis', 'bots', 'cli', 'demo', 'scripts']
const SETTINGS = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.build.json']
/** Written last, so its age is the age of a whole build. */
const STANDALONE = 'dist/reckon-mesh.js'

/** Builds dist/: the library and command, the demo, and the library as one file for a plain page. */
export function build() {
  installPackages()
  console.error('Building…')
  rmSync(join(ROOT, 'dist'), { recursive: true, force: true })
  step('the library', 'node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json')
  chmodSync(join(ROOT, 'dist/cli/main.js'), 0o755)
  step('the short names', 'scripts/shorten-names.js')
  bundle('simple-peer', 'scripts/simple-peer.config.ts')
  bundle('the library for browsers', 'scripts/browser.config.ts')
  keepOnlyTypes('dist/peer/inspector', ['index.d.ts', 'options.d.ts'])
  bundle('the inspector', 'scripts/inspector.config.ts')
  bundle('the demo', 'demo/vite.config.ts')
  bundle(STANDALONE, 'scripts/standalone.config.ts')
}

export function buildIfStale() {
  installPackages()
  const builtMs = changedMs(STANDALONE)
  const sources = SOURCE_FOLDERS.flatMap((folder) => [
    folder,
    ...readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path)),
  ])
  if ([...SETTINGS, ...sources].some((path) => changedMs(path) >= builtMs)) build()
}

function keepOnlyTypes(folder, kept) {
  for (const name of readdirSync(join(ROOT, folder)))
    if (!kept.includes(name)) rmSync(join(ROOT, folder, name), { recursive: true })
}

function bundle(name, config) {
  step(name, 'node_modules/vite/bin/vite.js', 'build', '--config', config, '--logLevel', 'warn')
}

function step(name, tool, ...args) {
  const built = run(process.execPath, [tool, ...args], { NODE_ENV: 'production' })
  if (!built) fail(`Could not build ${name}: see the error above.`)
}

function changedMs(path) {
  return statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0
}

if (isMain(import.meta.url)) {
  if (process.argv.includes('--if-stale')) buildIfStale()
  else build()
}

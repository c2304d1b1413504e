import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor'
import { referencePages } from './api-reference.ts'
import { buildIfStale } from './build.js'
import { isMain, ROOT } from './run.js'

export const LISTING = join(ROOT, 'compat/api-listing.md')

const INTRODUCTION = `# Public API

Every name that the package exports, and every type those reach. The namespaces say which entry point exports what:
\`reckon_mesh_sim\` is \`reckon-mesh/sim\`. A release freezes a copy, and later builds are held to it.
The reference for users is docs/api.md. \`npm run api\` writes both, and a test fails when either is out of date.

`

/** The public API of the built package: the bare `listing`, and the reference's `pages` by their paths under docs/. */
export function describeApi() {
  // One entry for all, so that a type which several share is listed once.
  const entry = join(ROOT, 'dist/every-export.d.ts')
  const scratch = mkdtempSync(join(tmpdir(), 'reckon-api-'))
  try {
    writeFileSync(entry, entryPoints().map(asNamespace).join('\n'))
    const messageCallback = (message) => {
      message.handled = message.logLevel !== 'error'
    }
    const config = configure(entry, scratch)
    const compilerState = CompilerState.create(config)
    const { errorCount } = Extractor.invoke(config, { localBuild: true, messageCallback, compilerState })
    if (errorCount > 0) throw new Error('The type declarations have errors: see above.')
    const report = readFileSync(join(scratch, 'report.api.md'), 'utf8')
    const entries = entryPoints().map(([name, target]) => [name, join(ROOT, target.types)])
    return {
      listing: INTRODUCTION + tidy(report.slice(report.indexOf('```ts'))),
      // The compiler names files with forward slashes on every system.
      pages: referencePages(compilerState.program, join(ROOT, 'dist/').replaceAll('\\', '/'), entries),
    }
  } finally {
    rmSync(entry)
    rmSync(scratch, { recursive: true })
  }
}

function entryPoints() {
  const { name, exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  return Object.entries(exports)
    .filter(([, target]) => target.types)
    .map(([path, target]) => [name + path.slice(1), target])
}

function asNamespace([name, target]) {
  const namespace = name.replace(/\W/g, '_')
  return `import * as ${namespace} from '.${target.default}'\nexport { ${namespace} }`
}

/** Keeps the mark on an undocumented declaration, for the test to find, and drops the rest of the noise. */
function tidy(report) {
  return report
    .replace(/^\/\/ @public\n|^ +\/\/ \(undocumented\)\n/gm, '')
    .replace(/^(?: {4})+/gm, (indent) => indent.slice(indent.length / 2))
    .replace('```ts\n\n', '```typescript\n')
}

function configure(entry, folder) {
  const silent = { default: { logLevel: 'none' } }
  const compilerOptions = {
    module: 'NodeNext',
    target: 'ES2022',
    strict: true,
    skipLibCheck: true,
    types: ['node'],
  }
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(ROOT, 'package.json'),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: {
        enabled: true,
        reportFileName: 'report',
        reportFolder: folder,
        reportTempFolder: join(folder, 'temporary'),
        // A type that can be reached is a promise, whether or not it has a public name.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: silent,
        extractorMessageReporting: silent,
        tsdocMessageReporting: silent,
      },
    },
  })
}

if (isMain(import.meta.url)) {
  buildIfStale()
  const { listing, pages } = describeApi()
  writeFileSync(LISTING, listing)
  rmSync(join(ROOT, 'docs/api'), { recursive: true, force: true })
  mkdirSync(join(ROOT, 'docs/api'))
  for (const [path, text] of Object.entries(pages)) writeFileSync(join(ROOT, 'docs', path), text)
}

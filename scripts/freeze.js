// Copies this release's API listing and documented code to compat/, where every later build is held to them.
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { documentedCode } from './documented-code.js'
import { fail, ROOT } from './run.js'

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
const folder = join(ROOT, 'compat', version)
const listing = join(folder, 'api.md')
if (existsSync(listing))
  fail(`Release ${version} is frozen already: raise the version in package.json first.`)

mkdirSync(join(folder, 'code'), { recursive: true })
copyFileSync(join(ROOT, 'compat/api-listing.md'), listing)
for (const [name, code] of Object.entries(documentedCode())) writeFileSync(join(folder, 'code', name), code)

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fail, isMain, ROOT, run } from './run.js'

/** Installs the locked packages if any is missing, so that a fresh clone needs no command but its first. */
export function installPackages() {
  const { dependencies, devDependencies, engines } = JSON.parse(
    readFileSync(join(ROOT, 'package.json'), 'utf8'),
  )
  const oldest = engines.node.replace('>=', '')
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    fail(`reckon-mesh needs Node ${oldest} or later, and this is ${process.versions.node}.`)
  }
  const names = Object.keys({ ...dependencies, ...devDependencies })
  if (names.every((name) => existsSync(join(ROOT, 'node_modules', name, 'package.json')))) return

  console.error('Installing packages…')
  const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
  if (!run('npm', ['ci', ...flags])) fail('Could not install the packages: see the error from npm above.')
}

if (isMain(import.meta.url)) installPackages()

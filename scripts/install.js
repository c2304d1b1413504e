import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fail, isMain, ROOT, run } from './run.js'

/** Installs the locked packages unless they are all there, so that a fresh clone needs no command but its first. */
export function installPackages() {
  if (!canBuildOn(process.versions.node)) {
    fail(
      `Building reckon-mesh needs Node 20.19 or a later 20, or 22.12 and later. This is ${process.versions.node}.`,
    )
  }
  if (isInstalled(ROOT)) return

  console.error('Installing packages…')
  const flags = [
    '--include=dev',
    '--include=optional',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ]
  if (!run('npm', ['ci', ...flags])) fail('Could not install the packages: see the error from npm above.')
}

/** The range of Vite and its bundler. On any other Node, npm leaves out the bundler's binary without a word. */
export function canBuildOn(version) {
  const [major, minor] = version.split('.').map(Number)
  return major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)
}

/**
 * Whether each package is there in its locked version, and each build tool has a binary for this machine. So an install
 * is found stale after a change of the lockfile, and also if it was made with another Node or on another system.
 */
export function isInstalled(root) {
  const { packages } = readJson(join(root, 'package-lock.json'))
  const isThere = (path) => {
    const manifest = join(root, path, 'package.json')
    return existsSync(manifest) && readJson(manifest).version === packages[path].version
  }
  const isForThisMachine = (path) =>
    packages[path]?.os?.includes(process.platform) && packages[path].cpu?.includes(process.arch)

  return Object.entries(packages).every(([path, { optional, optionalDependencies = {} }]) => {
    if (path === '' || optional) return true
    const binaries = Object.keys(optionalDependencies)
      .map((name) => `node_modules/${name}`)
      .filter(isForThisMachine)
    return isThere(path) && (binaries.length === 0 || binaries.some(isThere))
  })
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'))
}

if (isMain(import.meta.url)) installPackages()

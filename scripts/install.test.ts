import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { canBuildOn, isInstalled } from './install.js'

it('builds on the Node versions that the bundler states', () => {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'))
  expect(packages['node_modules/rolldown'].engines.node).toBe('^20.19.0 || >=22.12.0')
  const versions = ['18.20.0', '20.18.3', '20.19.0', '21.7.3', '22.11.0', '22.12.0', '23.0.0', '24.1.0']
  expect(versions.filter(canBuildOn)).toEqual(['20.19.0', '22.12.0', '23.0.0', '24.1.0'])
})

const binary = (os) => ({ version: '1.0.0', optional: true, os: [os], cpu: [process.arch] })
const LOCKED = {
  '': {},
  'node_modules/tool': { version: '1.0.0', optionalDependencies: { here: '1.0.0', elsewhere: '1.0.0' } },
  'node_modules/inner': { version: '1.0.0' },
  'node_modules/here': binary(process.platform),
  'node_modules/elsewhere': binary('plan9'),
}

it.each([
  ['whole', { tool: '1.0.0', inner: '1.0.0', here: '1.0.0' }, true],
  ['without a dependency of a dependency', { tool: '1.0.0', here: '1.0.0' }, false],
  ['from an older lockfile', { tool: '1.0.0', inner: '0.9.0', here: '1.0.0' }, false],
  ['without the binary for this machine', { tool: '1.0.0', inner: '1.0.0', elsewhere: '1.0.0' }, false],
])('judges an install that is %s', (_, installed, expected) => {
  const root = mkdtempSync(join(tmpdir(), 'reckon-install-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  writeFileSync(join(root, 'package-lock.json'), JSON.stringify({ packages: LOCKED }))
  for (const [name, version] of Object.entries(installed)) {
    mkdirSync(join(root, 'node_modules', name), { recursive: true })
    writeFileSync(join(root, 'node_modules', name, 'package.json'), JSON.stringify({ version }))
  }
  expect(isInstalled(root)).toBe(expected)
})

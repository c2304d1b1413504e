import { accessSync, constants } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { isMain, run } from './run.js'

/** The system programs that tests start, with their Debian packages. `RECKON_<NAME>` overrides a path. */
const PROGRAMS = {
  chromium: {
    debian: 'chromium',
    aliases: [
      'chromium-browser',
      'google-chrome',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      'C:/Program Files/Google/Chrome/Application/chrome.exe',
    ],
  },
  firefox: {
    debian: 'firefox-esr',
    aliases: [
      'firefox-esr',
      '/Applications/Firefox.app/Contents/MacOS/firefox',
      'C:/Program Files/Mozilla Firefox/firefox.exe',
    ],
  },
  WebKitWebDriver: { debian: 'webkit2gtk-driver', linuxOnly: true },
  Xvfb: { debian: 'xvfb', linuxOnly: true },
  turnserver: { debian: 'coturn' },
  'redis-server': { debian: 'redis-server' },
  nginx: { debian: 'nginx' },
  caddy: { debian: 'caddy' },
  openssl: { debian: 'openssl' },
  tshark: { debian: 'tshark' },
  nft: { debian: 'nftables', linuxOnly: true },
  ip: { debian: 'iproute2', linuxOnly: true },
  unshare: { debian: 'util-linux', linuxOnly: true },
  nsenter: { debian: 'util-linux', linuxOnly: true },
}

/** The path of a system program. Throws, with the command that installs it, if there is none. */
export function findProgram(name) {
  const path = locate(name)
  if (path) return path
  throw new Error(
    `${name} was not found: run \`${installCommand([name])}\`, or set ${settingFor(name)} to its path`,
  )
}

/** Installs the missing programs where that needs no password, and otherwise names them. */
export function installPrograms() {
  if (missingPrograms().length === 0) return
  const asRoot = process.getuid?.() === 0 ? [] : ['sudo', '--non-interactive']
  if (locate('apt-get') && (asRoot.length === 0 || locate('sudo'))) {
    const [command, ...aptGet] = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq']
    const packages = packagesOf(missingPrograms())
    console.error(`Installing system packages for the tests: ${packages.join(' ')}`)
    run(command, [...aptGet, 'update'])
    run(command, [...aptGet, 'install', '--yes', '--no-install-recommends', ...packages])
  }
  const missing = missingPrograms()
  if (missing.length === 0) return
  console.error(`The tests that need ${missing.join(', ')} will fail. On Debian: ${installCommand(missing)}`)
}

function missingPrograms() {
  const needed = (name) => process.platform === 'linux' || !PROGRAMS[name].linuxOnly
  return Object.keys(PROGRAMS).filter((name) => needed(name) && !locate(name))
}

function locate(name) {
  const setting = process.env[settingFor(name)]
  if (setting) return isExecutable(setting) ? setting : undefined
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin']
  const extension = process.platform === 'win32' ? '.exe' : ''
  return [name, ...(PROGRAMS[name]?.aliases ?? [])]
    .flatMap((file) => (isAbsolute(file) ? file : folders.map((folder) => join(folder, file + extension))))
    .find(isExecutable)
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

function settingFor(name) {
  return `RECKON_${name.toUpperCase().replaceAll('-', '_')}`
}

function packagesOf(names) {
  return [...new Set(names.map((name) => PROGRAMS[name]?.debian ?? name))]
}

function installCommand(names) {
  return `sudo apt-get install ${packagesOf(names).join(' ')}`
}

if (isMain(import.meta.url)) installPrograms()

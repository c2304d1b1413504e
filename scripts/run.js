// These scripts are plain JavaScript with no dependencies, because they run before anything is installed.
import { spawnSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))

/** Runs a command in the project's root and says whether it succeeded. Standard output is left free. */
export function run(command, args, env = {}) {
  const { status } = spawnSync(command, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ['ignore', process.stderr, process.stderr],
    // On Windows npm is a batch file.
    shell: process.platform === 'win32' && command === 'npm',
  })
  return status === 0
}

export function fail(message) {
  console.error(message)
  process.exit(1)
}

/** Whether the module at this URL was started by Node, and not imported. */
export function isMain(moduleUrl) {
  return process.argv[1] !== undefined && realpathSync(process.argv[1]) === fileURLToPath(moduleUrl)
}

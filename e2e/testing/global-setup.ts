import { execFileSync } from 'node:child_process'
import { ROOT } from './programs.js'

/** Browser tests run what ships, so it is built first. */
export function setup(): void {
  execFileSync(process.execPath, ['scripts/build.js', '--if-stale'], { cwd: ROOT, stdio: 'inherit' })
}

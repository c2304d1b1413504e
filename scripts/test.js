import { spawnSync } from 'node:child_process'
import { installPackages } from './install.js'
import { installPrograms } from './programs.js'
import { ROOT } from './run.js'

installPackages()
installPrograms()

const vitest = ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)]
const { status } = spawnSync(process.execPath, vitest, { cwd: ROOT, stdio: 'inherit' })
process.exitCode = status ?? 1

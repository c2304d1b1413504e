import { buildIfStale } from './build.js'

buildIfStale()

// In this process, so that signals and the exit code need no forwarding.
process.argv.splice(2, 0, 'serve')
await import('../dist/cli/main.js')

#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { botsCommand } from './bots.js'
import { disCommand } from './dis.js'
import { doctorCommand } from './doctor.js'
import { replayCommand } from './replay.js'
import { reportCommand } from './report.js'
import { serveCommand } from './serve.js'
import { tuneCommand } from './tune.js'

const { version } = createRequire(import.meta.url)('reckon-mesh/package.json') as { version: string }

const program = new Command('reckon').description('Peer-to-peer simulation over WebRTC').version(version)
const commands = [
  serveCommand,
  doctorCommand,
  botsCommand,
  replayCommand,
  tuneCommand,
  reportCommand,
  disCommand,
]
for (const command of commands) program.addCommand(command())

try {
  await program.parseAsync()
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`)
  process.exit(1)
}

#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { botsCommand } from './bots.js'
import { disCommand } from './dis.js'
import { serveCommand } from './serve.js'

const { version } = createRequire(import.meta.url)('reckon-mesh/package.json') as { version: string }

const program = new Command('reckon').description('Peer-to-peer simulation over WebRTC').version(version)
for (const command of [serveCommand(), botsCommand(), disCommand()]) program.addCommand(command)

try {
  await program.parseAsync()
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`)
  process.exit(1)
}

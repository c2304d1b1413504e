import type { Server } from 'node:http'
import { Command } from 'commander'
import { createServer } from 'vite'
import { parsePort } from '../cli/arguments.js'
import { attachSignaling } from '../signaling/index.js'

const { port, host } = new Command('npm run dev --')
  .description('serve the demo from source, with hot reload')
  .option('--port <n>', 'the port to listen on', parsePort, 8080)
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .parse()
  .opts<{ port: number; host: string }>()

const vite = await createServer({ configFile: 'demo/vite.config.ts', server: { port, host } })
attachSignaling(vite.httpServer as Server)
await vite.listen()
vite.printUrls()

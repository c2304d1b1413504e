import { existsSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { type ServeFlags, serveFlags, serverOptionsFrom } from './serve-options.js'

export function serveCommand(): Command {
  const command = new Command('serve').description('run the signaling server, and serve the demo')
  for (const [heading, options] of Object.entries(serveFlags())) {
    for (const option of options) command.addOption(option.helpGroup(heading))
  }
  return command.action(serve)
}

async function serve(flags: ServeFlags): Promise<void> {
  const options = serverOptionsFrom(flags)
  // Loaded here, so that the other commands start without them.
  const [{ startServer }, { pino }] = await Promise.all([import('../signaling/index.js'), import('pino')])
  const staticDir = options.staticDir ?? builtDemo()
  const logger = pino({ level: 'silent' }, process.stderr)
  const server = await startServer({ ...options, staticDir, logger })
  // Until now a failure was one plain line, with no log beside it.
  logger.level = flags.logLevel
  const stopRequested = nextStopSignal()

  console.log(`reckon-mesh is running at ${server.url}`)
  for (const url of networkUrls(flags.host, server.url)) console.log(`From other machines: ${url}`)
  if (server.metricsUrl) console.log(`Metrics are at ${server.metricsUrl}`)
  if (staticDir === undefined)
    console.log('The demo is not built, so this is signaling only: run npm run build')
  else if (flags.static === undefined)
    console.log('Open it in two tabs or more: each one is a node. Ctrl+C stops.')

  try {
    const stopBots = flags.bots > 0 ? await addBots(server.url, flags.bots) : undefined
    logger.info({ signal: await stopRequested }, 'shutting down')
    stopBots?.()
  } finally {
    await server.close()
  }
}

async function addBots(url: string, count: number): Promise<() => void> {
  const { DEMO_ROOM, startBots } = await import('../bots/index.js')
  const bots = await startBots({ url, count })
  console.log(`${count === 1 ? '1 bot' : `${count} bots`} joined the room "${DEMO_ROOM}".`)
  return () => bots.stop()
}

/** `dist/demo`, whether this file runs from `dist/cli` or from the sources. */
function builtDemo(): string | undefined {
  const folder = new URL(import.meta.url.endsWith('.ts') ? '../dist/demo/' : '../demo/', import.meta.url)
  return existsSync(new URL('index.html', folder)) ? fileURLToPath(folder) : undefined
}

function networkUrls(host: string, localUrl: string): string[] {
  if (host !== '0.0.0.0' && host !== '::') return []
  const { protocol, port } = new URL(localUrl)
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal)
    .map(({ address }) => new URL(`${protocol}//${address}:${port}`).origin)
}

/** A second signal ends the process at once, as it would have by default. */
function nextStopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      process.off('SIGINT', stop).off('SIGTERM', stop)
      resolve(signal)
    }
    process.on('SIGINT', stop).on('SIGTERM', stop)
  })
}

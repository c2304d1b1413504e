import { setTimeout as sleep } from 'node:timers/promises'
import { listening, type Server, startProgram } from '../../e2e/testing/programs.js'
import type { Client } from '../../signaling/testing/client.js'
import { readMetricOf } from '../../signaling/testing/metrics.js'

/** The built server, in a process of its own. Run `npm run build` first. */
export async function launch(flags: string[] = []): Promise<Server> {
  const args = [
    'dist/cli/main.js',
    'serve',
    '--port',
    '0',
    '--metrics-port',
    '0',
    '--log-level',
    'error',
    ...flags,
  ]
  return listening(startProgram(process.execPath, args))
}

export async function residentMb(server: Server): Promise<number> {
  return Math.round((await readMetricOf(server, 'process_resident_memory_bytes')) / 1e6)
}

/** Has a node signal itself every 10 ms, and reports the round trips and the server's load meanwhile. */
export async function observe(
  server: Server,
  node: Client,
  seconds: number,
): Promise<Record<string, number>> {
  const cpuS = (): Promise<number> => readMetricOf(server, 'process_cpu_seconds_total')
  const cpuBeforeS = await cpuS()
  const tripsMs: number[] = []
  const endMs = performance.now() + seconds * 1000
  while (performance.now() < endMs) {
    const sentMs = performance.now()
    await node.sync()
    tripsMs.push(performance.now() - sentMs)
    await sleep(10)
  }
  tripsMs.sort((a, b) => a - b)
  const quantile = (share: number): number => Number(tripsMs[Math.floor(tripsMs.length * share)]?.toFixed(1))
  return {
    'round trip ms': quantile(0.5),
    'p99 ms': quantile(0.99),
    'CPU %': Math.round((100 * ((await cpuS()) - cpuBeforeS)) / seconds),
  }
}

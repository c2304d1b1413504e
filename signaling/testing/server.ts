import { onTestFinished } from 'vitest'
import { type ServerOptions, startServer } from '../index.js'

/** A real server on a free port, closed when the test ends. */
export async function testServer(options: ServerOptions = {}) {
  const logs: Record<string, unknown>[] = []
  const log = (fields: object, message: string) => void logs.push({ ...fields, message })
  const server = await startServer({ port: 0, logger: { info: log, warn: log, error: log }, ...options })
  onTestFinished(() => server.close())
  return { ...server, logs, metric: (name: string) => readMetric(server.url, name) }
}

/** A series that has not appeared yet reads 0. */
export async function readMetric(url: string, name: string): Promise<number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n')
  return Number(lines.find((line) => line.startsWith(`${name} `))?.split(' ')[1] ?? 0)
}

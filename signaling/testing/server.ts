import { onTestFinished } from 'vitest'
import { type ServerOptions, startServer } from '../index.js'
import { readMetric } from './metrics.js'

/** A real server on a free port, closed when the test ends. */
export async function testServer(options: ServerOptions = {}) {
  const logs: Record<string, unknown>[] = []
  const log = (fields: object, message: string) => void logs.push({ ...fields, message })
  const server = await startServer({
    port: 0,
    metricsPort: 0,
    logger: { info: log, warn: log, error: log },
    ...options,
  })
  onTestFinished(() => server.close())
  return { ...server, logs, metric: (name: string) => readMetric(server.metricsUrl ?? '', name) }
}

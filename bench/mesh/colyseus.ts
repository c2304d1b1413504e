// The same walkers as clients of a real Colyseus server: 20 inputs a second up, 20 patches down, and no view filter.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@colyseus/sdk'
import { createRandom } from '../../sim/random.js'
import { cpuSeconds } from './processes.js'
import { STEP_MS, Walker } from './walker.js'

/** IP, TCP and TLS headers, and half an acknowledgement. */
const SEGMENT_OVERHEAD_BYTES = 100
const SEGMENT_BYTES = 1400

/** Rates are wire bytes a second, of one player. */
export async function measureColyseus(count: number, seconds: number) {
  const server = fork(new URL('../latency/rival/server.js', import.meta.url), { execArgv: [] })
  const [port] = await once(server, 'message')
  const bytes = { upload: 0, download: 0 }
  const counter = (direction: keyof typeof bytes) => (chunk: Buffer) => {
    bytes[direction] += chunk.length + SEGMENT_OVERHEAD_BYTES * Math.ceil(chunk.length / SEGMENT_BYTES)
  }
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true })
    near.on('data', counter('upload')).on('error', () => far.destroy())
    far.on('data', counter('download')).on('error', () => near.destroy())
    near.pipe(far).pipe(near)
  })
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening')

  const client = new Client(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}`)
  const random = createRandom('crowd 1')
  const players = []
  while (players.length < count)
    players.push({ room: await client.joinOrCreate('yard'), walker: new Walker(random) })
  await sleep(500)
  Object.assign(bytes, { upload: 0, download: 0 })
  const [startMs, startCpuS] = [performance.now(), cpuSeconds(server.pid)]
  for (let ms = STEP_MS; ms <= 1000 * seconds; ms += STEP_MS) {
    for (const { room, walker } of players) {
      walker.step()
      room.send('walk', { x: walker.position.x, z: walker.position.z })
    }
    await sleep(Math.max(0, startMs + ms - performance.now()))
  }
  const result = {
    upload: bytes.upload / count / seconds,
    download: bytes.download / count / seconds,
    serverCores: (cpuSeconds(server.pid) - startCpuS) / seconds,
  }
  await Promise.all(players.map(({ room }) => room.leave()))
  server.disconnect()
  return result
}

// Real clients and a real server, in real time, through a proxy that delays each way and loses nothing.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, type Room } from '@colyseus/sdk'
import { createRandom } from '../../sim/random.js'
import { FRAME_MS, FRAMES_PER_ACT, PLAYERS, Timings, walker } from './scene.js'

const FRAMES_PER_INPUT = 3
/** What its SDK holds back by default, to have two patches to draw between. */
const BUFFER_MS = 100

function delay(from: Socket, to: Socket, ms: number): void {
  from.setNoDelay().on('error', () => to.destroy())
  from.on('data', (bytes) => setTimeout(() => to.write(bytes), ms))
  from.on('end', () => setTimeout(() => to.end(), ms))
}

export async function timeColyseus(oneWayMs: number, seconds: number): Promise<Timings> {
  const server = fork(new URL('rival/server.js', import.meta.url), { execArgv: [] })
  const [port] = await once(server, 'message')
  const proxy = createServer((near) => {
    const far = connect(port, '127.0.0.1')
    delay(near, far, oneWayMs)
    delay(far, near, oneWayMs)
  })
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening')

  const timings = new Timings()
  const random = createRandom('latency')
  const players: { room: Room; walk: ReturnType<typeof walker> }[] = []
  while (players.length < PLAYERS) {
    const room = await new Client(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}`).joinOrCreate(
      'yard',
    )
    let shownAtMs = 0
    room.onMessage('said', (atMs: number) => timings.add('message', performance.now() - atMs))
    room.onMessage('answer', ({ atMs }: { atMs: number }) => timings.add('claim', performance.now() - atMs))
    room.onStateChange(({ changedAtMs = 0 }) => {
      if (changedAtMs <= shownAtMs) return
      shownAtMs = changedAtMs
      const ms = performance.now() - changedAtMs
      // Each of these is an input that the server turns into a change of its state.
      for (const act of ['mine', 'others', 'final', 'damage']) timings.add(act, ms)
      timings.add('character', ms + BUFFER_MS)
    })
    players.push({ room, walk: walker(random) })
  }

  const startMs = performance.now()
  for (let frame = 0; frame * FRAME_MS < seconds * 1000; frame++) {
    await sleep(Math.max(0, startMs + frame * FRAME_MS - performance.now()))
    for (const { room, walk } of players) {
      const { x, z } = walk()
      if (frame % FRAMES_PER_INPUT === 0) room.send('walk', { x, z })
    }
    const act = ['change', 'say', 'claim'][(frame / FRAMES_PER_ACT) % 3]
    if (act) players[Math.floor(random() * PLAYERS)]?.room.send(act, performance.now())
  }
  await Promise.all(players.map(({ room }) => room.leave()))
  server.disconnect()
  return timings
}

import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Server } from 'socket.io'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openSocket } from './socket.js'

/** Within the time that `joinRoom` allows. */
const patiently = { timeout: 9000 }

async function connect(paths: string[], destroyUpgrade = true) {
  const http = createServer().listen(0, '127.0.0.1')
  await once(http, 'listening')
  const io = new Server(http, { destroyUpgrade, destroyUpgradeTimeout: 0 })
  const received: unknown[] = []
  const upgrades = []
  http.on('upgrade', (_request, stream) => upgrades.push(stream))
  io.on('connection', (client) => client.on('m', (message) => received.push(message)))
  const events = { open: vi.fn(), message: vi.fn(), down: vi.fn() }
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`
  const endpoints = paths.map((path) => new URL(path, origin))
  const socket = openSocket(endpoints, events)
  onTestFinished(async () => {
    socket.close()
    for (const stream of upgrades) stream.destroy()
    await io.close()
  })
  await expect.poll(() => events.open, patiently).toHaveBeenCalledOnce()
  return { io, socket, events, received }
}

test.each([
  ['refuses', true],
  ['never answers', false],
])('when an endpoint %s, the next is tried before the server counts as down', async (_, destroyUpgrade) => {
  const { events } = await connect(['/levels/socket.io/', '/socket.io/'], destroyUpgrade)
  expect(events.down).not.toHaveBeenCalled()
})

test('a socket that the server closes comes back, without what was sent meanwhile', async () => {
  const { io, socket, events, received } = await connect(['/socket.io/'])
  events.down.mockImplementation(() => socket.send({ type: 'alive' }))
  io.disconnectSockets(true)
  await expect.poll(() => events.open, patiently).toHaveBeenCalledTimes(2)

  socket.send({ type: 'leave' })
  socket.close()
  await expect.poll(() => received, patiently).toEqual([{ type: 'leave' }])
  expect(events.down).toHaveBeenCalledOnce()
})

test('a relayed payload arrives as a plain Uint8Array', async () => {
  const { io, events } = await connect(['/socket.io/'])
  io.emit('m', { payload: Buffer.of(1, 2) })
  await expect
    .poll(() => events.message.mock.calls, patiently)
    .toStrictEqual([[{ payload: Uint8Array.of(1, 2) }]])
})

import { createHook } from 'node:async_hooks'
import { queryObjects } from 'node:v8'
import { expect, it, onTestFinished } from 'vitest'
import { ClientConnection } from './sockets/client-connection.js'
import { Wire } from './sockets/wire.js'
import { member } from './testing/client.js'
import { relayTo } from './testing/frames.js'
import { testServer } from './testing/server.js'

/** Counts timers that hold no process open too, which `getActiveResourcesInfo` leaves out. */
function watchTimers() {
  const live = new Set()
  const hook = createHook({
    init: (id, type) => type === 'Timeout' && live.add(id),
    destroy: (id) => live.delete(id),
  }).enable()
  onTestFinished(() => hook.disable())
  return live
}

it('600 joins and leaves leave no socket, room, timer or session behind', async () => {
  const server = await testServer({ turn: { urls: ['turn:127.0.0.1'], secret: 'north' } })
  const anchor = await member(server.url)
  const timers = watchTimers()

  async function visit(index) {
    const ownRoom = index % 3 === 0
    const node = await member(server.url, ownRoom ? { room: `room ${index}` } : {})
    node.send(relayTo(anchor.id, Uint8Array.of(1)))
    if (index % 3 === 1) node.close()
    else node.send({ type: 'leave' })
    await node.closed
  }
  for (let batch = 0; batch < 60; batch++) {
    await Promise.all(Array.from({ length: 10 }, (_, index) => visit(batch * 10 + index)))
  }

  const figures = () =>
    Promise.all(['sockets', 'nodes', 'rooms'].map((name) => server.metric(`reckon_${name}`)))
  await expect.poll(figures, { timeout: 20_000 }).toEqual([1, 1, 1])
  expect(await server.metric('reckon_joins_total')).toBe(601)
  await anchor.sync()
  expect(anchor.view.members).toEqual([anchor.id])
  // The anchor's pings, HTTP keep-alives and the poll itself account for a few.
  await expect.poll(() => timers.size, { timeout: 20_000 }).toBeLessThan(15)
  expect([queryObjects(ClientConnection), queryObjects(Wire)]).toEqual([1, 1])
})

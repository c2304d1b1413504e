import { expect, it } from 'vitest'
import { Client, member } from '../signaling/testing/client.js'
import { startReckon, startServer } from './testing/index.js'

it('takes settings from the environment, logs JSON, and exits cleanly with bots in the room', async () => {
  const env = { RECKON_STUN: 'stun:127.0.0.1:9', RECKON_MAX_ROOM_SIZE: '2', RECKON_NO_RELAY: '1' }
  const server = await startServer(['--bots', '1'], { env })
  await server.printed(/1 bot joined the room "arena"/)
  const node = await member(server.url, { room: 'arena' })
  expect(node.received[0]).toMatchObject({ relay: false, iceServers: [{ urls: ['stun:127.0.0.1:9'] }] })
  expect(await new Client(server.url).join({ room: 'arena' })).toMatchObject({ code: 'room-full' })

  server.child.kill('SIGINT')
  expect(await server.exited).toBe(0)
  const logs = server.output().match(/^\{.*$/gm)
  expect(logs.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ msg: 'joined', node: node.id }),
  )
})

it('says in one line that its port is taken', async () => {
  const { port } = await startServer()
  const second = startReckon(['serve', '--port', `${port}`])
  expect(await second.exited).toBe(1)
  expect(second.output()).toMatch(new RegExp(`^.*port ${port} is already in use.*\n$`))
})

import { describe, expect, it } from 'vitest'
import { Client, joinMessage, member } from './testing/client.js'
import { relayTo } from './testing/frames.js'
import { eventFrame, frame, PONG, RawClient } from './testing/raw.js'
import { testServer } from './testing/server.js'
import { World } from './testing/world.js'

const patiently = { timeout: 20_000 }

async function refusalOf(url, fields, options) {
  const client = new Client(url, options)
  const { code, message } = await client.join(fields)
  if (code) await client.closed
  return code && `${code}: ${message}`
}

describe('a refusal names its cause, and closes the socket:', () => {
  it('seats 256 in one room if it is allowed to', async () => {
    const { url } = await testServer({ limits: { roomSize: 256 } })
    const world = new World(256)
    const nodes = Array.from({ length: 257 }, () => world.join())
    expect([nodes[0].view.members.length, nodes[256].refusal]).toEqual([256, 'room-full'])
    expect((await member(url, { maxPlayers: 1000 })).received[0].terms.maxPlayers).toBe(256)
  })

  it('the 33rd node of a room', async () => {
    const server = await testServer()
    await Promise.all(Array.from({ length: 32 }, () => member(server.url)))
    expect(await refusalOf(server.url)).toMatch(/^room-full: .* 32 nodes/)
    expect(await server.metric('reckon_refusals_total{code="room-full"}')).toBe(1)
  })

  it('one room too many, until another ends', async () => {
    const { url } = await testServer({ limits: { rooms: 2 } })
    await member(url, { room: 'a' })
    const last = await member(url, { room: 'b' })
    expect(await refusalOf(url, { room: 'c' })).toMatch(/^too-many-rooms: .* 2 rooms/)
    expect(await refusalOf(url, { room: 'a' })).toBeUndefined()
    last.send({ type: 'leave' })
    await last.closed
    expect(await refusalOf(url, { room: 'c' })).toBeUndefined()
  })

  it('one connection too many, until another ends', async () => {
    const server = await testServer({ limits: { connectionsPerAddress: 2 } })
    const [first] = [await member(server.url), await member(server.url)]
    const disguised = { extraHeaders: { 'X-Forwarded-For': '203.0.113.9' } }
    expect(await refusalOf(server.url, {}, disguised)).toMatch(/^too-many-connections: .* 2 connections/)
    first.close()
    await expect.poll(() => server.metric('reckon_sockets'), patiently).toBe(1)
    expect(await refusalOf(server.url)).toBeUndefined()
  })

  it('another version, whatever the rest of its join looks like', async () => {
    const { url } = await testServer()
    expect(await refusalOf(url, { version: 99, secret: null })).toMatch(
      /^version-mismatch: .* 99 .* version 3/,
    )
  })

  it('a malformed or oversized join', async () => {
    const { url } = await testServer()
    expect(await refusalOf(url, { room: 7 })).toMatch(/^bad-message: .*"room"/)
    expect(await refusalOf(url, { room: 'r'.repeat(129) })).toMatch(/^message-too-large: "room" .* 128/)
  })

  it('a page from another origin', async () => {
    const { url, port } = await testServer({ origins: ['https://friend.example/'] })
    const from = (origin, host = `127.0.0.1:${port}`) =>
      refusalOf(url, {}, { extraHeaders: { origin, host } })
    for (const origin of [
      'https://evil.example',
      'http://localhost.evil.example',
      'http://friend.example',
      'null',
    ]) {
      expect(await from(origin)).toContain(`origin-not-allowed: pages from ${origin} `)
    }
    expect(await from('https://friend.example')).toBeUndefined()
    expect(await from('http://localhost:5173')).toBeUndefined()
    expect(await from('https://game.example', 'game.example')).toBeUndefined()
  })
})

describe('a warning names its cause, and the node stays:', () => {
  it.each([
    ['bad-message', 'not an object'],
    ['bad-message', { type: 'relay', to: 'a', payload: [1, 2] }],
    ['bad-message', joinMessage()],
    ['message-too-large', { type: 'relay', payload: new Uint8Array(32_769) }],
    ['bad-message', { type: 'relay', payload: Uint8Array.of(1, 2) }],
    ['bad-message', relayTo('a', new Uint8Array(1101))],
    ['message-too-large', { type: 'signal', to: 'a', attempt: 0, data: 'x'.repeat(100_000) }],
  ])('%s (%#)', async (code, message) => {
    const server = await testServer()
    const node = await member(server.url)
    node.send(message)
    expect(await node.next('warning')).toMatchObject({ code })
    await node.sync()
    expect(await server.metric(`reckon_dropped_messages_total{code="${code}"}`)).toBe(1)
  })

  it.each([
    ['rate-limited', { messagesPerS: 5 }],
    ['relay-limited', { relayBytesPerS: 5000 }],
    ['relay-limited', { relayBytesPerRoomPerS: 5000 }],
  ])('%s', async (code, limits) => {
    const server = await testServer({ limits })
    const [a, b] = [await member(server.url), await member(server.url)]
    for (let count = 0; count < 60; count++) a.send(relayTo(b.id, new Uint8Array(1000)))
    expect(await a.next('warning')).toMatchObject({ code, message: expect.stringContaining(' 5') })
    await b.sync()
    const delivered = b.received.filter(({ type }) => type === 'relay').length
    expect(delivered).toBeGreaterThanOrEqual(9)
    expect(delivered).toBeLessThan(60)
    expect(await server.metric('reckon_nodes')).toBe(2)
  })
})

it("takes a second of a full room's relaying, and a node's signal burst, all at once", async () => {
  const { url } = await testServer()
  const [a, b] = [await member(url), await member(url)]
  const send = (count, message) => Array.from({ length: count }, () => a.send({ to: b.id, ...message }))
  send(31 * 60, relayTo(b.id, new Uint8Array(1100)))
  send(31 * 20, { type: 'signal', attempt: 0, data: 'x'.repeat(1000) })
  await a.sync()
  await b.sync()
  expect(a.received.map(({ type }) => type)).toEqual(['welcome', 'view'])
  expect(b.received).toHaveLength(1 + 31 * 80)
})

describe('a client is cut off, while another room goes on,', () => {
  it.each([
    ['messages', eventFrame({ type: 'alive' })],
    ['events that mean nothing', frame('42["other"]')],
    ['acknowledgements that no handler sees', frame('431[]')],
    ['WebSocket pongs', frame('', PONG)],
    ['large JSON, within the message rate', eventFrame(Array(10_000).fill({}))],
  ])('for a flood of %s', async (_, bytes) => {
    const server = await testServer({ limits: { messagesPerS: 100 } })
    const bystander = await member(server.url, { room: 'elsewhere' })
    const flooder = await RawClient.open(server.port)
    await flooder.join(joinMessage())
    flooder.tcp.write(Buffer.concat(Array(Math.ceil(2_000_000 / bytes.length)).fill(bytes)))
    await flooder.saw(/"refused","code":"rate-limited"/)
    await bystander.sync()
    expect(await server.metric('reckon_nodes')).toBe(1)
    expect(await server.metric('reckon_dropped_messages_total{code="rate-limited"}')).toBeLessThan(20_000)
    await flooder.closed
  })

  it('for a frame too large to read', async () => {
    const { url } = await testServer()
    const [node, bystander] = [await member(url), await member(url, { room: 'elsewhere' })]
    node.send('x'.repeat(300_000))
    expect(await node.closed).toBe('transport close')
    await bystander.sync()
  })

  it('for not reading what its peers send', async () => {
    const server = await testServer({ limits: { messagesPerS: 1_000_000 } })
    const sender = await member(server.url)
    const hoarder = await RawClient.open(server.port)
    const to = await hoarder.join(joinMessage())
    hoarder.tcp.pause()
    await sender.until(() => sender.view.members.length === 2)
    while (sender.view.members.length === 2) {
      for (let count = 0; count < 100; count++)
        sender.send({ type: 'signal', to, attempt: 0, data: 'x'.repeat(16_000) })
      await sender.sync()
    }
    expect(server.logs).toContainEqual({
      address: '127.0.0.1',
      message: 'dropped a socket that was not reading',
    })
    hoarder.tcp.destroy()
  })

  it('for opening a second socket.io socket on one WebSocket', async () => {
    const server = await testServer()
    const client = await RawClient.open(server.port)
    client.tcp.write(Buffer.concat([frame('41'), frame('40'), frame('40'), eventFrame(joinMessage())]))
    await client.closed
    expect(await server.metric('reckon_joins_total')).toBe(0)
  })
})

it('a room that is over its relay limit takes nothing from another', async () => {
  const { url } = await testServer({ limits: { relayBytesPerRoomPerS: 5000 } })
  const [loud, quiet] = [await member(url, { room: 'loud' }), await member(url, { room: 'quiet' })]
  for (let count = 0; count < 30; count++) loud.send(relayTo(loud.id, new Uint8Array(1000)))
  expect((await loud.next('warning')).message).toContain('5000 bytes a second for a room')
  quiet.send(relayTo(quiet.id, new Uint8Array(1000)))
  expect((await quiet.next('relay')).payload.length).toBeGreaterThan(1000)
})

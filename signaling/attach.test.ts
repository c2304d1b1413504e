import { once } from 'node:events'
import { createServer } from 'node:http'
import { Server } from 'socket.io'
import { describe, expect, it, onTestFinished } from 'vitest'
import { decodeFrame, encodeFrames } from '../protocol/frame.js'
import { MAX_GOODBYE_BYTES, MAX_GOODBYE_PART_BYTES, MAX_LARGE_GOODBYE_BYTES } from '../protocol/signaling.js'
import { attachSignaling } from './index.js'
import { Client, member } from './testing/client.js'
import { relayTo } from './testing/frames.js'
import { testServer } from './testing/server.js'

describe('rooms over real sockets', () => {
  it('numbers a view for each join, vote and departure', async () => {
    const { url } = await testServer()
    const a = await member(url)
    const b = await member(url)
    expect(b.view).toMatchObject({ epoch: 2, members: [a.id, b.id], voters: [a.id], arbiter: a.id })
    await b.vote()
    a.close()
    await b.until(() => b.view.arbiter === b.id)
    expect(b.view).toMatchObject({ epoch: 4, members: [b.id], voters: [b.id] })
    expect(b.received.map(({ type }) => type)).not.toContain('left')
  })

  it('hears a goodbye that the close follows at once', async () => {
    const { url } = await testServer()
    const a = await member(url)
    const b = await member(url)
    b.send({ type: 'leave' })
    b.close()
    expect(await a.next('left')).toEqual({ type: 'left', node: b.id })
  })

  it('passes on the parts of the largest goodbye, and no more', async () => {
    const { url } = await testServer()
    const [a, b] = [await member(url), await member(url)]
    const payload = new Uint8Array(MAX_GOODBYE_PART_BYTES)
    for (let offset = 0; offset <= MAX_LARGE_GOODBYE_BYTES; offset += payload.length) {
      a.send({ type: 'goodbye-part', to: b.id, roomMs: 1, offset, payload, isLast: false })
    }
    a.send({ type: 'leave' })
    expect(await a.next('warning')).toMatchObject({ code: 'message-too-large' })
    await b.next('left')
    expect(b.received.filter(({ type }) => type === 'goodbye-part')).toHaveLength(512)
  })

  it.each(['last part', 'closed socket'])('holds a goodbye that parts follow until the %s', async (end) => {
    const { url } = await testServer()
    const [a, b] = [await member(url), await member(url)]
    const part = { type: 'goodbye-part', to: b.id, roomMs: 1, offset: 0, payload: Uint8Array.of(1) }
    a.send({ type: 'leave', partsFollow: true })
    a.send({ ...part, isLast: false })
    await b.next('goodbye-part')
    await a.sync()
    expect(b.view.arbiter).toBe(a.id)
    if (end === 'last part') a.send({ ...part, isLast: true })
    else a.close()
    expect(await b.next('left')).toEqual({ type: 'left', node: a.id })
  })

  it('passes on the largest goodbye that it holds', async () => {
    const { url } = await testServer()
    const a = await member(url)
    const b = await member(url)
    const text = Buffer.alloc(MAX_GOODBYE_BYTES).toString('base64')
    a.send({ type: 'leave', goodbye: { incarnation: a.view.incarnation, roomMs: 1, text } })
    expect(await b.next('goodbye')).toMatchObject({ from: a.id, text })
  })

  it("forwards signals and bytes under the sender's true id", async () => {
    const { url } = await testServer()
    const a = await member(url)
    const b = await member(url)
    a.send({ type: 'signal', to: b.id, from: 'forged', attempt: 3, data: 'offer' })
    a.send(relayTo(b.id, Uint8Array.of(0, 255, 7)))
    expect(await b.next('signal')).toEqual({ type: 'signal', from: a.id, attempt: 3, data: 'offer' })
    const [{ node, packet }] = decodeFrame((await b.next('relay')).payload)
    expect([node, ...packet]).toEqual([a.id, 0, 255, 7])
  })

  it('sorts frames into one for each receiver, which leaves with the first packet that cannot wait', async () => {
    const { url } = await testServer()
    const [a, b, c] = [await member(url), await member(url), await member(url)]
    const entry = (node, byte, canWait) => ({ node: node.id, packet: Uint8Array.of(byte), canWait })
    const [payload] = encodeFrames([
      entry(b, 1, true),
      entry(c, 2, true),
      entry(b, 3, false),
      entry(c, 4, true),
    ])
    a.send({ type: 'relay', payload })
    const read = async (node) =>
      decodeFrame((await node.next('relay')).payload).map(({ packet }) => packet[0])
    expect([await read(b), await read(c)]).toEqual([
      [1, 3],
      [2, 4],
    ])
  })

  it('carries nothing into another room, or for a socket that has not joined', async () => {
    const { url } = await testServer()
    const target = await member(url)
    const outsider = await member(url, { room: 'elsewhere' })
    const stranger = new Client(url)
    for (const sender of [outsider, stranger]) {
      sender.send({ type: 'signal', to: target.id, attempt: 0, data: 'offer' })
      sender.send(relayTo(target.id, Uint8Array.of(1)))
      sender.send({ type: 'silent', node: target.id })
    }
    await Promise.all([outsider.sync(), stranger.next('warning')])
    await target.sync()
    expect(target.received.map(({ type }) => type)).toEqual(['welcome'])
  })

  it("moves a node to its newest socket, and its peers' messages with it", async () => {
    const { url } = await testServer()
    const old = await member(url)
    const peer = await member(url)
    const current = await member(url, old.credentials)
    await old.closed
    peer.send({ type: 'signal', to: old.id, attempt: 1, data: 'offer' })
    await current.next('signal')
    expect(current.view).toEqual(peer.view)
    expect(current.view).toMatchObject({ epoch: 2, arbiter: old.id })
  })

  it('takes the vote of a node that does not answer a probe', async () => {
    const { url } = await testServer()
    const a = await member(url)
    const b = await member(url)
    await b.vote()
    b.send({ type: 'silent', node: a.id })
    await a.next('probe')
    await b.until(() => b.view.arbiter === b.id)
    expect(b.view).toMatchObject({ members: [a.id, b.id], voters: [b.id] })
  })

  it('keeps ids, the view and the password across a shutdown', async () => {
    const first = await testServer()
    const a = await member(first.url, { password: 'sesame' })
    const b = await member(first.url, { password: 'sesame' })
    await b.vote()
    const before = b.view
    await first.close()
    await Promise.all([a.closed, b.closed])
    expect([a.view, b.view]).toEqual([before, before])

    const { url } = await testServer({ port: first.port })
    const stranger = await member(url, { password: 'mine now' })
    const returned = await member(url, b.credentials)
    expect([returned.id, returned.view]).toEqual([b.id, before])
    stranger.send({ type: 'signal', to: b.id, attempt: 0, data: 'offer' })
    await stranger.sync()
    await returned.sync()
    expect(returned.received).toHaveLength(1)
    expect(await new Client(url).join()).toMatchObject({ code: 'wrong-password' })
  })

  it('says that relaying is off, and relays nothing', async () => {
    const { url } = await testServer({ relay: false })
    const a = new Client(url)
    expect(await a.join()).toMatchObject({ relay: false, iceServers: [] })
    a.send(relayTo(a.id, Uint8Array.of(1)))
    expect(await a.next('warning', 'relay')).toMatchObject({ code: 'relay-limited' })
  })
})

describe("attached to a user's server", () => {
  it('leaves their routes and their own socket.io alone, and their server running when it closes', async () => {
    const server = createServer((request, response) => response.end(`mine: ${request.url}`))
    const theirs = new Server(server, { path: '/chat' })
    const signaling = attachSignaling(server, { path: '/game/socket.io' })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => theirs.close())
    const url = `http://127.0.0.1:${server.address().port}`

    const node = await member(url, {}, { path: '/game/socket.io' })
    const chat = new Client(url, { path: '/chat' })
    await once(chat.socket, 'connect')
    expect(signaling.healthy).toBe(true)
    expect(await signaling.metrics()).toContain('reckon_nodes 1')

    await signaling.close()
    await node.closed
    expect(signaling.healthy).toBe(false)
    expect(chat.socket.connected).toBe(true)
    expect(await (await fetch(`${url}/health`)).text()).toBe('mine: /health')
  })

  it.each([
    [{ path: 'game' }, 'path must start with a slash, got "game"'],
    [{ limits: { roomSize: 300 } }, 'limits.roomSize must be a whole number from 1 to 256, got 300'],
    [{ limits: { rooms: Number.NaN } }, 'limits.rooms must be a whole number above 0, got NaN'],
    [{ limits: { maxRooms: 3 } }, 'there is no limit "maxRooms"'],
    [{ origins: ['example.com'] }, 'an origin must look like https://example.com'],
    [{ trustedProxies: ['10.0.0.0/33'] }, 'a trusted proxy must be an IP address'],
    [{ stun: ['example.com:3478'] }, 'a STUN URL must look like stun:example.com:3478'],
    [{ turn: { urls: ['turn:example.com'] } }, "TURN needs coturn's shared secret"],
    [{ turn: { urls: [], secret: 's' } }, 'TURN needs a URL'],
    [{ redis: 'localhost:6379' }, 'the Redis URL must look like redis://'],
  ])('refuses the options %j', (options, message) => {
    expect(() => attachSignaling(createServer(), options)).toThrow(message)
  })

  it('tells an Express user what to pass', () => {
    expect(() => attachSignaling(() => {})).toThrow('pass what app.listen() returns')
  })
})

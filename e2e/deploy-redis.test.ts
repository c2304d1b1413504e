import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'
import { Redis } from 'ioredis'
import { describe, it } from 'vitest'
import { listRooms } from '../peer/node.js'
import { decodeFrame } from '../protocol/frame.js'
import { startServer as startInProcess } from '../signaling/index.js'
import { Client, member } from '../signaling/testing/client.js'
import { relayTo } from '../signaling/testing/frames.js'
import { startRedis } from './deploy/services.js'
import { joinHeadless } from './testing/headless.js'
import { freePort, onCleanUp, startReckon, startServer, until } from './testing/index.js'

async function serverOn(redis, options = {}) {
  const server = await startInProcess({ port: 0, redis: redis.url, ...options })
  onCleanUp(() => server.close())
  return server
}

const healthOf = async (server) => (await fetch(new URL('/health', server.url))).status

describe.concurrent('two servers on one Redis', () => {
  it('lose no room when one is killed, and in time remove its nodes that never return', async ({
    expect,
  }) => {
    const redis = await startRedis()
    const [doomed, survivor] = await Promise.all([startServer(['--redis', redis.url]), serverOn(redis)])
    const [arbiter, lost] = [await member(doomed.url), await member(doomed.url)]
    const witness = await member(survivor.url)
    const alone = await member(doomed.url, { room: 'cellar', password: 'sesame' })
    for (const node of [lost, witness]) await node.vote()
    const before = witness.view

    await doomed.stop('SIGKILL')
    const returned = await member(survivor.url, arbiter.credentials)
    expect([returned.id, returned.view]).toEqual([arbiter.id, before])
    expect(await new Client(survivor.url).join({ room: 'cellar' })).toMatchObject({ code: 'wrong-password' })
    expect((await member(survivor.url, alone.credentials)).view).toEqual(alone.view)

    await witness.until(() => witness.view.epoch > before.epoch)
    const remaining = [arbiter.id, witness.id]
    expect(witness.view).toEqual({
      ...before,
      epoch: before.epoch + 1,
      members: remaining,
      voters: remaining,
    })
  })

  it('share the lobby and kicks', async ({ expect }) => {
    const redis = await startRedis()
    const [here, there] = [await serverOn(redis), await serverOn(redis)]
    const hosts = []
    for (const room of ['a', 'b', 'c']) hosts.push(await member(here.url, { room, listing: { data: room } }))
    await member(here.url, { room: 'private' })
    const first = await listRooms({ url: there.url, limit: 2 })
    const second = await listRooms({ url: there.url, after: first.next })
    expect([...first.rooms, ...second.rooms].map(({ data }) => data).sort()).toEqual(['a', 'b', 'c'])
    expect(await there.rooms()).toHaveLength(4)

    there.kick('a', hosts[0].id)
    expect(await hosts[0].next('refused')).toMatchObject({ detail: 'kicked' })
    await hosts[0].closed
    expect((await listRooms({ url: there.url })).rooms).toHaveLength(2)
  })

  it('give 24 nodes that join at once, and five that vote, the same views, in order', async ({ expect }) => {
    const redis = await startRedis()
    const servers = [await serverOn(redis), await serverOn(redis)]
    const nodes = await Promise.all(Array.from({ length: 24 }, (_, index) => member(servers[index % 2].url)))
    const founder = nodes.find(({ id, view }) => view.arbiter === id)
    for (const node of nodes.filter((node) => node !== founder).slice(0, 4)) await node.vote()
    await Promise.all(nodes.map((node) => node.until(() => node.view.voters.length === 5)))

    const histories = nodes.map((node) => node.received.map(({ view }) => view))
    const whole = histories.find((views) => views[0].epoch === 1)
    expect(whole.map(({ epoch }) => epoch)).toEqual(Array.from({ length: 28 }, (_, index) => index + 1))
    for (const views of histories) expect(views).toEqual(whole.slice(views[0].epoch - 1))
  })

  it('carry signals, packets, probes and goodbyes across, within a room only', async ({ expect }) => {
    const redis = await startRedis()
    const [left, right] = [await serverOn(redis), await serverOn(redis)]
    const [a, b] = [await member(left.url), await member(right.url)]
    const outsider = await member(left.url, { room: 'elsewhere' })
    await b.vote()
    outsider.send({ type: 'signal', to: b.id, attempt: 0, data: 'intrusion' })
    await outsider.sync()
    a.send({ type: 'signal', to: b.id, attempt: 2, data: 'offer' })
    a.send(relayTo(b.id, Uint8Array.of(0, 255)))
    expect(await b.next('signal')).toEqual({ type: 'signal', from: a.id, attempt: 2, data: 'offer' })
    const [{ node, packet }] = decodeFrame((await b.next('relay')).payload)
    expect([node, ...packet]).toEqual([a.id, 0, 255])

    b.send({ type: 'silent', node: a.id })
    await a.next('probe')
    await b.until(() => b.view.arbiter === b.id)
    const moved = await member(right.url, a.credentials)
    await a.closed
    moved.send({ type: 'leave' })
    expect(await b.next('left')).toEqual({ type: 'left', node: a.id })
  })

  it("hold a last voter's goodbye for a member that returns to the other one", async ({ expect }) => {
    const redis = await startRedis()
    const [left, right] = [await serverOn(redis), await serverOn(redis)]
    const [a, b] = [await member(left.url), await member(left.url)]
    await b.vote()
    b.close()
    await a.until(() => a.view.members.length === 1)
    a.send({ type: 'leave', goodbye: { incarnation: a.view.incarnation, roomMs: 1, text: 'all' } })
    await a.closed
    const returned = await member(right.url, b.credentials)
    expect(returned.received).toMatchObject([{ type: 'goodbye', text: 'all' }, { view: { arbiter: b.id } }])
  })

  it('count rooms together, and change no view when one shuts down', async ({ expect }) => {
    const redis = await startRedis()
    const limits = { rooms: 1 }
    const [left, right] = [await serverOn(redis, { limits }), await serverOn(redis, { limits })]
    const [a, b] = [await member(left.url), await member(right.url)]
    expect(await new Client(right.url).join({ room: 'second' })).toMatchObject({ code: 'too-many-rooms' })
    await left.close()
    expect((await member(right.url, a.credentials)).view).toEqual(b.view)
  })

  it('say so while Redis is down, and restore the room when it returns empty', async ({ expect }) => {
    const redis = await startRedis()
    const servers = [await serverOn(redis), await serverOn(redis)]
    const [a, b] = [await member(servers[0].url), await member(servers[1].url)]
    await b.vote()
    const chatter = setInterval(() => a.send(relayTo(b.id, Uint8Array.of(1))), 1)
    await redis.stop('SIGKILL')
    await Promise.all([a.closed, b.closed])
    clearInterval(chatter)
    expect(await healthOf(servers[0])).toBe(503)
    expect(await new Client(servers[0].url).join()).toMatchObject({ code: 'server-unavailable' })

    await startRedis(redis.port)
    for (const server of servers)
      await until('the server to recover', async () => (await healthOf(server)) === 200)
    const [newA, newB] = [
      await member(servers[0].url, a.credentials),
      await member(servers[1].url, b.credentials),
    ]
    expect(newB.view).toEqual(b.view)
    newB.send({ type: 'signal', to: a.id, attempt: 0, data: 'offer' })
    expect(await newA.next('signal')).toMatchObject({ from: b.id })
  })

  it('are healthy only with a subscription, if that is cut as they recover', async ({ expect }) => {
    const redis = await startRedis()
    const server = await serverOn(redis)
    const node = await member(server.url)
    const admin = new Redis(redis.url)
    onCleanUp(() => admin.disconnect())
    await admin.client('KILL', 'TYPE', 'pubsub')
    await node.closed
    // The renewal that would end the outage subscribes, and is then held up at its first write.
    await admin.client('PAUSE', 60_000, 'WRITE')
    await until('a renewal to be held up', async () => /blocked_clients:1/.test(await admin.info('clients')))
    await admin.client('KILL', 'TYPE', 'pubsub')
    await admin.client('UNPAUSE')

    await until('the server to recover', async () => (await healthOf(server)) === 200)
    expect(await admin.pubsub('CHANNELS')).toHaveLength(1)
    expect((await member(server.url, node.credentials)).id).toBe(node.id)
  })

  it('keep a room through a stall of Redis that outlasts their timeouts', async ({ expect }) => {
    const redis = await startRedis()
    const servers = [await serverOn(redis), await serverOn(redis)]
    const rooms = await Promise.all(servers.map(({ url }) => joinHeadless({ url })))
    const closes = []
    for (const room of rooms) {
      room.on('close', (error) => closes.push(error))
      room.on('error', () => {})
    }
    await until('both to vote', () => rooms.every((room) => room.ledger.voting))
    redis.child.kill('SIGSTOP')
    await until('both to lose their server', () => rooms.every((room) => room.server === 'lost'))
    redis.child.kill('SIGCONT')

    await until('both to be back', () => rooms.every((room) => room.server === 'connected'))
    const won = await Promise.all(rooms.map((room) => room.claim('medkit')))
    expect([won.toSorted(), closes]).toEqual([[false, true], []])
  })

  it('send their nodes round again if Redis is emptied under them', async ({ expect }) => {
    const redis = await startRedis()
    const server = await serverOn(redis)
    const node = await member(server.url)
    const admin = new Redis(redis.url)
    await admin.flushall().finally(() => admin.disconnect())
    await node.closed
    await until('the server to recover', async () => (await healthOf(server)) === 200)
    expect((await member(server.url, node.credentials)).view).toEqual(node.view)
  })

  it('restore a room whose key Redis evicts, with its password, which Redis never sees', async ({
    expect,
  }) => {
    const redis = await startRedis()
    const servers = [await serverOn(redis), await serverOn(redis)]
    const options = (index) => ({ url: servers[index % 2].url, room: 'den', password: 'sesame' })
    const rooms = [await joinHeadless({ ...options(0), maxPlayers: 3 }), await joinHeadless(options(1))]
    const returns = new Set()
    for (const room of rooms) room.on('server', (state) => state === 'connected' && returns.add(room))
    const admin = new Redis(redis.url)
    onCleanUp(() => admin.disconnect())
    const [key] = await admin.keys('reckon:room:*')
    expect(await admin.get(key)).not.toContain('sesame')
    await admin.del(key)

    await until('both to be seated again', () => returns.size === 2)
    expect(await new Client(servers[0].url).join({ room: 'den' })).toMatchObject({ code: 'wrong-password' })
    rooms.push(await joinHeadless(options(2)))
    expect([rooms[2].peers.size, rooms[2].maxPlayers, rooms[2].hostId]).toEqual([2, 3, rooms[0].playerId])
    const won = await Promise.all(rooms.map((room) => room.claim('medkit')))
    expect(won.filter(Boolean)).toHaveLength(1)
  })

  it('match a rush on three servers into full rooms, and bring a kept player back through another', async ({
    expect,
  }) => {
    const redis = await startRedis()
    const servers = [await serverOn(redis), await serverOn(redis), await serverOn(redis)]
    const seek = (index, server = servers[index % 3]) =>
      member(server.url, {
        room: undefined,
        match: 'race',
        maxPlayers: 4,
        playerKey: `key ${index}`,
        keepForMs: 60_000,
      })
    const nodes = await Promise.all(Array.from({ length: 42 }, (_, index) => seek(index)))
    const sizes = (await servers[0].rooms()).map(({ nodes }) => nodes.length)
    expect(sizes.sort()).toEqual([2, ...Array(10).fill(4)])

    nodes[0].send({ type: 'leave' })
    await nodes[0].closed
    expect((await seek(0, servers[1])).received[0].room).toBe(nodes[0].received[0].room)
  })

  it('follow its address to the new primary after a failover', async ({ expect }) => {
    const [demoted, promoted] = [await startRedis(), await startRedis()]
    let primary = demoted
    const address = createServer((socket) =>
      pipeline(socket, connect(primary.port, '127.0.0.1'), socket, () => {}),
    )
    await once(address.listen(0, '127.0.0.1'), 'listening')
    onCleanUp(() => void address.close())
    const server = await serverOn({ url: `redis://127.0.0.1:${address.address().port}` })
    const node = await member(server.url)

    primary = promoted
    const admin = new Redis(demoted.url)
    // A replica of nothing that answers, so that a subscriber which stayed behind would hear no news.
    await admin.replicaof('127.0.0.1', await freePort()).finally(() => admin.disconnect())
    await node.closed
    await until('the server to recover', async () => (await healthOf(server)) === 200)
    expect((await member(server.url, node.credentials)).view).toEqual(node.view)
  })

  it('do not start on one in cluster mode', async ({ expect }) => {
    const redis = await startRedis(undefined, [
      '--cluster-enabled',
      'yes',
      '--cluster-port',
      `${await freePort()}`,
    ])
    const admin = new Redis(redis.url)
    await admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383).finally(() => admin.disconnect())
    await expect(serverOn(redis)).rejects.toThrow('this Redis is in cluster mode')
  })

  it('do not start without it, and keep its password out of the message', async ({ expect }) => {
    const port = await freePort()
    const server = startReckon(['serve', '--port', '0', '--redis', `redis://:hush@127.0.0.1:${port}`])
    expect(await server.exited).toBe(1)
    expect(server.output()).toMatch(new RegExp(`^.*cannot use Redis at 127.0.0.1:${port} .*\n$`))
    expect(server.output()).not.toContain('hush')
  })
})

import { expect, onTestFinished, test } from 'vitest'
import { listRooms } from '../peer/node.js'
import { Client, member } from './testing/client.js'
import { testServer } from './testing/server.js'

const profileOf = (client) => new Map(client.received[0].profiles).get(client.id)

async function join(url, fields) {
  const client = await member(url, fields)
  onTestFinished(() => client.close())
  return client
}

test('a key gives one player id in a room on any server, and nobody is told the key', async () => {
  const playerKey = 'the-secret-key-of-ann'
  const [first, second] = [await testServer(), await testServer()]
  const witness = await join(first.url)
  const nodes = [
    await join(first.url, { playerKey }),
    await join(second.url, { playerKey }),
    await join(second.url, { playerKey, room: 'cellar' }),
  ]
  const [id, sameRoom, otherRoom] = nodes.map((node) => profileOf(node).playerId)
  expect([sameRoom === id, otherRoom === id]).toEqual([true, false])
  expect((await witness.next('view')).profiles).toEqual([[nodes[0].id, profileOf(nodes[0])]])
  expect(JSON.stringify([witness.received, first.logs, await first.rooms()])).not.toContain(playerKey)
})

test('authorize gives the id, the role and the host, whatever the node asks for', async () => {
  const verdicts = {
    guest: { playerId: 'user 1', isHost: false },
    viewer: { role: 'spectator' },
    admin: { playerId: 'user 2', isHost: true },
    mistaken: { ok: false },
  }
  const server = await testServer({ authorize: ({ token }) => verdicts[token] })
  const guest = await join(server.url, { token: 'guest', playerKey: 'its own idea' })
  const viewer = await join(server.url, { token: 'viewer', role: 'player', name: 'Vi' })
  expect(await server.rooms()).toMatchObject([{ name: 'yard', hostId: undefined }])
  const admin = await join(server.url, { token: 'admin' })
  const nodes = [{ playerId: 'user 1' }, { name: 'Vi', role: 'spectator' }, { playerId: 'user 2' }]
  expect(await server.rooms()).toMatchObject([{ hostId: 'user 2', listed: false, nodes }])
  expect(await new Client(server.url).join({ token: 'mistaken' })).toMatchObject({ code: 'unauthorized' })

  guest.send({ type: 'kick', playerIds: [viewer.id], reason: '' })
  expect(await guest.next('warning')).toMatchObject({ code: 'unauthorized' })
  admin.send({ type: 'kick', playerIds: ['user 1'], reason: 'rude' })
  expect(await guest.next('refused')).toMatchObject({ detail: 'kicked', isFinal: true })
  expect(await viewer.next('kicked')).toEqual({ type: 'kicked', playerIds: ['user 1'] })
})

test('the operator kicks, and a node that ignores it loses its socket', async () => {
  const server = await testServer()
  const playerKey = 'the-secret-key-of-ann'
  const [stubborn, witness] = [await join(server.url, { playerKey }), await join(server.url)]
  server.kick('yard', profileOf(stubborn).playerId, 'spam')
  await stubborn.closed
  await witness.until(() => witness.view.arbiter === witness.id)
  expect(witness.view.members).toEqual([witness.id])
  expect((await new Client(server.url).join({ playerKey })).message).toMatch(/kicked.*spam/)
  expect(() => server.kick('yard')).toThrow(/player's id/)
})

test('the lobby pages the rooms that opt in, and only their hosts change what it shows', async () => {
  const { url } = await testServer({ limits: { spectators: 1 } })
  const listing = { data: { map: 'dunes' } }
  const host = await join(url, { room: 'a', password: 'sesame', listing })
  const guest = await join(url, { room: 'a', password: 'sesame', listing: { data: 'mine' } })
  await join(url, { room: 'a', password: 'sesame', role: 'spectator' })
  for (const room of ['b', 'c']) await join(url, { room, listing: { data: null } })
  await join(url, { room: 'private' })
  await join(url, { room: 'private', listing })
  guest.send({ type: 'relist' })
  await guest.sync()

  const first = await listRooms({ url, limit: 2 })
  const second = await listRooms({ url, limit: 2, after: first.next })
  const rooms = [...first.rooms, ...second.rooms].sort((a, b) => a.name.localeCompare(b.name))
  expect([rooms.map(({ name }) => name), second.next]).toEqual([['a', 'b', 'c'], undefined])
  expect(rooms[0]).toEqual({ name: 'a', players: 2, spectators: 1, maxPlayers: 32, locked: true, ...listing })

  host.send({ type: 'relist' })
  await host.sync()
  expect((await listRooms({ url })).rooms).toHaveLength(2)
})

test('listRooms names what is wrong', async () => {
  const server = await testServer({ limits: { listsPerAddressPerS: 1 } })
  const { url } = server
  await expect(listRooms({ url, limit: 51 })).rejects.toThrow(/from 1 to 50/)
  const answers = await Promise.allSettled(Array.from({ length: 30 }, () => listRooms({ url })))
  const refused = answers.filter(({ reason }) => reason?.code === 'rate-limited')
  expect(refused.length).toBeGreaterThan(0)
  expect(refused.length).toBeLessThanOrEqual(20)
  await server.close()
  await expect(listRooms({ url })).rejects.toMatchObject({ code: 'server-unreachable' })
})

import { describe, expect, test } from 'vitest'
import { Client, member } from '../testing/client.js'
import { testServer } from '../testing/server.js'

const roomOf = (client) => client.received[0].room
const race = { room: undefined, match: { mode: 'race' }, maxPlayers: 4 }

describe('spectators', () => {
  const watch = (url, token) => new Client(url).join({ role: 'spectator', token })

  test('are admitted only if the server is told to, or authorize makes them', async () => {
    const authorize = ({ token }) => (token === 'ticket' ? { role: 'spectator' } : true)
    const { url } = await testServer({ authorize })
    expect(await watch(url)).toMatchObject({
      code: 'room-full',
      message: expect.stringContaining('--max-spectators'),
    })
    expect(await watch(url, 'ticket')).toMatchObject({ type: 'welcome' })
    const [none, one] = await Promise.all(
      [0, 1].map((spectators) => testServer({ authorize, limits: { spectators } })),
    )
    const answers = [await watch(none.url, 'ticket'), await watch(one.url), await watch(one.url, 'ticket')]
    expect(answers.map(({ type }) => type)).toEqual(['refused', 'welcome', 'refused'])
  })
})

describe('passwords', () => {
  test('a crowd with the right one is not slowed', async () => {
    const { url } = await testServer()
    const nodes = await Promise.all(Array.from({ length: 30 }, () => member(url, { password: 'sesame' })))
    await nodes[0].until(() => nodes[0].view.members.length === 30)
  })

  test('guesses are slowed for one room, even with a made-up view, and a member is not', async () => {
    const { url } = await testServer()
    const right = { password: 'sesame', playerKey: 'the key of a member' }
    await Promise.all([member(url, right), member(url, { room: 'other', password: 'pw' })])
    const [answers, guessers] = [[], []]
    for (let index = 0; index < 40; index++) {
      const former = await member(url, { room: `scratch ${index}` })
      const fields = { ...(index % 2 ? former.credentials : {}), room: 'yard', password: `guess ${index}` }
      guessers.push([new Client(url), fields])
    }
    const all = guessers.map(([client, fields]) => client.join(fields).then((answer) => answers.push(answer)))
    await expect.poll(() => answers.length, { timeout: 20_000 }).toBeGreaterThanOrEqual(10)
    await Promise.all([member(url, right), member(url, { room: 'other', password: 'pw' })])
    expect(answers.length).toBeLessThan(40)
    await Promise.all(all)
    expect(answers.filter(({ code }) => code === 'rate-limited').length).toBeGreaterThanOrEqual(15)
    await member(url, { password: 'sesame' })
  })
})

describe('a quick match', () => {
  test('seats a rush in full rooms, and finds a kept player its closed room', async () => {
    const server = await testServer()
    const keyed = (index) => ({ ...race, playerKey: `key ${index}`, keepForMs: 30_000 })
    const nodes = await Promise.all(
      Array.from({ length: 22 }, (_, index) => member(server.url, keyed(index))),
    )
    const rooms = await server.rooms()
    expect(rooms.map(({ nodes }) => nodes.length).sort()).toEqual([2, 4, 4, 4, 4, 4])

    const small = rooms.find(({ nodes }) => nodes.length === 2)
    const [host, guest] = small.nodes.map(({ id }) => nodes.find((node) => node.id === id))
    host.send({ type: 'set-open', isOpen: false })
    expect(await guest.next('terms')).toMatchObject({ terms: { isOpen: false, maxPlayers: 4 } })
    guest.send({ type: 'leave' })
    await guest.closed
    expect(roomOf(await member(server.url, race))).not.toBe(small.name)
    expect(roomOf(await member(server.url, keyed(nodes.indexOf(guest))))).toBe(small.name)
  })

  test('shows authorize the match, which opens no room outside its pool', async () => {
    const asked = []
    const authorize = ({ room, match }) => asked.push(room) && match?.mode === 'race'
    const { url } = await testServer({ authorize })
    const node = await member(url, race)
    await member(url, { ...node.credentials, room: roomOf(node) })
    expect([roomOf(node).startsWith(asked[0]), asked[1]]).toEqual([true, roomOf(node)])
    expect(await new Client(url).join({ ...race, room: 'private' })).toMatchObject({ code: 'bad-message' })
    expect(await new Client(url).join({ ...race, match: 'tag' })).toMatchObject({ code: 'unauthorized' })
  })

  test('is refused by name if it is malformed, or asked for too often', async () => {
    const { url } = await testServer({ limits: { matchesPerAddressPerS: 1 } })
    for (const match of [undefined, null, 'x'.repeat(600)])
      expect((await new Client(url).join({ ...race, match })).message).toContain('"match"')
    const answers = await Promise.all(Array.from({ length: 30 }, () => new Client(url).join(race)))
    const refused = answers.filter(
      ({ code, message }) => code === 'rate-limited' && /matches a second/.test(message),
    )
    expect(refused.length).toBeGreaterThan(0)
    expect(refused.length).toBeLessThanOrEqual(20)
  })
})

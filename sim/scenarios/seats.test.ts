import { describe, expect, test } from 'vitest'
import { createSimulation } from '../index.js'

const position = { x: 0, y: 0, z: 0 }
const keyOf = (name) => `the secret key of ${name}`

function setUp(options = {}) {
  const sim = createSimulation({ link: 'typical', ...options })
  const join = (name, more = {}) => sim.join({ name, playerKey: keyOf(name), ...more })
  return { sim, join }
}

/** How many players each room has, largest first. */
function sizesOf(rooms) {
  const names = rooms.map(({ roomName }) => roomName)
  return [...new Set(names)].map((name) => names.filter((each) => each === name).length).sort((a, b) => b - a)
}

describe('the host', () => {
  test('stays the host through a reload and a restart of the server, and nobody can kick meanwhile', async () => {
    const { sim, join } = setUp()
    const [founder, guest] = [join('founder'), join('guest')]
    const changes = []
    guest.on('error', () => {})
    guest.on('host', (hostId) => changes.push(hostId))
    await sim.advance(2000)
    founder.leave()
    await sim.advance(5000)
    await expect(guest.kick(founder.playerId)).rejects.toMatchObject({ code: 'unauthorized' })
    const back = join('founder')
    await sim.advance(3000)
    sim.stopServer()
    sim.startServer()
    await sim.advance(40_000)
    expect([changes, back.hostId]).toEqual([[], founder.playerId])
    const kicked = back.kick(guest.playerId)
    await sim.advance(1000)
    await kicked
  })

  test.each([
    ['after 15 s if it has a key', keyOf('founder'), 15_000],
    ['at once if it has none', undefined, 0],
  ])('gives way to the oldest player %s', (_, playerKey, waitMs) => {
    const { sim, join } = setUp()
    const [founder, second, third] = [join('founder', { playerKey }), join('second'), join('third')]
    sim.run(2000)
    founder.leave()
    sim.run(waitMs)
    expect(third.hostId).toBe(founder.playerId)
    sim.run(1000)
    expect([third.hostId, join('founder').hostId]).toEqual([second.playerId, second.playerId])
  })
})

describe('a seat in a full room', () => {
  function fullRoom(keepForMs) {
    const { sim, join } = setUp()
    const [host, player] = [join('host', { maxPlayers: 2 }), join('player', { maxPlayers: 9 })]
    const avatar = player.spawn({ position, keepForMs })
    sim.run(3000)
    return { sim, join, host, player, avatar }
  }

  test.each(['leave', 'crash'])('is held for a player with a kept entity, after a %s', (how) => {
    const { sim, join, player, avatar } = fullRoom(60_000)
    if (how === 'leave') player.leave()
    else sim.crash(player)
    sim.run(40_000)
    expect(() => join('stranger')).toThrow('its maxPlayers is 2, and some seats are held')
    join('player').leave()
    sim.run(1000)
    expect(() => join('stranger')).toThrow('the room is full')
    const back = join('player')
    sim.run(8000)
    expect([back.maxPlayers, back.owned.has(avatar.id)]).toEqual([2, true])
  })

  test.each([
    ['the wait is over', ({ sim }) => sim.run(11_000), () => {}],
    ['the player is kicked', ({ host, player }) => void host.kick(player.playerId).catch(() => {}), () => {}],
    ['the entity was despawned', () => {}, ({ avatar }) => avatar.despawn()],
  ])('is free if %s', (_, after, before) => {
    const room = fullRoom(10_000)
    before(room)
    room.player.leave()
    after(room)
    room.sim.run(1000)
    expect(room.join('stranger').roomName).toBe('default')
  })
})

describe('a quick match', () => {
  const race = { match: { mode: 'race', laps: 3 }, maxPlayers: 4 }

  test('fills rooms of an equal match, the fullest first', () => {
    const { sim, join } = setUp()
    const rooms = [...'abcdefghij'].map((name) => join(name, race))
    const other = join('k', { match: { mode: 'tag' }, maxPlayers: 99 })
    sim.run(3000)
    expect([sizesOf([...rooms, other]), rooms[0].peers.size, other.maxPlayers]).toEqual([[4, 4, 2, 1], 3, 32])
    rooms[5].leave()
    sim.run(1000)
    const reordered = { match: { laps: 3, mode: 'race' } }
    expect([join('l', reordered).roomName, join('m', race).roomName]).toEqual([
      rooms[4].roomName,
      rooms[9].roomName,
    ])
  })

  test('passes a closed room by, also after a restart, but brings a kept player and a friend to it', () => {
    const { sim, join } = setUp()
    const [host, player] = [join('host', race), join('player', race)]
    const { id } = player.spawn({ position, keepForMs: 30_000 })
    expect(() => player.setOpen(false)).toThrow('only the host can open or close the room')
    host.setOpen(false)
    sim.run(3000)
    sim.stopServer()
    sim.startServer()
    sim.run(20_000)
    player.leave()
    sim.run(1000)
    const stranger = join('stranger', race)
    const [back, friend] = [join('player', race), join('friend', { room: host.roomName })]
    sim.run(8000)
    expect([sizesOf([host, back, friend, stranger]), back.owned.has(id), friend.maxPlayers]).toEqual([
      [3, 1],
      true,
      4,
    ])
    host.setOpen(true)
    sim.run(1000)
    expect(join('late', race).roomName).toBe(host.roomName)
  })

  test('gives away no seat whose player has only lost the server, and never returns a kicked player', async () => {
    const { sim, join } = setUp()
    const duel = { match: 'duel', maxPlayers: 2 }
    const [host, player] = [join('host', duel), join('player', { ...duel, playerKey: undefined })]
    await sim.advance(2000)
    sim.setServerReachable(player, false)
    await sim.advance(30_000)
    const third = join('third', duel)
    sim.setServerReachable(player, true)
    await sim.advance(10_000)
    expect([third.roomName === host.roomName, player.server]).toEqual([false, 'connected'])

    const pest = join('pest', duel)
    pest.on('error', () => {})
    void third.kick(pest.playerId)
    await sim.advance(3000)
    expect(sizesOf([third, join('pest', duel)])).toEqual([1, 1])
  })

  test.each([
    [{ match: () => {} }, 'match must be JSON of up to 512 characters'],
    [{ match: { map: 'x'.repeat(600) } }, 'match must be JSON of up to 512 characters'],
    [{ match: null }, 'match must be JSON'],
    [{ match: 1, room: 'mine' }, 'match picks a room'],
    [{ match: 1, password: 'sesame' }, 'match picks a room'],
    [{ maxPlayers: 0 }, 'maxPlayers must be a whole number from 1 to 256'],
  ])('refuses %o by name', (options, message) => {
    expect(() => setUp().sim.join(options)).toThrow(message)
  })
})

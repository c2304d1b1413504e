import { describe, expect, test } from 'vitest'
import * as z from 'zod'
import { collect, ORIGIN, settle, startRoom, TYPICAL, until } from '../../peer/ledger/testing/rooms.js'
import { createSimulation } from '../index.js'

const keyOf = (name) => `the-secret-key-of-${name}`
const AWAY = { x: 3, y: 0, z: 4 }

async function startPlayers(names, options = {}) {
  const sim = createSimulation({ link: TYPICAL })
  function join(name, more = {}) {
    const room = sim.join({ name, playerKey: keyOf(name), ...options, ...more })
    // Being replaced or kicked is reported as an error too.
    room.on('error', (error) => expect(error.detail).toBeDefined())
    return room
  }
  const rooms = []
  for (const name of names) {
    rooms.push(join(name))
    await sim.advance(500)
  }
  await until(sim, () => rooms.every((room) => room.ledger.voting))
  return { sim, rooms, join }
}

describe('a player', () => {
  test('has one id through a reload and a restart of the server, and is named by the time that it joins', async () => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
    const [ann, bob] = rooms
    const joined = []
    ann.on('join', ({ name, playerId, role }) => joined.push({ name, playerId, role }))
    bob.leave()
    sim.stopServer()
    sim.startServer()
    await sim.advance(3000)
    const again = join('bob')
    await sim.advance(2000)

    expect(again.id).not.toBe(bob.id)
    expect(joined).toEqual(Array(2).fill({ name: 'bob', playerId: bob.playerId, role: 'player' }))
    expect(again.playerId).toBe(bob.playerId)
    expect(join('bob', { room: 'another' }).playerId).not.toBe(bob.playerId)
    const keyless = sim.join()
    expect(keyless.playerId).toBe(keyless.id)
  })

  test('is named by transactions, claims and entities, and may release what its last node claimed', async () => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
    const [ann, bob] = rooms
    const [transactions, claims] = [collect(ann, 'transaction'), collect(ann, 'claim')]
    const { id } = bob.spawn({ position: ORIGIN })
    await settle(sim, Promise.all([bob.transact('score'), bob.claim('seat')]))
    await sim.advance(500)
    expect(transactions).toMatchObject([{ from: bob.id, playerId: bob.playerId }])
    expect(claims.at(-1)).toEqual({ key: 'seat', holder: bob.id, playerId: bob.playerId, taken: true })
    expect(ann.replicas.get(id).playerId).toBe(bob.playerId)

    const again = join('bob')
    expect(await settle(sim, again.release('seat'))).toBe(true)
  })

  test('keeps its newer node, even if the older one was offline and comes back later', async () => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
    const [ann, bob] = rooms
    const closes = collect(bob, 'close')
    sim.setServerReachable(bob, false)
    await sim.advance(30_000)
    const again = join('bob')
    await sim.advance(2000)
    expect([...ann.peers.keys()]).toEqual([again.id])

    sim.setServerReachable(bob, true)
    await sim.advance(5000)
    expect(closes).toMatchObject([{ code: 'unauthorized', detail: 'replaced' }])
    expect([...ann.peers.keys()]).toEqual([again.id])
  })

  test('takes its own seat in a full room, and gets the ledger from its older node', async () => {
    const sim = createSimulation({ link: TYPICAL, maxRoomSize: 1 })
    const first = sim.join({ playerKey: keyOf('ann') })
    await settle(sim, first.claim('medkit'))
    const second = sim.join({ playerKey: keyOf('ann') })
    await sim.advance(5000)
    expect(second.playerOf('medkit')).toBe(second.playerId)
    expect(second.ledger.voting).toBe(true)
  })

  test('needs a key that is hard to guess, and the error does not quote it', () => {
    expect(() => createSimulation().join({ playerKey: 'hunter2' })).toThrow(
      /^playerKey must be (?!.*hunter2)/,
    )
  })
})

describe('an entity with keepForMs', () => {
  const spawnKept = (room, more = {}) =>
    room.spawn({ position: AWAY, keepForMs: 30_000, fields: { hp: 7 }, ...more })

  test.each([
    ['leaves', (_sim, room) => room.leave(), 3000],
    ['reloads at once', (_sim, room) => room.leave(), 0],
    ['crashes', (sim, room) => sim.crash(room), 500],
    ['is still running', () => {}, 0],
  ])('goes back to its player when the old node %s', async (_, end, awayMs) => {
    for (const leaverIndex of [0, 2]) {
      const names = ['ann', 'bob', 'cat']
      const { sim, rooms, join } = await startPlayers(names)
      const [leaver, witness] = [rooms[leaverIndex], rooms[1]]
      const { id } = spawnKept(leaver, { preset: 'character' })
      await sim.advance(1000)
      const replica = witness.replicas.get(id)
      const [despawns, owners] = [collect(witness, 'despawn'), collect(witness, 'owner')]
      end(sim, leaver)
      await sim.advance(awayMs)

      const again = join(names[leaverIndex])
      const [entity, ...others] = await settle(sim, again.reclaimed())
      expect(others).toEqual([])
      expect(entity).toMatchObject({ id, isMine: true, frozen: false, persistent: false, fields: { hp: 7 } })
      expect(entity.position).toEqual(AWAY)
      expect(again.owned.get(id)).toBe(entity)
      entity.teleport({ position: ORIGIN })
      await sim.advance(2000)
      expect(replica).toMatchObject({ frozen: false, ownerId: again.id, playerId: again.playerId })
      expect(replica.position).toEqual(ORIGIN)
      expect([despawns.length, owners.length]).toEqual([0, 1])
    }
  })

  test('waits frozen on every node, a late joiner and a second custodian too, and then despawns', async () => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob', 'cat'])
    const [ann, bob, cat] = rooms
    const { id } = spawnKept(cat)
    await sim.advance(1000)
    cat.leave()
    await sim.advance(5000)
    const late = join('dan')
    await sim.advance(5000)
    const expectWaiting = (room) => {
      const waiting = { frozen: true, isMine: false, ownerId: cat.id, playerId: cat.playerId }
      expect(room.replicas.get(id)).toMatchObject(waiting)
      expect(room.owned.size).toBe(0)
    }
    for (const room of [ann, bob, late]) expectWaiting(room)
    expect(await settle(sim, bob.requestOwnership(bob.replicas.get(id)))).toBe(false)
    expect(await settle(sim, late.reclaimed())).toEqual([])

    ann.leave()
    await sim.advance(18_000)
    for (const room of [bob, late]) expectWaiting(room)
    await sim.advance(5000)
    expect([bob.replicas.size, late.replicas.size]).toEqual([0, 0])
  })

  test('passes to the arbiter after the wait if it is also persistent', async () => {
    const { sim, rooms } = await startPlayers(['ann', 'bob', 'cat'])
    const [ann, bob, cat] = rooms
    const { id } = spawnKept(cat, { persistent: true })
    await sim.advance(1000)
    cat.leave()
    await sim.advance(33_000)
    expect(ann.owned.get(id)).toMatchObject({ isMine: true, frozen: false })
    expect(bob.replicas.get(id)).toMatchObject({ ownerId: ann.id, frozen: false })
  })

  test('goes back to a node that slept for longer than its peers wait', async () => {
    const { sim, rooms } = await startPlayers(['ann', 'bob'])
    const entity = spawnKept(rooms[1])
    await sim.advance(1000)
    sim.sleep(rooms[1], 35_000)
    await sim.advance(45_000)
    expect(entity).toMatchObject({ isMine: true, present: true, frozen: false })
    expect(rooms[0].replicas.get(entity.id)).toMatchObject({ frozen: false, ownerId: rooms[1].id })
  })
})

describe('the host', () => {
  test('is the oldest player, and only it can kick', async () => {
    const { sim, rooms } = await startPlayers(['ann', 'bob', 'cat'])
    const [ann, bob, cat] = rooms
    expect(rooms.map((room) => room.hostId)).toEqual(Array(3).fill(ann.playerId))
    await expect(bob.kick(cat.playerId)).rejects.toMatchObject({ code: 'unauthorized' })
    expect(() => ann.kick(cat.id)).toThrow(/not its node's id/)
    const hosts = collect(cat, 'host')
    ann.leave()
    await sim.advance(16_000)
    expect(hosts).toEqual([bob.playerId])
  })

  test('kicks for as long as the room lasts, through a restart of the server', async () => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob', 'cat'])
    const [ann, bob, cat] = rooms
    const closes = collect(cat, 'close')
    cat.on('error', () => {})
    cat.spawn({ position: ORIGIN, keepForMs: 600_000 })
    await sim.advance(1000)
    await settle(sim, ann.kick(cat.playerId, 'camping'))
    await sim.advance(2000)
    expect(closes).toMatchObject([{ detail: 'kicked', message: expect.stringMatching(/camping/) }])
    expect([bob.peers.size, bob.replicas.size]).toEqual([1, 0])
    expect(() => join('cat')).toThrow(/kicked.*camping/)

    sim.stopServer()
    sim.startServer()
    await sim.advance(5000)
    expect(() => join('cat')).toThrow(/kicked/)
    for (const room of [ann, bob]) room.leave()
    await sim.advance(16_000)
    expect(join('cat').playerId).toBe(cat.playerId)
  })

  test('kicks a node that the server cannot reach, since its peers drop their links', async () => {
    const { sim, rooms } = await startPlayers(['ann', 'bob', 'cat'])
    const [ann, bob, cat] = rooms
    sim.setServerReachable(cat, false)
    await sim.advance(30_000)
    expect(bob.peers.has(cat.id)).toBe(true)
    await settle(sim, ann.kick(cat.playerId))
    await sim.advance(1000)
    expect(bob.peers.has(cat.id)).toBe(false)
  })
})

describe('a spectator', () => {
  test('sees everything, changes nothing, and has no link to another', async () => {
    const { sim, rooms, join } = await startPlayers(['ann'])
    const [ann] = rooms
    const count = (room) => room.share('count', 0, (n) => n + 1)
    count(ann)
    const ball = ann.spawn({ position: AWAY })
    const [eve, fay] = ['eve', 'fay'].map((name) => join(name, { role: 'spectator' }))
    const seen = count(fay)
    await settle(sim, ann.transact('add'))
    await sim.advance(3000)

    expect([...ann.peers.values()].map(({ role }) => role)).toEqual(['spectator', 'spectator'])
    expect([...eve.peers.keys()]).toEqual([ann.id])
    expect([seen.value, eve.ledger.voting, eve.replicas.size]).toEqual([1, false, 1])
    expect(() => eve.spawn({ position: ORIGIN })).toThrow(/spectator cannot spawn/)
    expect(() => eve.transact('add')).toThrow(/spectator cannot transact/)
    const asked = [
      eve.claim('seat'),
      eve.requestOwnership(eve.replicas.get(ball.id)),
      ann.giveOwnership(ball, eve.id),
    ]
    expect(await settle(sim, Promise.all(asked))).toEqual([false, false, false])
  })

  test('may come first, and keeps the ledger while the only player reloads', async () => {
    const sim = createSimulation({ link: TYPICAL })
    const watchers = [sim.join({ role: 'spectator' }), sim.join({ role: 'spectator' })]
    await sim.advance(10_000)
    const ann = sim.join({ playerKey: keyOf('ann') })
    ann.spawn({ position: AWAY, persistent: true })
    await settle(sim, ann.claim('seat'))
    await sim.advance(3000)
    expect(watchers.map((room) => [room.arbiterId, room.hostId])).toEqual(
      Array(2).fill([ann.id, ann.playerId]),
    )
    const resets = watchers.map((room) => collect(room, 'reset'))
    ann.leave()
    await sim.advance(35_000)
    expect(watchers.map((room) => [room.replicas.size, room.owned.size])).toEqual(Array(2).fill([1, 0]))

    const again = sim.join({ playerKey: keyOf('ann') })
    await sim.advance(5000)
    expect([again.playerOf('seat'), again.arbiterId, resets.flat()]).toEqual([ann.playerId, again.id, []])
    expect([...again.owned.values()]).toMatchObject([{ position: AWAY }])
    expect(Math.abs(again.now() - watchers[1].now())).toBeLessThan(50)
  })

  test('has a limit of its own', () => {
    const sim = createSimulation({ maxRoomSize: 1 })
    for (let count = 0; count < 100; count++) sim.join({ role: 'spectator' })
    expect(() => sim.join({ role: 'spectator' })).toThrow(/100 spectators/)
    expect(sim.join().peers.size).toBe(100)
    expect(() => sim.join()).toThrow(/1 nodes/)
  })
})

describe('guards', () => {
  test.each([
    [{ preset: 'character' }, false],
    [{ preset: 'pointer' }, false],
    [{ transferable: false }, false],
    [{ preset: 'character', transferable: true }, true],
    [{}, true],
  ])('an entity with %o can be requested: %s', async (options, isTaken) => {
    const { sim, rooms } = await startRoom(2)
    const entity = rooms[0].spawn({ position: ORIGIN, ...options })
    await sim.advance(1000)
    expect(await settle(sim, rooms[1].requestOwnership(rooms[1].replicas.get(entity.id)))).toBe(isTaken)
  })

  test('a field that breaks the schema costs only itself, and names the peer', async () => {
    const kinds = { avatar: { fields: z.object({ hp: z.number().max(100), name: z.string() }) } }
    const { sim, rooms, join } = await startPlayers(['ann'], { kinds })
    const refusals = collect(rooms[0], 'refused')
    const cheat = join('bob', { kinds: {} })
    const avatar = cheat.spawn({ kind: 'avatar', position: ORIGIN, fields: { hp: 50, name: 'a' } })
    await sim.advance(3000)
    avatar.setFields({ hp: 9000, name: 'b' })
    await sim.advance(1000)
    avatar.setFields({ name: 'c' })
    const late = join('cat')
    const lateRefusals = collect(late, 'refused')
    await sim.advance(3000)

    expect(rooms[0].replicas.get(avatar.id).fields).toEqual({ hp: 50, name: 'c' })
    expect(late.replicas.get(avatar.id).fields).toEqual({ name: 'c' })
    const refusal = {
      what: 'fields',
      from: cheat.id,
      playerId: cheat.playerId,
      reason: expect.stringMatching(/hp/),
    }
    expect([refusals, lateRefusals]).toMatchObject([[refusal], [refusal]])
    avatar.setFields({ hp: 60 })
    await sim.advance(1000)
    expect(late.replicas.get(avatar.id).fields).toEqual({ hp: 60, name: 'c' })
  })

  test.each([
    ['vehicle', 5, false],
    ['character', 5, false],
    ['vehicle', 8, true],
    ['character', 8, true],
  ])(
    'a %s that darts about at %d m/s against a maxSpeed of 5 is refused: %s',
    async (preset, speed, isRefused) => {
      const { sim, rooms } = await startRoom(2, { options: { kinds: { runner: { preset, maxSpeed: 5 } } } })
      const refusals = collect(rooms[1], 'refused')
      const position = { ...ORIGIN }
      const runner = rooms[0].spawn({ kind: 'runner', position })
      rooms[0].onStep((dtS, timeMs) => {
        const turn = Math.floor(timeMs / 700)
        const stride = turn % 5 === 0 ? 0 : speed * dtS
        position.x += stride * Math.cos(turn * turn)
        position.z += stride * Math.sin(turn * turn)
        runner.move({ position })
      })
      await sim.advance(30_000)
      expect(refusals.length > 0).toBe(isRefused)
    },
  )

  test('checkMotion keeps a replica where it last was allowed to be', async () => {
    const checkMotion = ({ position }) => position.y < 10 || 'nobody can fly'
    const { sim, rooms } = await startRoom(2, { options: { kinds: { runner: { checkMotion } } } })
    const refusals = collect(rooms[1], 'refused')
    const runner = rooms[0].spawn({ kind: 'runner', position: AWAY })
    await sim.advance(1000)
    runner.teleport({ position: { x: 0, y: 50, z: 0 } })
    await sim.advance(1000)
    const replica = rooms[1].replicas.get(runner.id)
    expect(replica.position).toEqual(AWAY)
    expect(refusals[0]).toMatchObject({
      what: 'motion',
      from: rooms[0].id,
      entity: replica,
      reason: 'nobody can fly',
    })
    runner.teleport({ position: ORIGIN })
    await sim.advance(1000)
    expect(replica.position).toEqual(ORIGIN)
  })
})

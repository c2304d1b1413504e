import { describe, expect, it } from 'vitest'
import { collect, ORIGIN, settle, startRoom, until } from '../ledger/testing/rooms.js'

const LOSSLESS = { delayMs: 65, jitterMs: 0, loss: 0 }
const on = (room, { id }) => room.owned.get(id) ?? room.replicas.get(id)

/** The second of the nodes, which is not the arbiter, spawns it. */
async function startWithCrate(count, options = {}, link = LOSSLESS, seed = 1) {
  const { sim, rooms } = await startRoom(count, { link, seed })
  const crate = rooms[1].spawn({ position: ORIGIN, ...options })
  await until(sim, () => rooms.every((room) => on(room, crate)))
  return { sim, rooms, crate }
}

describe('a despawn is final', () => {
  it.each([false, true])(
    'whenever it races a request, which is told false (persistent: %s)',
    async (persistent) => {
      for (const afterMs of [0, 30, 60]) {
        const { sim, rooms, crate } = await startWithCrate(3, { persistent })
        const appearances = rooms.flatMap((room) => ['enter', 'owner'].map((name) => collect(room, name)))
        const request = rooms[2].requestOwnership(on(rooms[2], crate))
        await sim.advance(afterMs)
        expect(crate.isMine).toBe(true)
        crate.despawn()
        expect(await settle(sim, request, 2000)).toBe(false)
        await sim.advance(30_000)
        expect(rooms.filter((room) => on(room, crate))).toEqual([])
        expect(appearances.slice(4).flat()).toEqual([])
      }
    },
  )

  it('when the owner leaves at once and its links deliver nothing', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true })
    const [a, b, c] = rooms
    for (const room of [a, c]) sim.setLink(b, room, { loss: 1 })
    crate.despawn()
    b.leave()
    await sim.advance(30_000)
    expect([on(a, crate), on(c, crate)]).toEqual([undefined, undefined])
  })

  it('when the last voter despawns and leaves while the other player is offline', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    const loot = a.spawn({ position: ORIGIN, persistent: true })
    await until(sim, () => on(b, loot))
    sim.setLink(a, b, { loss: 1 })
    sim.setServerReachable(b, false)
    await sim.advance(30_000)
    loot.despawn()
    a.leave()
    await sim.advance(10_000)
    sim.setServerReachable(b, true)
    await sim.advance(30_000)
    expect(on(b, loot)).toBeUndefined()
  })

  it('when the owner crashes, and only a bystander heard of it', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true })
    const [a, b, c] = rooms
    sim.setLink(a, b, { loss: 1 })
    crate.despawn()
    await sim.advance(200)
    sim.crash(b)
    await sim.advance(40_000)
    expect([on(a, crate), on(c, crate)]).toEqual([undefined, undefined])
  })

  it('for a node that was away for more despawns than the ledger lists, and meets only newcomers', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true })
    const [a, b, away] = rooms
    for (const room of [a, b]) sim.setLink(away, room, { loss: 1 })
    sim.sleep(away, 90_000)
    await sim.advance(30_000)
    crate.despawn()
    for (let count = 0; count < 1500; count++) b.spawn({ position: ORIGIN, persistent: true }).despawn()
    await sim.advance(10_000)
    const newcomer = sim.join()
    await until(sim, () => newcomer.ledger.voting)
    for (const room of [a, b]) room.leave()
    await sim.advance(100_000)
    expect([away.ledger.voting, on(away, crate), on(newcomer, crate)]).toEqual([true, undefined, undefined])
  })
})

describe('what an owner set reaches the next one', () => {
  it.each([LOSSLESS, 'bad'])(
    'so a count that each owner adds to is exact, however fast it changes hands (%o)',
    async (link) => {
      const { sim, rooms, crate } = await startWithCrate(
        4,
        { fields: { count: 0 }, channels: { count: 0 } },
        link,
      )
      const owners = new Set()
      let count = 0
      for (let frame = 0; frame < 1500; frame++) {
        for (const [index, room] of rooms.entries()) {
          const entity = on(room, crate)
          if (!entity.isMine && frame % (5 + index) === 0) room.requestOwnership(entity)
          if (!entity.isMine) continue
          entity.setFields({ count: entity.fields.count + 1 })
          entity.setChannels({ count: entity.channels.count + 1 })
          owners.add(room)
          count += 1
        }
        await sim.advance(16)
      }
      await sim.advance(10_000)
      expect(owners.size).toBeGreaterThan(2)
      for (const room of rooms)
        expect(on(room, crate)).toMatchObject({ fields: { count }, channels: { count } })
    },
  )

  it('by the time that its request resolves: fields, channels, scale and parent', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { fields: { coins: 1, lid: 'shut' } })
    const cart = rooms[0].spawn({ position: ORIGIN })
    await until(sim, () => rooms.every((room) => on(room, cart)))
    const taken = on(rooms[2], crate)
    const seen = rooms[2].requestOwnership(taken).then(() => taken.toJSON())
    await sim.advance(60)
    expect(crate.isMine).toBe(true)
    crate.setFields({ coins: 2 })
    crate.deleteFields('lid')
    crate.attach(on(rooms[1], cart))
    crate.move({ position: ORIGIN, scale: 3, channels: { glow: 0.5, clip: 'open' } })
    const state = await settle(sim, seen, 500)
    expect(state).toMatchObject({
      isMine: true,
      parentId: cart.id,
      scale: { x: 3 },
      channels: { glow: 0.5, clip: 'open' },
    })
    expect(state.fields).toEqual({ coins: 2 })
  })

  it('late, if it was cut off: even two owners on, and except where they wrote themselves', async () => {
    const { sim, rooms, crate } = await startWithCrate(4, { fields: { coins: 1, lid: 'shut' } })
    const [a, b, c, d] = rooms
    const cart = a.spawn({ position: ORIGIN })
    await until(sim, () => rooms.every((room) => on(room, cart)))
    for (const room of [a, c, d]) sim.setLink(b, room, { loss: 1 })
    expect(await settle(sim, c.requestOwnership(on(c, crate)), 8000)).toBe(true)
    on(c, crate).setFields({ lid: 'open' })
    await sim.advance(500)
    expect(await settle(sim, d.requestOwnership(on(d, crate)))).toBe(true)
    crate.setFields({ coins: 2, lid: 'broken' })
    crate.setChannels({ clip: 'shake' })
    crate.attach(on(b, cart))

    for (const room of [a, c, d]) sim.setLink(b, room, { loss: 0 })
    await sim.advance(20_000)
    for (const room of rooms) {
      const expected = {
        ownerId: d.id,
        fields: { coins: 2, lid: 'open' },
        channels: { clip: 'shake' },
        parentId: cart.id,
      }
      expect(on(room, crate).toJSON()).toMatchObject(expected)
    }
  })

  it('late, if its release overtakes that of the owner in between', async () => {
    const { sim, rooms, crate } = await startWithCrate(4, { fields: { coins: 1 } })
    const [a, b, c, d] = rooms
    const setLoss = (room, loss) => {
      for (const other of [a, d]) sim.setLink(room, other, { loss })
    }
    sim.setLink(b, c, { loss: 1 })
    setLoss(b, 1)
    await settle(sim, c.requestOwnership(on(c, crate)))
    await sim.advance(500)
    setLoss(c, 1)
    await settle(sim, d.requestOwnership(on(d, crate)))
    crate.setFields({ coins: 2 })
    setLoss(b, 0)
    await sim.advance(25_000)
    setLoss(c, 0)
    await sim.advance(25_000)
    expect(on(d, crate)).toMatchObject({ isMine: true, fields: { coins: 2 } })
  })

  it('even if it crashes, and the next one never drew what it was sent', async () => {
    const { sim, rooms, crate } = await startWithCrate(2, {
      persistent: true,
      channels: { clip: 'shut', glow: 0 },
    })
    crate.setChannels({ clip: 'open', glow: 1 })
    await sim.advance(1000)
    sim.crash(rooms[1])
    await until(sim, () => on(rooms[0], crate).isMine)
    expect(on(rooms[0], crate).channels).toEqual({ clip: 'open', glow: 1 })
  })

  it('who joins only after all that knew the entity have left', async () => {
    const { sim, rooms } = await startRoom(1)
    const [door, vase] = ['door', 'vase'].map((key) => rooms[0].declare(key, { position: ORIGIN }))
    const watcher = sim.join({ role: 'spectator' })
    await until(sim, () => on(watcher, door) && on(watcher, vase))
    door.setFields({ isOpen: true })
    vase.despawn()
    rooms[0].leave()
    await sim.advance(1000)
    const next = sim.join()
    watcher.leave()
    await sim.advance(5000)
    for (const key of ['door', 'vase']) next.declare(key, { position: ORIGIN })
    await sim.advance(2000)
    expect([...next.owned.values()]).toMatchObject([{ id: door.id, fields: { isOpen: true } }])
  })

  it('and a rider that waited unseen for its parent does not appear once its last owner has gone', async () => {
    const { sim, rooms } = await startRoom(4)
    const [driver, watcher, giver, taker] = rooms
    const spawns = collect(watcher, 'spawn')
    for (const room of [driver, taker]) sim.setLink(watcher, room, { loss: 1 })
    const cart = driver.spawn({ position: ORIGIN })
    await until(sim, () => on(giver, cart))
    const rider = giver.spawn({ position: ORIGIN, parent: on(giver, cart) })
    await sim.advance(500)
    await settle(sim, giver.giveOwnership(rider, taker.id))
    await sim.advance(500)
    taker.leave()
    sim.setLink(watcher, driver, { loss: 0 })
    await sim.advance(30_000)
    expect(spawns.map(({ id }) => id)).toEqual([cart.id])
  })

  it('except a late attachment that would now make a cycle', async () => {
    const { sim, rooms, crate } = await startWithCrate(3)
    const [a, b, c] = rooms
    const cart = c.spawn({ position: ORIGIN })
    await until(sim, () => rooms.every((room) => on(room, cart)))
    for (const room of [a, c]) sim.setLink(b, room, { loss: 1 })
    await settle(sim, c.requestOwnership(on(c, crate)))
    cart.attach(on(c, crate))
    crate.attach(on(b, cart))
    for (const room of [a, c]) sim.setLink(b, room, { loss: 0 })
    await sim.advance(20_000)
    for (const room of rooms) {
      expect([on(room, crate).parent, on(room, cart).parent?.id]).toEqual([undefined, crate.id])
      expect(room.stats().droppedMessages).toBe(0)
    }
  })

  it('by way of a bystander, if it leaves while the next owner is offline', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true, fields: { coins: 1 } })
    const [a, b, c] = rooms
    for (const room of [a, b]) sim.setLink(c, room, { loss: 1 })
    sim.setServerReachable(c, false)
    crate.setFields({ coins: 2 })
    await settle(sim, b.giveOwnership(crate, c.id))
    b.leave()
    await sim.advance(5000)
    sim.setLink(c, a, { loss: 0 })
    sim.setServerReachable(c, true)
    await sim.advance(20_000)
    expect([a, c].map((room) => on(room, crate).fields)).toEqual(Array(2).fill({ coins: 2 }))
    expect([a, c].filter((room) => on(room, crate).isMine)).toHaveLength(1)
  })

  it('by way of the server, if it leaves while all the others are offline', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true, fields: { coins: 1 } })
    const [a, b, c] = rooms
    for (const room of [a, c]) {
      sim.setLink(b, room, { loss: 1 })
      sim.setServerReachable(room, false)
    }
    crate.setFields({ coins: 2 })
    b.leave()
    await sim.advance(3000)
    for (const room of [a, c]) sim.setServerReachable(room, true)
    await sim.advance(10_000)
    expect([on(a, crate).fields, on(c, crate).fields]).toEqual([{ coins: 2 }, { coins: 2 }])
  })

  it('if it leaves at once and its links deliver nothing', async () => {
    const { sim, rooms, crate } = await startWithCrate(3, { persistent: true, fields: { coins: 1 } })
    const [a, b, c] = rooms
    for (const room of [a, c]) sim.setLink(b, room, { loss: 1 })
    crate.setFields({ coins: 2 })
    b.leave()
    await sim.advance(5000)
    expect([on(a, crate).isMine, on(c, crate).fields]).toEqual([true, { coins: 2 }])
  })
})

it('a node that leaves is not shown a replica that was still to be drawn', async () => {
  const { sim, rooms } = await startRoom(2, { link: LOSSLESS })
  const spawns = collect(rooms[0], 'spawn')
  rooms[1].spawn({ position: ORIGIN, preset: 'character' })
  await sim.advance(80)
  rooms[0].leave()
  expect(spawns).toEqual([])
})

import { describe, expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, ORIGIN, settle, startRoom, TYPICAL, until } from '../ledger/testing/rooms.js'

const handleOn = (room, id) => room.owned.get(id) ?? room.replicas.get(id)
const ownersOf = (rooms, id) => rooms.map((room) => handleOn(room, id)?.ownerId)

async function startWithCrate(count, options = {}, ownerIndex = 0) {
  const { sim, rooms } = await startRoom(count)
  const { id } = rooms[ownerIndex].spawn({ position: ORIGIN, ...options })
  await until(sim, () => rooms.every((room) => handleOn(room, id)))
  return { sim, rooms, id, crates: rooms.map((room) => handleOn(room, id)) }
}

describe('ownership', () => {
  it('goes to one of three simultaneous requests, and every handle stays valid', async () => {
    const { sim, rooms, id, crates } = await startWithCrate(4)
    const events = rooms.map((room) => collect(room, 'owner'))
    const results = await settle(sim, Promise.all([1, 2, 3].map((n) => rooms[n].requestOwnership(crates[n]))))
    expect(results.filter(Boolean)).toHaveLength(1)

    await sim.advance(2000)
    const winner = rooms[results.indexOf(true) + 1]
    expect(ownersOf(rooms, id)).toEqual(rooms.map(() => winner.id))
    expect(crates.map(({ isMine }) => isMine)).toEqual([false, ...results])
    for (const [index, crate] of crates.entries()) expect(events[index]).toEqual([crate])
  })

  it('is refused while locked, and given away with the lock lifted', async () => {
    const { sim, rooms, crates } = await startWithCrate(3)
    const [a, b, c] = rooms
    expect(await settle(sim, b.requestOwnership(crates[1], { lock: true }))).toBe(true)
    await until(sim, () => c.isLocked(crates[2]))
    expect(await settle(sim, c.requestOwnership(crates[2]))).toBe(false)
    expect(await settle(sim, c.lockOwnership(crates[2], false))).toBe(false)
    expect(await settle(sim, a.giveOwnership(crates[0], c.id))).toBe(false)
    expect(await settle(sim, b.giveOwnership(crates[1], 'nobody'))).toBe(false)

    expect(await settle(sim, b.giveOwnership(crates[1], c.id))).toBe(true)
    await until(sim, () => crates[2].isMine)
    expect(c.isLocked(crates[2])).toBe(false)
  })

  it('can be given to a node whose link is not open yet', async () => {
    const { sim, rooms, id, crates } = await startWithCrate(1)
    const b = sim.join()
    await until(sim, () => rooms[0].peers.has(b.id))
    expect(await settle(sim, rooms[0].giveOwnership(crates[0], b.id))).toBe(true)
    await sim.advance(4000)
    expect(ownersOf([rooms[0], b], id)).toEqual([b.id, b.id])
  })

  it('reaches a receiver that has no link to the giver, by the log', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    sim.setLink(b, c, { loss: 1 })
    const crate = b.spawn({ position: ORIGIN, persistent: true })
    await settle(sim, b.giveOwnership(crate, c.id))
    await sim.advance(30_000)
    expect(ownersOf([a, c], crate.id)).toEqual([c.id, c.id])
  })

  it('keeps a persistent entity whose receiver is slow to learn of the gift', async () => {
    const { sim, rooms, crates } = await startWithCrate(3, { persistent: true }, 1)
    const [a, b, c] = rooms
    sim.setLink(a, c, { loss: 1 })
    await settle(sim, b.giveOwnership(crates[1], c.id))
    await sim.advance(40_000)
    expect(crates[1].present).toBe(true)
    sim.setLink(a, c, { loss: 0 })
    await sim.advance(30_000)
    expect(crates[1].frozen).toBe(false)
    expect(rooms.filter((room) => room.owned.has(crates[1].id))).toHaveLength(1)
  })

  it('leaves nothing behind when a node leaves in a listener, as it inherits an entity', async () => {
    const { sim, rooms, crates } = await startWithCrate(2, { persistent: true }, 1)
    const [a, b] = rooms
    a.on('freeze', ({ frozen }) => frozen || a.leave())
    b.leave()
    await sim.advance(3000)
    expect([a.owned.size, crates[0].present]).toEqual([0, false])
  })

  it('places a declared scene object where it really is, without sliding it there', async () => {
    const { sim, rooms } = await startRoom(1)
    rooms[0].declare('ball', { position: { x: 50, y: 0, z: 0 } })
    const late = sim.join()
    const ball = late.declare('ball', { position: ORIGIN })
    const seen = new Set()
    for (let frame = 0; frame < 200; frame++) {
      await sim.advance(16)
      late.update()
      seen.add(Math.round(ball.position.x))
    }
    expect([...seen]).toEqual([0, 50])

    rooms[0].owned.get(ball.id).teleport({ position: { x: 70, y: 0, z: 0 } })
    await sim.advance(1000)
    late.update()
    expect(ball.position.x).toBeCloseTo(70, 0)
  })

  it('changes with no jump on any screen', async () => {
    const { sim, rooms, crates } = await startWithCrate(3)
    const frameS = 1 / 60
    const velocity = { x: 10, y: 0, z: 0 }
    const steps = []
    for (let frame = 0; frame < 300; frame++) {
      if (frame === 120) rooms[1].requestOwnership(crates[1])
      const before = crates.map(({ position }) => position.x)
      await sim.advance(frameS * 1000)
      for (const [index, crate] of crates.entries()) {
        if (crate.isMine) crate.move({ position: { ...ORIGIN, x: before[index] + 10 * frameS }, velocity })
        rooms[index].update()
        if (frame > 60) steps.push(crate.position.x - before[index])
      }
    }
    expect(crates[1].isMine).toBe(true)
    expect(Math.min(...steps)).toBeGreaterThan(5 * frameS)
    expect(Math.max(...steps)).toBeLessThan(15 * frameS)
  })

  it.each(['leaves', 'crashes'])('passes to the arbiter when B took it from A and B %s', async (how) => {
    const { sim, rooms, id, crates } = await startWithCrate(3, { persistent: true, fields: { hp: 3 } }, 1)
    const [arbiter, a, b] = rooms
    await settle(sim, b.requestOwnership(crates[2], { lock: true }))
    if (how === 'leaves') b.leave()
    else sim.crash(b)
    const reloaded = sim.join()
    await sim.advance(how === 'leaves' ? 4000 : 25_000)
    expect(ownersOf([arbiter, a, reloaded], id)).toEqual([arbiter.id, arbiter.id, arbiter.id])
    expect(reloaded.replicas.get(id).fields).toEqual({ hp: 3 })
  })

  it('keeps an entity whose creator leaves, and destroys it with an owner that it need not outlive', async () => {
    const { sim, rooms, id, crates } = await startWithCrate(3)
    const [a, b, c] = rooms
    await settle(sim, b.requestOwnership(crates[1]))
    a.leave()
    await sim.advance(4000)
    expect(ownersOf([b, c], id)).toEqual([b.id, b.id])
    b.leave()
    await sim.advance(2000)
    expect(c.replicas.size + c.owned.size).toBe(0)
  })

  it('makes one scene object of many declarations, and does not revive one that was despawned', async () => {
    const sim = createSimulation({ seed: 3, link: TYPICAL })
    const rooms = [sim.join(), sim.join(), sim.join()]
    const balls = rooms.map((room) => room.declare('ball', { position: ORIGIN }))
    await sim.advance(5000)
    expect(balls.filter(({ isMine }) => isMine)).toHaveLength(1)
    expect(rooms.map((room) => room.owned.size + room.replicas.size)).toEqual([1, 1, 1])

    for (const ball of balls) ball.despawn()
    await sim.advance(2000)
    balls.push(sim.join().declare('ball', { position: ORIGIN }))
    await sim.advance(4000)
    expect(balls.map(({ present }) => present)).toEqual([false, false, false, false])
  })
})

it('a gift to a node that cannot be reached holds up no later request', async () => {
  const { sim, rooms } = await startRoom(2)
  const [, giver] = rooms
  const crate = giver.spawn({ position: ORIGIN })
  const stranger = sim.join()
  sim.setLink(giver, stranger, { loss: 1 })
  await until(sim, () => giver.peers.has(stranger.id))
  giver.giveOwnership(crate, stranger.id)
  expect(await settle(sim, giver.claim('medkit'), 1000)).toBe(true)
  await sim.advance(10_000)
  expect([crate.isMine, stranger.owned.has(crate.id)]).toEqual([false, true])
})

it('a seizure that waits for the server keeps what was heard after it was sent', async () => {
  const { sim, rooms, crates } = await startWithCrate(3, { fields: { hp: 0 } }, 2)
  const [a, , owner] = rooms
  sim.stopServer()
  sim.setLink(a, owner, { loss: 1 })
  const asked = a.requestOwnership(crates[0])
  await sim.advance(6000)
  crates[2].setFields({ hp: 7 })
  await sim.advance(500)
  sim.sleep(owner, 600_000)
  await sim.advance(12_000)
  sim.startServer()
  await settle(sim, asked)
  await sim.advance(30_000)
  expect(a.owned.get(crates[0].id).fields).toEqual({ hp: 7 })
})

it('a leaver hands on what it last set on an entity that was seized unknown to it', async () => {
  const { sim, rooms, crates } = await startWithCrate(3, { fields: { hp: 0 } }, 2)
  const [a, b, owner] = rooms
  for (const room of [a, b]) sim.setLink(room, owner, { loss: 1 })
  expect(await settle(sim, b.requestOwnership(crates[1]))).toBe(true)
  crates[2].setFields({ hp: 7 })
  owner.leave()
  await sim.advance(2000)
  expect(crates[1].fields).toEqual({ hp: 7 })
})

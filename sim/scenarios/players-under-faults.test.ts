import { expect, test } from 'vitest'
import { collect, ORIGIN, settle, TYPICAL, until } from '../../peer/ledger/testing/rooms.js'
import { createSimulation } from '../index.js'
import { CORES } from '../simulation.js'

async function startPlayers(names) {
  const sim = createSimulation({ link: TYPICAL })
  const join = (name, more = {}) => sim.join({ name, playerKey: `the-secret-key-of-${name}`, ...more })
  const rooms = names.map((name) => join(name))
  for (const room of rooms) room.on('error', () => {})
  await until(sim, () => rooms.every((room) => room.ledger.voting))
  return { sim, rooms, join }
}

test('an entity waits on for a player that is back in time, and whose link is slow to open', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  const { id } = bob.spawn({ position: ORIGIN, keepForMs: 3000 })
  await sim.advance(1000)
  bob.leave()
  await sim.advance(1000)
  const again = join('bob')
  sim.setLink(ann, again, { loss: 1 })
  await sim.advance(8000)
  sim.setLink(ann, again, TYPICAL)
  await sim.advance(20_000)
  expect(again.owned.has(id)).toBe(true)
})

test('the newer node of a player stays, even if the clock of the older one stood still', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  const closes = collect(bob, 'close')
  sim.sleep(bob, 60_000, { stopsClock: true })
  await sim.advance(30_000)
  const again = join('bob')
  await sim.advance(40_000)
  expect(closes).toMatchObject([{ detail: 'replaced' }])
  expect([...ann.peers.keys()]).toEqual([again.id])
})

test('a node that never heard that it was replaced is a peer again, if the newer one has left', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  sim.setServerReachable(bob, false)
  const again = join('bob')
  await sim.advance(5000)
  again.leave()
  await sim.advance(1000)
  sim.setServerReachable(bob, true)
  await sim.advance(40_000)
  expect([[...ann.peers.keys()], bob.ledger.voting]).toEqual([[bob.id], true])
})

test('a spectator shows scene objects frozen, once no player has them', async () => {
  const { sim, rooms, join } = await startPlayers(['ann'])
  const [ann] = rooms
  const eve = join('eve', { role: 'spectator' })
  for (const key of ['ball', 'vase']) ann.declare(key, { position: ORIGIN })
  await sim.advance(3000)
  eve.declare('ball', { position: ORIGIN })
  ann.leave()
  await sim.advance(35_000)
  expect([...eve.replicas.values()]).toMatchObject(['@ball', '@vase'].map((id) => ({ id, frozen: true })))
})

test('a kick that the server refuses is reported once, by its promise', async () => {
  const { sim, rooms } = await startPlayers(['ann', 'bob', 'cat'])
  const [, bob, cat] = rooms
  // As if it had been the host, and the news of the next were still on its way.
  const { membership } = CORES.get(bob).mesh
  membership.terms = { ...membership.terms, hostId: bob.playerId }
  const errors = collect(bob, 'error')
  const outcome = await settle(
    sim,
    bob.kick(cat.playerId).catch(({ code }) => code),
  )
  expect([outcome, errors]).toEqual(['unauthorized', []])
})

test("a shared state is held to a player's copy, even if a spectator shared it first", async () => {
  const { sim, rooms, join } = await startPlayers(['ann'])
  const [ann] = rooms
  const [eve, fay] = ['eve', 'fay'].map((name) => join(name, { role: 'spectator' }))
  const wrong = eve.share('count', 0, (count) => count + 5)
  await sim.advance(3000)
  const right = [ann, fay].map((room) => room.share('count', 0, (count) => count + 1))
  await sim.advance(3000)
  await settle(sim, ann.transact('add'))
  await sim.advance(15_000)
  expect([wrong, ...right].map(({ value }) => value)).toEqual([1, 1, 1])
})

test('a despawn is final even if only a spectator stays to remember it', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  const eve = join('eve', { role: 'spectator' })
  const vase = bob.declare('vase', { position: ORIGIN })
  await sim.advance(3000)
  vase.despawn()
  for (const room of [ann, bob]) room.leave()
  await sim.advance(3000)
  const cat = join('cat')
  await sim.advance(5000)
  cat.declare('vase', { position: ORIGIN })
  await sim.advance(10_000)
  expect([eve.replicas.size, cat.owned.size, cat.replicas.size]).toEqual([0, 0, 0])
})

test('a spectator goes on showing an orphan while the ledger cannot give it an owner', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  const eve = join('eve', { role: 'spectator' })
  const { id } = bob.spawn({ position: ORIGIN, persistent: true })
  await until(sim, () => eve.replicas.has(id))
  const despawns = collect(eve, 'despawn')
  sim.stopServer()
  bob.leave()
  await sim.advance(60_000)
  sim.startServer()
  await until(sim, () => ann.owned.has(id))
  expect(despawns).toEqual([])
})

test('the wait for a player starts again after a return that was too short for a link to open', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  const { id } = bob.spawn({ position: ORIGIN, keepForMs: 5000 })
  await sim.advance(1000)
  bob.leave()
  await sim.advance(4000)
  const brief = join('bob')
  sim.setLink(ann, brief, { loss: 1 })
  await sim.advance(500)
  brief.leave()
  await sim.advance(4000)
  const again = join('bob')
  await sim.advance(3000)
  expect(again.owned.has(id)).toBe(true)
})

test('the wait for a player is not cut short when room time steps forward', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
  const [ann, bob] = rooms
  // Only bob's clock runs on, and the others learn of that when he wakes.
  sim.sleep(bob, 14_000)
  sim.sleep(ann, 6000, { stopsClock: true })
  await sim.advance(7000)
  const cat = join('cat')
  const { id } = cat.spawn({ position: ORIGIN, keepForMs: 20_000 })
  await until(sim, () => ann.replicas.has(id) && cat.ledger.voting)
  cat.leave()
  const leftAtMs = ann.now()
  await sim.advance(18_000)
  expect(ann.now() - leftAtMs).toBeGreaterThan(20_000)
  const again = join('cat')
  await sim.advance(3000)
  expect(again.owned.has(id)).toBe(true)
})

test('nor when it is taken over from a custodian whose clock was behind', async () => {
  const { sim, rooms, join } = await startPlayers(['ann', 'bob', 'cat'])
  const [ann, bob] = rooms
  const { id } = bob.spawn({ position: ORIGIN, keepForMs: 4000 })
  await sim.advance(1000)
  sim.sleep(ann, 2000, { stopsClock: true })
  await sim.advance(1600)
  bob.leave()
  await sim.advance(1000)
  ann.leave()
  await sim.advance(2500)
  const again = join('bob')
  await sim.advance(3000)
  expect(again.owned.has(id)).toBe(true)
})

test.each([false, true])(
  'a node that missed its kick cannot bring the deserted room back (founded anew: %s)',
  async (isFoundedAnew) => {
    const { sim, rooms, join } = await startPlayers(['ann', 'bob'])
    const [ann, bob] = rooms
    const closes = collect(bob, 'close')
    sim.setServerReachable(bob, false)
    await settle(sim, ann.kick(bob.playerId))
    await sim.advance(5000)
    ann.leave()
    await sim.advance(1000)
    if (isFoundedAnew) join('ann')
    await sim.advance(5000)
    sim.setServerReachable(bob, true)
    await sim.advance(10_000)
    expect(closes).toMatchObject([{ detail: 'kicked' }])
  },
)

test.each([
  ['holds if a player that knows of it is back in time', 0, [{ detail: 'kicked' }]],
  ['lapses for all if none is', 30_000, []],
])('a kick that a restarted server forgot, with the host gone, %s', async (_, awayMs, expected) => {
  const { sim, rooms } = await startPlayers(['ann', 'bob', 'cat'])
  const [ann, bob, cat] = rooms
  const closes = collect(bob, 'close')
  sim.setServerReachable(bob, false)
  await settle(sim, ann.kick(bob.playerId))
  await sim.advance(500)
  sim.stopServer()
  ann.leave()
  sim.setServerReachable(bob, true)
  sim.setServerReachable(cat, false)
  sim.startServer()
  await sim.advance(awayMs)
  sim.setServerReachable(cat, true)
  await sim.advance(40_000)
  expect(closes).toMatchObject(expected)
  expect(cat.peers.has(bob.id)).toBe(closes.length === 0)
  expect(await settle(sim, cat.claim('flag'))).toBe(true)
})

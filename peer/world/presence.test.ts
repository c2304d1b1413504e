import { expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, ORIGIN, settle, startRoom, until } from '../ledger/testing/rooms.js'

const on = (room, { id }) => room.owned.get(id) ?? room.replicas.get(id)
const kindsOf = ({ owned, replicas }) =>
  [...owned.values(), ...replicas.values()].map(({ kind }) => kind).sort()

/** Players follow the manual's recipe for an avatar. */
async function startPlayers() {
  const sim = createSimulation({ link: 'typical' })
  const open = (name) => {
    const room = sim.join({ playerKey: `the secret key of ${name}` })
    room.reclaimed().then(
      ([kept]) => kept ?? room.spawn({ kind: name, position: ORIGIN, keepForMs: 20_000 }),
      () => {},
    )
    return room
  }
  const [ann, bob] = [open('ann'), open('bob')]
  await sim.advance(4000)
  return { sim, open, ann, bob }
}

it.each([0, 100, 300, 700, 1500])('two reloads %i ms apart lose and double nothing', async (gapMs) => {
  const { sim, open, ann, bob } = await startPlayers()
  for (const room of [ann, bob]) room.spawn({ kind: 'crate', position: ORIGIN, persistent: true })
  await sim.advance(1000)
  ann.leave()
  await sim.advance(gapMs)
  bob.leave()
  await sim.advance(Math.max(0, 800 - gapMs))
  const rooms = [open('ann')]
  await sim.advance(gapMs)
  rooms.push(open('bob'))
  await sim.advance(30_000)
  expect(rooms.map(kindsOf)).toEqual(Array(2).fill(['ann', 'bob', 'crate', 'crate']))
})

it.each([10_000, 90_000])(
  'a reload while the other phone is locked for %i ms leaves one avatar each',
  async (lockMs) => {
    const { sim, open, ann, bob } = await startPlayers()
    const [avatar] = bob.owned.values()
    sim.sleep(bob, lockMs)
    await sim.advance(3000)
    ann.leave()
    const again = open('ann')
    await sim.advance(lockMs + 30_000)
    expect([again, bob].map(kindsOf)).toEqual(Array(2).fill(['ann', 'bob']))
    expect([avatar.isMine, avatar.present]).toEqual([true, true])
  },
)

it("what another player's wait has left to this node is not reclaimed", async () => {
  const { sim, ann, bob } = await startPlayers()
  const cart = bob.spawn({ position: ORIGIN, keepForMs: 500, persistent: true })
  bob.leave()
  await until(sim, () => ann.owned.has(cart.id))
  expect(await settle(sim, ann.reclaimed())).toEqual([])
})

it.each([0, 1])('the entities of node %i are adopted within 7 s of its crash', async (index) => {
  const { sim, rooms } = await startRoom(3)
  const enemy = rooms[index].spawn({ position: ORIGIN, persistent: true })
  await sim.advance(3000)
  sim.crash(rooms[index])
  expect(await until(sim, () => rooms[1 - index].owned.has(enemy.id))).toBeLessThan(7000)
})

it('a vehicle that nobody could see is where its driver left it, also in a save', async () => {
  const { sim, rooms } = await startRoom(3, { options: { visibility: { viewpoint: ORIGIN, radius: 10 } } })
  const [heir, driver, saver] = rooms
  const position = { x: 200, y: 0, z: 0 }
  const car = driver.spawn({ position, persistent: true })
  driver.onStep((dtS) => car.move({ position: Object.assign(position, { x: position.x + 8 * dtS }) }))
  await sim.advance(6000)
  const restored = createSimulation().join({ restore: await settle(sim, saver.save()) })
  expect(Math.abs(on(restored, car).position.x - position.x)).toBeLessThan(4)
  driver.leave()
  await until(sim, () => heir.owned.has(car.id))
  expect(on(heir, car).position.x).toBeCloseTo(position.x, 0)
})

it('a projectile ends on time whoever owns it by then', async () => {
  const { sim, rooms } = await startRoom(2)
  const shell = rooms[0].fire({ position: ORIGIN, velocity: { x: 9, y: 0, z: 0 }, lifeMs: 2000 })
  await sim.advance(300)
  expect(await settle(sim, rooms[1].requestOwnership(on(rooms[1], shell)))).toBe(true)
  await sim.advance(2200)
  expect(rooms.map(kindsOf)).toEqual([[], []])
})

it('phones that lock in turn and each play on alone end with every transaction, once', async () => {
  const { sim, rooms } = await startRoom(2)
  const logs = rooms.map((room) => room.share('log', [], (log, { data }) => [...log, data]))
  const resets = rooms.map((room) => collect(room, 'reset'))
  const turns = [0, 1, 2, 3, 4, 5]
  for (const turn of turns) {
    // Each is locked before the other wakes, so neither hears what the other has done.
    const wakesAtMs = sim.now + 50_000
    sim.sleep(rooms[(turn + 1) % 2], 50_000)
    await sim.advance(5000)
    await settle(sim, rooms[turn % 2].transact('note', turn))
    await sim.advance(wakesAtMs - 1000 - sim.now)
  }
  await sim.advance(90_000)
  expect(logs[0].value).toEqual(logs[1].value)
  expect(logs[0].value.toSorted()).toEqual(turns)
  expect(resets.flat().flatMap(({ lost }) => lost)).toEqual([])
})

it('a rider comes back where its car ended while it was away', async () => {
  const { sim, open, ann, bob } = await startPlayers()
  const car = bob.spawn({ position: ORIGIN })
  await sim.advance(500)
  const [rider] = ann.owned.values()
  rider.attach(on(ann, car))
  await sim.advance(1000)
  ann.leave()
  await sim.advance(500)
  car.teleport({ position: { x: 50, y: 0, z: 0 } })
  await sim.advance(1000)
  car.despawn()
  await sim.advance(1000)
  const again = open('ann')
  await sim.advance(3000)
  for (const room of [again, bob]) expect(on(room, rider).position.x).toBeCloseTo(50, 1)
})

it('a wait starts again with a return that was too short for the log', async () => {
  const { sim, open, ann, bob } = await startPlayers()
  const [{ id }] = bob.owned.values()
  bob.leave()
  await sim.advance(15_000)
  sim.sleep(ann, 1500)
  const brief = open('bob')
  await sim.advance(500)
  brief.leave()
  await sim.advance(15_000)
  const again = open('bob')
  await sim.advance(2000)
  expect([...again.owned.keys()]).toEqual([id])
})

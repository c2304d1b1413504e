import { expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { createRandom } from '../../../sim/random.js'
import { distance, flatDistance } from '../../flight/geometry.js'
import { SEATS } from './cart.js'
import { colourOf } from './colours.js'
import { DOORWAY, GARDEN, HIGH_LEDGE, LOW_LEDGE, SQUARE, TERRACE } from './layout.js'
import { Plaza } from './plaza.js'
import { isInside } from './solids.js'

function createRoom(seed = 1) {
  const sim = createSimulation({ seed, link: { delayMs: 65, jitterMs: 15, loss: 0.01 } })
  const random = createRandom(seed)
  const errors = []

  async function join({ usesAutopilot = true, playerKey = undefined } = {}) {
    const room = sim.join({ threshold: 0.04, playerKey })
    room.on('error', (error) => errors.push(error))
    await Promise.all([playerKey && room.reclaimed(), sim.advance(playerKey ? 2000 : 500)])
    return Object.assign(new Plaza(room, random), { usesAutopilot })
  }

  async function until(what, isSo, withinS = 15) {
    for (let waitedMs = 0; !isSo(); waitedMs += 50) {
      if (waitedMs > withinS * 1000) throw new Error(`waited ${withinS} s for ${what}`)
      await sim.advance(50)
    }
  }

  /** Steers as a visitor would, and presses the key once the action is the one on offer. */
  async function goAndDo(plaza, goal, name) {
    await until(`"${name}" to be on offer`, () => {
      const { x, z } = plaza.character.entity.position
      plaza.hands.direction = { x: goal.x - x, z: goal.z - z }
      return plaza.actions[0]?.name === name
    })
    plaza.hands.letGo()
    plaza.hands.press('fire')
  }
  return { sim, join, until, goAndDo, errors }
}

const replicaOf = (plaza, watcher) => watcher.room.replicas.get(plaza.character.entity.id)
const speedOf = ({ velocity }) => Math.hypot(velocity.x, velocity.z)
const standsOn = ({ position }, block) => isInside(position, block) && Math.abs(position.y - block.top) < 0.02

/** What a node can see another's character do. */
const SIGHTS = {
  walks: (seen) => !seen.parent && seen.channels.clip === 'foot' && Math.abs(speedOf(seen) - 2.3) < 0.05,
  runs: (seen) => !seen.parent && seen.channels.clip === 'foot' && speedOf(seen) > 5.5,
  'stands on the low ledge': (seen) => standsOn(seen, LOW_LEDGE),
  'stands on the high ledge': (seen) => standsOn(seen, HIGH_LEDGE),
  'stands on the terrace': (seen) => standsOn(seen, TERRACE),
  'rides the lift': (seen, { lift }) =>
    seen.parent === lift.object && lift.isMoving && lift.isUp && standsOn(seen, lift.solid),
  'passes the open door': (seen, { door }) => door.isOpen && standsOn(seen, GARDEN),
  'carries a crate': (seen, { crates }) =>
    speedOf(seen) > 2 && crates.some(({ entity }) => entity.parent === seen && entity.position.y > 1.3),
  'throws a crate': (seen, { crates }) =>
    seen.channels.gesture === 'throw' &&
    crates.some(({ entity }) => entity.ownerId === seen.ownerId && !entity.parent && speedOf(entity) > 4),
  drives: (seen, { cart }) =>
    seen.parent === cart.entity && cart.entity.ownerId === seen.ownerId && cart.speed > 6,
  'rides along': (seen, { cart }) =>
    seen.parent === cart.entity && cart.entity.ownerId !== seen.ownerId && cart.speed > 6,
}

test.each([2, 3])('each of %i autopilots is seen by another node to do everything', async (count) => {
  const { join, until, errors } = createRoom(count)
  const plazas = []
  while (plazas.length < count) plazas.push(await join())

  const unseen = plazas.map(() => new Set(Object.keys(SIGHTS)))
  function look() {
    for (const [index, plaza] of plazas.entries()) {
      const watcher = plazas[(index + 1) % count]
      const seen = replicaOf(plaza, watcher)
      for (const sight of seen ? unseen[index] : []) {
        if (SIGHTS[sight](seen, watcher.world)) unseen[index].delete(sight)
      }
      expect(isInside(plaza.character.entity.position, SQUARE)).toBe(true)
    }
    return unseen.every(({ size }) => size === 0)
  }
  await until('every sight', look, 240).catch((error) => expect(unseen, error.message).toEqual([]))
  expect(new Set(plazas.map(({ character }) => colourOf(character.entity))).size).toBe(count)
  expect(errors).toEqual([])
})

test('a rider keeps the seat when the driver leaves at speed, and a newcomer drives on', async () => {
  const { sim, join, until, goAndDo, errors } = createRoom()
  const driver = await join({ usesAutopilot: false })
  const rider = await join({ usesAutopilot: false })
  await goAndDo(driver, driver.world.cart.entity.position, 'drive')
  await goAndDo(rider, rider.world.cart.entity.position, 'ride')
  await until('the rider to sit', () => distance(rider.character.entity.localPosition, SEATS[1]) < 0.001)
  driver.hands.direction = { x: 0, z: -1 }
  await until('the cart to move', () => rider.world.cart.speed > 4)
  driver.room.leave()
  await until('the cart to stop', () => rider.world.cart.entity.isMine && rider.world.cart.speed === 0)

  const newcomer = await join({ usesAutopilot: false })
  await until('the rider to be seen', () => replicaOf(rider, newcomer))
  await goAndDo(newcomer, newcomer.world.cart.entity.position, 'drive')
  await until('the newcomer to sit', () => newcomer.character.isDriving)
  const start = { ...rider.character.entity.position }
  newcomer.hands.direction = { x: -1, z: 0 }
  await sim.advance(2000)
  expect(flatDistance(rider.character.entity.position, start)).toBeGreaterThan(3)
  expect(replicaOf(rider, newcomer).parent).toBe(newcomer.world.cart.entity)
  expect(distance(replicaOf(rider, newcomer).localPosition, SEATS[1])).toBeLessThan(0.01)
  expect(errors).toEqual([])
})

const VISITORS = ['Ada', 'Bo'].map((name) => ({ usesAutopilot: false, playerKey: name.padEnd(16, '.') }))

test.each([
  ['driver', 0],
  ['rider', 1],
])('the %s is in the same seat after a reload, and the ride goes on', async (_, seat) => {
  const { sim, join, until, goAndDo, errors } = createRoom()
  const plazas = [await join(VISITORS[0]), await join(VISITORS[1])]
  await goAndDo(plazas[0], plazas[0].world.cart.entity.position, 'drive')
  await goAndDo(plazas[1], plazas[1].world.cart.entity.position, 'ride')
  await sim.advance(2000)
  const { id } = plazas[seat].character.entity
  plazas[seat].room.leave()
  await sim.advance(2000)
  expect(plazas[1 - seat].world.cart.freeSeat).toBe(2)

  plazas[seat] = await join(VISITORS[seat])
  plazas[0].hands.direction = { x: 0, z: -1 }
  await until('the cart to move', () => plazas[1].world.cart.speed > 4)
  expect(plazas.map(({ character }) => character.seat?.index)).toEqual([0, 1])
  expect(plazas[1 - seat].world.others.map((other) => other.id)).toEqual([id])
  expect(distance(replicaOf(plazas[seat], plazas[1 - seat]).localPosition, SEATS[seat])).toBeLessThan(0.01)
  expect(errors).toEqual([])
})

test('a crate stays on the head through a reload, and can then be thrown', async () => {
  const { sim, join, until, goAndDo, errors } = createRoom()
  const [carrier, watcher] = [await join(VISITORS[0]), await join(VISITORS[1])]
  await goAndDo(carrier, carrier.world.crates[0].entity.position, 'pick up')
  await sim.advance(2000)
  carrier.room.leave()
  await sim.advance(1000)
  const back = await join(VISITORS[0])
  await until('the crate to be held again', () => back.character.load && !back.character.isAsking)
  back.hands.press('fire')
  await until('every crate to lie free', () => watcher.world.crates.every(({ isFree }) => isFree))
  expect(errors).toEqual([])
})

test('the door starts to swing in the step of the key', async () => {
  const { sim, join } = createRoom()
  const [, visitor] = [await join({ usesAutopilot: false }), await join({ usesAutopilot: false })]
  Object.assign(visitor.character.gait.position, { x: DOORWAY.west + 0.5, z: DOORWAY.south + 1 })
  await sim.advance(3000)
  visitor.hands.press('fire')
  await sim.advance(20)
  expect(visitor.world.door.isMoving).toBe(true)
})

test('of two who reach for a crate one gets it, and it drops when that one leaves', async () => {
  const { sim, join, until, errors } = createRoom()
  const plazas = [await join({ usesAutopilot: false }), await join({ usesAutopilot: false })]
  await sim.advance(3000)
  for (const [index, { character, world }] of plazas.entries()) {
    const { x, z } = world.crates[0].entity.position
    Object.assign(character.gait.position, { x: x + 1, z: z - index })
  }
  await sim.advance(1000)
  for (const { hands } of plazas) hands.press('fire')
  const carriers = plazas.map(() => [])
  for (let frame = 0; frame < 100; frame++) {
    await sim.advance(20)
    for (const [index, { world }] of plazas.entries()) {
      const id = world.crates[0].carrier?.id ?? 'nobody'
      if (carriers[index].at(-1) !== id) carriers[index].push(id)
    }
  }
  // Each has it from the first step, and once it has left a head it does not come back.
  const winner = plazas.find(({ character }) => character.load).character.entity.id
  for (const [index, seen] of carriers.entries()) {
    expect([seen[0], seen.at(-1)]).toEqual([plazas[index].character.entity.id, winner])
    expect(new Set(seen).size).toBe(seen.length)
  }
  expect(plazas.filter(({ character }) => character.load)).toHaveLength(1)

  const other = plazas.find(({ character }) => !character.load)
  const [crate] = other.world.crates
  expect(crate.entity.position.y).toBeGreaterThan(1.3)
  plazas.find(({ character }) => character.load).room.leave()
  await until('the crate to lie free', () => crate.isFree && crate.isInTheOpen)
  expect(errors).toEqual([])
})

test('drawn as a vehicle, a character runs on past where it stopped; as a character it does not', async () => {
  const { sim, join } = createRoom()
  const runner = await join({ usesAutopilot: false })
  const watcher = await join({ usesAutopilot: false })

  /** How far depends on where between two PDUs the stop falls, so it takes the worst of a few runs. */
  async function overshootM(asVehicles) {
    const runs = []
    for (const runMs of [1000, 1070, 1140]) runs.push(await run(asVehicles, runMs))
    return Math.max(...runs)
  }

  async function run(asVehicles, runMs) {
    Object.assign(runner.character.gait.position, { x: -10, z: 9 })
    watcher.drawOthersAsVehicles(asVehicles)
    await sim.advance(3000)
    runner.hands.direction = { x: 1, z: 0 }
    await sim.advance(runMs)
    runner.hands.letGo()
    let furthest = Number.NEGATIVE_INFINITY
    for (let frame = 0; frame < 60; frame++) {
      await sim.advance(20)
      furthest = Math.max(furthest, replicaOf(runner, watcher).position.x)
    }
    return furthest - runner.character.entity.position.x
  }
  expect(await overshootM(true)).toBeGreaterThan(0.1)
  expect(watcher.character.entity.settings.preset).toBe('character')
  expect(await overshootM(false)).toBeLessThan(0.04)
})

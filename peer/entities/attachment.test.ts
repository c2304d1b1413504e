import { describe, expect, test } from 'vitest'
import {
  circling,
  drive,
  FRAME_MS,
  logEvents,
  ORIGIN,
  replicaOf,
  stage,
} from '../../sim/scenarios/testing/stage.js'
import { CORES } from '../../sim/simulation.js'
import { apart, degreesApart, vec, yaw } from './testing/scene.js'

const SEAT = vec(0.5, 1, -0.25)

/** Where a point of a parent is in the world, for parents that turn only about y. */
function pointOn({ position, orientation }, local) {
  const angle = 2 * Math.atan2(orientation.y, orientation.w)
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
  return vec(
    position.x + cos * local.x + sin * local.z,
    position.y + local.y,
    position.z - sin * local.x + cos * local.z,
  )
}

const racing = (t) => ({ ...circling(40, 0.5)(t), orientation: yaw((-t * 0.5 * 180) / Math.PI) })
const on = (room, entity) => room.owned.get(entity.id) ?? replicaOf(room, entity)

function frames(sim, rooms, ms, look) {
  for (let frame = Math.round(ms / FRAME_MS); frame > 0; frame--) {
    sim.run(FRAME_MS)
    for (const room of rooms) room.update()
    look()
  }
}

describe.each([
  ['predicted', {}, {}],
  ['with a draw delay', { drawDelayMs: 250 }, {}],
  ['as a character', {}, { preset: 'character' }],
])('a rider, %s', (_, roomOptions, riderOptions) => {
  test('stays in its seat at 20 m/s on every screen, a late one too, and sends only heartbeats', () => {
    const { sim, rooms } = stage(3, {}, roomOptions)
    const car = drive(sim, rooms[0], racing).entity
    sim.run(1000)
    const rider = rooms[1].spawn({ position: on(rooms[1], car).position, ...riderOptions })
    rider.attach(on(rooms[1], car))
    rooms[1].onStep(() => rider.move({ position: SEAT }))
    rooms.push(sim.join(roomOptions))
    sim.run(4000)
    const causes = []
    rooms[1].on('pdu', ({ entity, cause }) => entity === rider && causes.push(cause))
    let worst = 0
    frames(sim, rooms, 17_000, () => {
      for (const room of rooms)
        worst = Math.max(worst, apart(on(room, rider).position, pointOn(on(room, car), SEAT)))
    })
    expect(worst).toBeLessThan(0.01)
    expect(causes).toEqual(['heartbeat', 'heartbeat'])
    for (const room of rooms) {
      expect(on(room, rider).parent).toBe(on(room, car))
      expect(apart(on(room, rider).localPosition, SEAT)).toBeLessThan(0.005)
      expect(on(room, rider).teleports).toBe(0)
    }
  })

  test.each([1.5, 5])('steps on and off a moving platform at %f m/s without a jump', (speed) => {
    const { sim, rooms } = stage(3, {}, roomOptions)
    const along = (t) => ({ position: vec(speed * t, 0, 0), velocity: vec(speed) })
    const platform = rooms[0].spawn(along(sim.now / 1000))
    const walker = rooms[1].spawn({ position: vec(speed * (sim.now / 1000), 0, 1), ...riderOptions })
    const walk = () => {
      const { x, y, z } = walker.localPosition
      platform.move(along(sim.now / 1000))
      walker.move({ position: vec(walker.parent ? x : x + (speed * FRAME_MS) / 1000, y, z) })
    }
    frames(sim, rooms, 2000, walk)
    const last = rooms.map((room) => ({ ...on(room, walker).position }))
    let worst = 0
    for (let change = 0; change < 20; change++) {
      if (walker.parent) walker.detach()
      else walker.attach(on(rooms[1], platform))
      frames(sim, rooms, 1500, () => {
        walk()
        for (const [index, room] of rooms.entries()) {
          const { position } = on(room, walker)
          worst = Math.max(
            worst,
            apart(position, { ...last[index], x: last[index].x + (speed * FRAME_MS) / 1000 }),
          )
          last[index] = { ...position }
        }
      })
    }
    expect(worst).toBeLessThan(0.1)
  })
})

test('attach keeps the pose in the world, and detach the velocity too', () => {
  const { sim, rooms } = stage(2)
  const table = rooms[0].spawn({
    position: vec(10),
    orientation: yaw(90),
    velocity: vec(0, 0, 3),
    angularVelocity: vec(0, 2),
  })
  const cup = rooms[0].spawn({ position: vec(11, 1, 0) })
  const events = logEvents(rooms[0], 'parent')
  cup.attach(table)
  expect(apart(cup.position, vec(11, 1, 0))).toBeLessThan(1e-9)
  expect(apart(cup.localPosition, vec(0, 1, 1))).toBeLessThan(1e-9)
  expect(degreesApart(cup.localOrientation, yaw(-90))).toBeLessThan(1e-4)
  cup.detach()
  // The table's own 3 m/s along z, and 2 rad/s about y at 1 m along x.
  expect(apart(cup.velocity, vec(0, 0, 1))).toBeLessThan(1e-9)
  expect(cup.parent).toBeUndefined()
  expect(events).toEqual(['parent', 'parent'])
  sim.run(3000)
  expect(apart(replicaOf(rooms[1], cup).position, vec(11, 1, 0))).toBeLessThan(0.01)
})

test('a child follows a parent that is moved after update, and its kept vectors follow each update', () => {
  const { sim, rooms } = stage(2)
  const car = rooms[0].spawn({ position: ORIGIN })
  sim.run(500)
  const rider = rooms[1].spawn({ parent: replicaOf(rooms[1], car), position: SEAT })
  const kept = rider.position
  sim.run(500)
  rooms[0].update()
  car.teleport({ position: vec(7) })
  expect(replicaOf(rooms[0], rider).position.x).toBeCloseTo(7.5, 2)
  sim.run(500)
  rooms[1].update()
  expect(kept.x).toBeCloseTo(7.5, 2)
})

test('a teleport with a detach is not slid to', () => {
  const { sim, rooms } = stage(2, {}, { preset: 'character' })
  const car = rooms[0].spawn({ position: ORIGIN })
  const rider = rooms[0].spawn({ parent: car, position: SEAT })
  sim.run(1000)
  rider.detach()
  rider.teleport({ position: vec(100) })
  const seen = new Set()
  frames(sim, rooms, 1000, () => seen.add(Math.round(replicaOf(rooms[1], rider).position.x / 10)))
  expect([...seen]).toEqual([0, 10])
  expect(replicaOf(rooms[1], rider).teleports).toBe(1)
})

test.each(['despawns', 'leaves'])('children stay where they were when the parent %s', (end) => {
  const { sim, rooms } = stage(3)
  const { entity: car, stop } = drive(sim, rooms[0], (t) => ({ position: vec(2 * t), velocity: vec(2) }))
  sim.run(500)
  const rider = rooms[1].spawn({ parent: replicaOf(rooms[1], car), position: SEAT })
  const crate = rooms[0].spawn({ parent: car, position: vec(0, 2, 0), persistent: true })
  sim.run(2000)
  stop()
  const expected = [{ ...pointOn(car, SEAT) }, { ...crate.position }]
  const events = logEvents(rooms[2], 'exit', 'parent')
  if (end === 'despawns') car.despawn()
  else rooms[0].leave()
  sim.run(15_000)
  for (const room of rooms.slice(1)) {
    for (const [index, child] of [rider, crate].entries()) {
      expect(on(room, child).parent).toBeUndefined()
      expect(apart(on(room, child).position, expected[index])).toBeLessThan(0.3)
      expect(apart(on(room, child).position, on(rooms[1], child).position)).toBeLessThan(0.01)
    }
  }
  expect(events).toEqual(['parent', 'parent'])
})

test('a parent that despawns after it changed parent itself is gone for good on a node without frames', () => {
  const { sim, rooms } = stage(2)
  const [deck, cart] = [ORIGIN, vec(1)].map((position) => rooms[0].spawn({ position }))
  const rider = rooms[0].spawn({ parent: cart, position: SEAT })
  sim.run(1000)
  cart.attach(deck)
  sim.run(2000)
  cart.despawn()
  sim.run(1000)
  expect([...CORES.get(rooms[1]).entities.all.keys()]).toEqual([deck.id, rider.id])
})

test('a child stays attached through changes of its own owner and of its parent’s', async () => {
  const { sim, rooms } = stage(3)
  const cart = rooms[0].spawn({ position: vec(5), orientation: yaw(90), persistent: true })
  const crate = rooms[0].spawn({ parent: cart, position: SEAT })
  await sim.advance(500)
  const events = rooms.map((room) => logEvents(room, 'parent', 'exit'))
  rooms[1].requestOwnership(on(rooms[1], crate))
  rooms[2].requestOwnership(on(rooms[2], cart))
  await sim.advance(2000)
  on(rooms[2], cart).teleport({ position: vec(20) })
  await sim.advance(1000)
  expect(on(rooms[1], crate).isMine).toBe(true)
  for (const room of rooms)
    expect(
      apart(on(room, crate).position, pointOn({ position: vec(20), orientation: yaw(90) }, SEAT)),
    ).toBeLessThan(0.01)
  expect(events.flat()).toEqual([])
})

test('a child that is taken over goes on from its newest state, whatever reads it meanwhile', async () => {
  const { sim, rooms } = stage(3)
  // To hold the child against this node's radius, its next owner reads its pose. Without frames, that draws it.
  rooms[2].configure({ visibility: { viewpoint: ORIGIN, radius: 50 } })
  rooms[1].configure({ drawDelayMs: 2000 })
  rooms[0].addObject('lift')
  await sim.advance(1000)
  const crate = rooms[0].spawn({
    parent: rooms[0].objects.get('lift'),
    position: ORIGIN,
    channels: { load: 0 },
  })
  await sim.advance(3000)
  crate.teleport({ position: SEAT, channels: { load: 1 } })
  rooms[0].giveOwnership(crate, rooms[1].id)
  await sim.advance(10_000)
  for (const room of rooms) {
    expect(on(room, crate)).toMatchObject({ ownerId: rooms[1].id, channels: { load: 1 } })
    expect(apart(on(room, crate).position, SEAT)).toBeLessThan(0.01)
  }
})

test('a child waits unseen for its parent, comes and goes with it, and its owner never loses sight of it', () => {
  const { sim, rooms } = stage(3)
  const [first, driver, loader] = rooms
  const viewer = sim.join({ visibility: { viewpoint: ORIGIN, radius: 50 } })
  loader.configure({ visibility: { viewpoint: vec(200), radius: 50 } })
  const truck = driver.spawn({ kind: 'truck', position: vec(200) })
  sim.run(3000)
  const crate = loader.spawn({ kind: 'crate', parent: replicaOf(loader, truck), position: vec(-10) })
  const log = []
  for (const name of ['spawn', 'enter', 'exit', 'despawn'])
    viewer.on(name, ({ kind }) => log.push(`${name} ${kind}`))
  for (const x of [55, 45, 56, 62, 40]) {
    truck.teleport({ position: vec(x) })
    sim.run(2000)
    expect(viewer.replicas.has(crate.id)).toBe(viewer.replicas.has(truck.id))
    for (const room of [first, loader]) expect(on(room, crate).position.x).toBeCloseTo(x - 10, 2)
  }
  expect(log.join(', ')).toBe('enter truck, enter crate, exit crate, exit truck, enter truck, enter crate')
})

test('a cycle that two nodes make at once is broken at the same place on all', () => {
  const { sim, rooms } = stage(3)
  const [a, b] = [rooms[0].spawn({ position: vec(1) }), rooms[1].spawn({ position: vec(0, 2) })]
  sim.run(500)
  a.attach(on(rooms[0], b))
  b.attach(on(rooms[1], a))
  frames(sim, rooms, 2000, () => {})
  const [lower, higher] = a.id < b.id ? [a, b] : [b, a]
  for (const room of rooms) {
    expect([on(room, lower).parent, on(room, higher).parent?.id]).toEqual([undefined, lower.id])
    expect(apart(on(room, a).position, vec(1)) + apart(on(room, b).position, vec(0, 2))).toBeLessThan(0.02)
  }
})

test('a rider goes with a world object that moves and turns, and stays behind when that is removed', async () => {
  const { sim, rooms } = stage(2)
  rooms[0].addObject('lift', { position: vec(3), data: { floor: 0 } })
  await sim.advance(1000)
  const rider = rooms[0].spawn({ parent: rooms[0].objects.get('lift'), position: SEAT })
  const updates = logEvents(rooms[1], 'objectData')
  rooms[1].animateObject('lift', { to: vec(3, 8), orientation: yaw(90), durationMs: 4000 })
  rooms[1].updateObject('lift', { floor: 2 })
  await sim.advance(2000)
  rooms.push(sim.join())
  await sim.advance(1500)
  for (const room of rooms) {
    const lift = room.objects.get('lift')
    expect(degreesApart(lift.orientation, yaw(90 * lift.animation.progress))).toBeLessThan(0.01)
    expect(lift.animation.progress).toBeCloseTo(0.8, 0)
    expect(lift.data).toEqual({ floor: 2 })
    expect(on(room, rider).parent).toBe(lift)
    expect(apart(on(room, rider).position, pointOn(lift, SEAT))).toBeLessThan(0.005)
  }
  await sim.advance(2000)
  rooms[1].removeObject('lift')
  await sim.advance(2000)
  for (const room of rooms) expect(apart(on(room, rider).position, vec(2.75, 9, -0.5))).toBeLessThan(0.01)
  expect([rider.parent, updates]).toEqual([undefined, ['objectData']])
})

test('a hit on a rider is judged where the shooter drew it', async () => {
  const { sim, rooms } = stage(3, {}, { hitRadius: 0.5 })
  const car = drive(sim, rooms[0], racing).entity
  await sim.advance(500)
  const rider = rooms[1].spawn({ parent: on(rooms[1], car), position: vec(0, 3, 2), preset: 'character' })
  await sim.advance(3000)
  const target = on(rooms[2], rider)
  const verdicts = Promise.all([
    rooms[2].hit(target),
    rooms[2].hit(target, { point: on(rooms[2], car).position }),
  ])
  await sim.advance(1000)
  expect((await verdicts).map(({ confirmed }) => confirmed)).toEqual([true, false])
})

test('a cycle, a chain too deep and a parent from elsewhere throw at the call', () => {
  const { sim, rooms } = stage(2)
  const chain = [rooms[0].spawn({ position: ORIGIN })]
  while (chain.length < 9) chain.push(rooms[0].spawn({ parent: chain.at(-1), position: vec(1) }))
  sim.run(1000)
  expect(replicaOf(rooms[1], chain[8]).position.x).toBeCloseTo(8, 2)
  const other = rooms[0].spawn({ position: ORIGIN })
  expect(() => rooms[0].spawn({ parent: chain[8], position: ORIGIN })).toThrow(/8 deep, and this would be 9/)
  expect(() => chain[0].attach(other)).toThrow(/8 deep/)
  expect(() => chain[2].attach(chain[5])).toThrow(/cycle/)
  expect(() => other.attach(other)).toThrow(/cycle/)
  expect(() => other.attach(replicaOf(rooms[1], chain[0]))).toThrow(/another room/)
  expect(() => other.attach(undefined)).toThrow(/parent must be an entity or a world object/)
  expect([chain[0].parent, other.parent, chain[2].parent]).toEqual([undefined, undefined, chain[1]])
})

import { inspect } from 'node:util'
import { afterEach, describe, expect, it, vi } from 'vitest'
import * as z from 'zod'
import { collect, settle } from '../../peer/ledger/testing/rooms.js'
import { distance } from '../../peer/motion/vector.js'
import { circling, drive, errorsOver, mean, ORIGIN, replicaOf, stage } from './testing/stage.js'

afterEach(() => vi.restoreAllMocks())

function warnings() {
  const lines = []
  vi.spyOn(console, 'warn').mockImplementation((line) => lines.push(line))
  return lines
}

describe('a likely slip', () => {
  it('in an option is warned of once, with the nearest name, and the call goes on', () => {
    const lines = warnings()
    const [room] = stage(1).rooms
    for (const x of [1, 2]) {
      const entity = room.spawn({ position: ORIGIN, treshold: 1 })
      entity.move({ position: { ...ORIGIN, x }, rotation: ORIGIN })
      entity.teleport({ position: entity.position, velocty: ORIGIN, spare: undefined })
      expect(entity.position.x).toBe(x)
    }
    expect(lines).toEqual([
      'reckon-mesh: spawn ignores the unknown option "treshold"; did you mean "threshold"?',
      'reckon-mesh: move ignores the unknown option "rotation"; did you mean "orientation"?',
      'reckon-mesh: teleport ignores the unknown option "velocty"; did you mean "velocity"?',
    ])
  })

  it('of moving another’s entity is warned of once, unless this node has owned it', async () => {
    const lines = warnings()
    const { sim, rooms } = stage(3)
    const entity = rooms[0].spawn({ kind: 'ball', position: ORIGIN })
    await settle(sim, rooms[0].giveOwnership(entity, rooms[1].id))
    entity.move({ position: ORIGIN })
    entity.setFields({ hp: 1 })
    expect(lines).toEqual([])
    for (const _ of [1, 2]) {
      replicaOf(rooms[2], entity).move({ position: ORIGIN })
      replicaOf(rooms[2], entity).setFields({ hp: 1 })
    }
    expect(lines).toEqual([
      expect.stringContaining('move does nothing on an entity of kind "ball" that this node has never owned'),
      expect.stringContaining('setFields does nothing on an entity of kind "ball"'),
    ])
  })
})

it('converts between local time and room time, also while the clock slews', () => {
  const { sim, rooms } = stage(2)
  const [a, b] = rooms
  for (let round = 0; round < 50; round++) {
    sim.run(130)
    expect(b.toRoomTime(b.localTime())).toBe(b.now())
    expect(Math.abs(b.toLocalTime(a.toRoomTime(a.localTime() - 200)) - (b.localTime() - 200))).toBeLessThan(
      15,
    )
    expect(b.toLocalTime(b.toRoomTime(b.localTime() + 100))).toBeCloseTo(b.localTime() + 100, 6)
  }
  expect(Math.abs(a.localTime() - b.localTime())).toBeGreaterThan(10_000)
  expect(() => a.toLocalTime(Number.NaN)).toThrow('roomMs must be a finite number')
})

it('shows an entity, a world object and a shared state as data, without their insides', async () => {
  const { sim, rooms } = stage(2)
  const entity = rooms[0].spawn({ kind: 'car', position: { x: 1, y: 2, z: 3 }, fields: { hp: 5 } })
  await settle(sim, rooms[0].addObject('door', { data: 7 }))
  const replica = replicaOf(rooms[1], entity)
  expect(JSON.parse(JSON.stringify(replica))).toEqual({
    ...{ id: entity.id, kind: 'car', ownerId: rooms[0].id, fields: { hp: 5 } },
    ...{ channels: {}, scale: { x: 1, y: 1, z: 1 } },
    ...{ isMine: false, persistent: false, present: true, frozen: false },
    ...{
      position: { x: 1, y: 2, z: 3 },
      velocity: ORIGIN,
      orientation: { ...ORIGIN, w: 1 },
      angularVelocity: ORIGIN,
    },
  })
  expect(Object.keys(entity)).toEqual(['id', 'kind', 'persistent', 'transferable'])
  expect(inspect(entity)).toBe(inspect(entity.toJSON()))
  expect(JSON.parse(JSON.stringify(rooms[0].objects.get('door')))).toEqual({
    key: 'door',
    data: 7,
    orientation: { x: 0, y: 0, z: 0, w: 1 },
    position: ORIGIN,
  })
  expect(JSON.stringify(rooms[0].share('total', 4, (total) => total))).toBe(
    '{"value":4,"predicted":4,"ready":false}',
  )
})

describe('fields', () => {
  it('can be deleted, for peers and late joiners, where undefined leaves one alone', () => {
    const { sim, rooms } = stage(2)
    const entity = rooms[0].spawn({ position: ORIGIN, fields: { hp: 1, buff: 'haste', name: 'a' } })
    sim.run(1000)
    const changes = collect(rooms[1], 'fields')
    entity.setFields({ hp: undefined })
    entity.deleteFields('buff', 'never set')
    sim.run(1000)
    const late = sim.join()
    sim.run(3000)
    for (const each of [entity, replicaOf(rooms[1], entity), replicaOf(late, entity)])
      expect(each.fields).toStrictEqual({ hp: 1, name: 'a' })
    expect(changes).toHaveLength(1)
  })

  it('that their schema requires cannot be deleted', () => {
    const [room] = stage(1, {}, { kinds: { car: { fields: z.object({ hp: z.number() }) } } }).rooms
    const car = room.spawn({ kind: 'car', position: ORIGIN, fields: { hp: 1 } })
    expect(() => car.deleteFields('hp')).toThrow("do not fit their kind's schema (hp:")
    expect(car.fields).toEqual({ hp: 1 })
  })

  it('pass through a transform once, on nodes with the schema and without, whoever owns them', async () => {
    let made = 0
    const fields = z.object({
      n: z.number().transform((n) => 2 * n),
      size: z.string().transform((text) => text.length),
      hp: z.number(),
    })
    const kinds = {
      car: { fields },
      ticket: { fields: z.object({ serial: z.number().default(() => ++made) }) },
    }
    const { sim, rooms } = stage(2, {}, { kinds })
    rooms.push(sim.join())
    const car = rooms[0].spawn({ kind: 'car', position: ORIGIN, fields: { n: 1, size: 'abc', hp: 1 } })
    const ticket = rooms[0].spawn({ kind: 'ticket', position: ORIGIN })
    await sim.advance(3000)
    const everywhere = ({ id }) => rooms.map((room) => (room.owned.get(id) ?? room.replicas.get(id)).fields)
    expect(everywhere(ticket)).toEqual(Array(3).fill({ serial: 1 }))
    for (const [hp, next] of [rooms[2], rooms[1], rooms[0]].entries()) {
      await settle(sim, next.requestOwnership(replicaOf(next, car)))
      next.owned.get(car.id).setFields({ hp })
      await sim.advance(1500)
      expect(everywhere(car)).toEqual(Array(3).fill({ n: 2, size: 3, hp }))
    }
    car.setFields({ n: 5 })
    await sim.advance(1000)
    expect(everywhere(car)).toEqual(Array(3).fill({ n: 10, size: 3, hp: 2 }))
  })
})

it('gives a node that never calls update the present position, of replicas and of what coasts', () => {
  const { sim, rooms } = stage(2)
  const { entity } = drive(sim, rooms[0], circling())
  const shell = rooms[1].spawn({ position: ORIGIN, velocity: { ...ORIGIN, x: 10 }, coast: true })
  sim.run(2500)
  expect(distance(replicaOf(rooms[1], entity).position, circling()(sim.now / 1000).position)).toBeLessThan(
    0.3,
  )
  expect(shell.position.x).toBeCloseTo(25, 1)
})

it.each([
  ['maxPacketsPerS', 0.0001],
  ['conditioner', { delayMs: 3_600_000 }],
])('lets traffic flow again when an extreme %s is cleared', (name, extreme) => {
  const { sim, rooms } = stage(2)
  const { entity } = drive(sim, rooms[0], circling(10, 3))
  const messages = collect(rooms[1], 'message')
  sim.run(1000)
  rooms[0].configure({ [name]: extreme })
  rooms[0].send('held')
  sim.run(2000)
  rooms[0].configure({ [name]: undefined })
  sim.run(1000)
  expect(mean(errorsOver(sim, rooms[1], entity, circling(10, 3), 1000))).toBeLessThan(0.3)
  expect(messages).toHaveLength(1)
})

import { describe, expect, it } from 'vitest'
import * as z from 'zod/mini'
import { createSimulation } from '../index.js'
import { drive, logEvents, mean, ORIGIN, replicaOf, stage, weaving } from './testing/stage.js'

describe('thresholds', () => {
  it('come from the entity, else its kind, else the room, and all change live', () => {
    const room = createSimulation().join({ threshold: 0.5, kinds: { car: { threshold: 0.2 }, rock: {} } })
    const entities = [
      room.spawn({ kind: 'rock', position: ORIGIN }),
      room.spawn({ kind: 'car', position: ORIGIN }),
      room.spawn({ kind: 'car', position: ORIGIN, threshold: 0.05 }),
    ]
    const thresholds = () => entities.map((entity) => entity.settings.threshold)
    expect(thresholds()).toEqual([0.5, 0.2, 0.05])
    room.threshold = 1
    room.configureKind('car', { threshold: 0.3 })
    expect(thresholds()).toEqual([1, 0.3, 0.05])
    entities[2]?.configure({ threshold: undefined })
    room.configureKind('car', { threshold: undefined })
    expect(thresholds()).toEqual([1, 1, 1])
  })

  it('cost each link about the same in a room of five as in a room of two', () => {
    const bytesPerLink = (count: number, seed: number) => {
      const { sim, rooms } = stage(count, { seed })
      for (const room of rooms) for (let index = 0; index < 8; index++) drive(sim, room, weaving(index))
      sim.run(4000)
      const sentBytes = () => mean(rooms.map((room) => room.stats().sentWireBytes))
      const before = sentBytes()
      sim.run(10_000)
      return (sentBytes() - before) / (count - 1)
    }
    // One node's bytes vary by a fifth with which packets happen to be shared.
    const [two = 0, five = 0] = [2, 5].map((count) =>
      mean([1, 2, 3, 4].map((seed) => bytesPerLink(count, seed))),
    )
    expect(five / two).toBeLessThan(1.15)
  })

  it('can be finer than a PDU, and the entity still comes to rest', () => {
    const { sim, rooms } = stage(2, { link: 'clean' }, { threshold: 1e-9, angleThreshold: 1e-9 })
    const { stop } = drive(sim, rooms[0], weaving())
    sim.run(1000)
    stop()
    sim.run(2000)
    const before = rooms[0].stats().sentPackets
    sim.run(4000)
    expect(rooms[0].stats().sentPackets - before).toBeLessThan(5)
  })

  it('change the bytes sent, as the meter and the wire agree', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 40 } })
    const [a, b] = rooms
    drive(sim, a, weaving())
    let onWire = 0
    sim.onPacket(({ from, payload }) => {
      if (from === a.id) onWire += 78 + Math.ceil(payload.length / 4) * 4 + 39
    })
    const [loose = 0, tight = 0] = [2, 0.01].map((threshold) => {
      a.threshold = threshold
      const before = a.stats().sentWireBytes
      sim.run(10_000)
      return a.stats().sentWireBytes - before
    })
    expect(tight).toBeGreaterThan(2 * loose)
    expect(loose + tight).toBe(onWire)

    const total = a.stats().sentWireBytes
    expect(a.peers.get(b.id)?.stats()).toMatchObject({ sentWireBytes: total, wireBytesMeasured: false })
    b.leave()
    sim.run(1000)
    expect(a.stats().sentWireBytes).toBeGreaterThanOrEqual(total)
  })
})

describe('fields', () => {
  it('travel only when they change, and only those that did', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    const [a, b] = rooms
    const entity = a.spawn({ position: ORIGIN, fields: { hp: 100, story: 'x'.repeat(900) } })
    sim.run(1000)
    const log = logEvents(b, 'fields')
    const before = a.stats().sentPayloadBytes
    for (const hp of [100, 100, 60, 60]) {
      entity.setFields({ hp, story: 'x'.repeat(900) })
      sim.run(100)
    }
    expect([log, replicaOf(b, entity).fields.hp]).toEqual([['fields'], 60])
    expect(a.stats().sentPayloadBytes - before).toBeLessThan(150)
  })

  it('keep a number within its own threshold, and make it exact by the heartbeat', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    const [a, b] = rooms
    const entity = a.spawn({ position: ORIGIN, fields: { fuel: 100 }, fieldThresholds: { fuel: 5 } })
    sim.run(1000)
    const seen: unknown[] = []
    b.on('fields', (replica) => seen.push(replica.fields.fuel))
    for (let fuel = 99; fuel >= 80; fuel--) {
      entity.setFields({ fuel })
      sim.run(50)
    }
    expect(seen).toEqual([94, 88, 82])
    sim.run(8100)
    expect(seen).toEqual([94, 88, 82, 80])
  })

  it('must fit their kind’s schema, from this node or any other', () => {
    const sim = createSimulation()
    const strict = sim.join({ kinds: { car: { fields: z.object({ hp: z.number() }) } } })
    const lax = sim.join()
    expect(() => strict.spawn({ kind: 'car', position: ORIGIN, fields: { hp: 'full' as never } })).toThrow(
      /hp: /,
    )
    lax.spawn({ kind: 'car', position: ORIGIN, fields: { hp: 'full' } })
    const good = lax.spawn({ kind: 'car', position: ORIGIN, fields: { hp: 3 } })
    sim.run(2000)
    good.setFields({ hp: null })
    sim.run(1000)
    expect([...strict.replicas.values()].map((replica) => replica.fields.hp)).toEqual([undefined, 3])
    expect(strict.stats().droppedMessages).toBe(2)
  })
})

describe('limits on traffic', () => {
  it('caps packets a second', () => {
    const { sim, rooms } = stage(2, {}, { threshold: 0.005, maxPacketsPerS: 8 })
    for (let index = 0; index < 5; index++) drive(sim, rooms[0], weaving(index))
    sim.run(2000)
    const before = rooms[0].stats().sentPackets
    sim.run(10_000)
    expect(rooms[0].stats().sentPackets - before).toBeGreaterThan(70)
    expect(rooms[0].stats().sentPackets - before).toBeLessThanOrEqual(81)
  })

  it.each([
    { entities: 1, budget: 2000 },
    { entities: 20, budget: 8000 },
  ])('holds a budget within 10% over every 5 s: %o', ({ entities, budget }) => {
    const { sim, rooms } = stage(3)
    const [a] = rooms
    a.configure({ threshold: 0.001, budgetBytesPerS: budget })
    // The motion gets livelier and calmer, so no one threshold would do.
    for (let index = 0; index < entities; index++) {
      const entity = a.spawn({ position: weaving(index)(0).position })
      a.onStep((_dtS, timeMs) => {
        const t = timeMs / 1000 - 3
        entity.move({ position: weaving(index)(t + 1.5 * Math.sin(t / 4)).position })
      })
    }
    sim.run(5000)
    const totals = Array.from({ length: 40 }, () => {
      sim.run(1000)
      return a.stats().sentWireBytes
    })
    const shares = totals.slice(5).map((total, index) => (total - (totals[index] ?? 0)) / 5 / budget)
    expect(Math.min(...shares)).toBeGreaterThan(0.9)
    expect(Math.max(...shares)).toBeLessThan(1.1)

    a.configure({ budgetBytesPerS: undefined })
    sim.run(100)
    expect([...a.owned.values()][0]?.settings.threshold).toBe(0.001)
  })

  it('conditions the link live, and loses no reliable message to it', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 10 } })
    const [a, b] = rooms
    const arrivals: number[] = []
    b.on('message', () => arrivals.push(sim.now))
    a.configure({ conditioner: { delayMs: 200 } })
    a.send(0)
    sim.run(1000)
    expect(arrivals).toEqual([3210])

    a.configure({ conditioner: { loss: 0.5, jitterMs: 20 } })
    for (const reliable of [true, false]) {
      arrivals.length = 0
      for (let index = 0; index < 200; index++) {
        a.send(index, { reliable })
        sim.run(20)
      }
      sim.run(15_000)
      if (reliable) expect(arrivals).toHaveLength(200)
      else expect(Math.abs(arrivals.length - 100)).toBeLessThan(25)
    }
  })
})

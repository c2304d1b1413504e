import { describe, expect, it } from 'vitest'
import { distance } from '../../peer/motion/vector.js'
import { createSimulation } from '../index.js'
import {
  type Course,
  drive,
  errorsOver,
  logEvents,
  mean,
  ORIGIN,
  replicaOf,
  stage,
  weaving,
} from './testing/stage.js'

const at = (x: number) => ({ x, y: 0, z: 0 })

describe('a visibility radius', () => {
  it('keeps the far world from a joiner altogether', () => {
    const { sim, rooms } = stage(1)
    const near = rooms[0].spawn({ position: at(30) })
    rooms[0].spawn({ position: at(300) })
    const b = sim.join({ visibility: { viewpoint: ORIGIN, radius: 60 } })
    const log = logEvents(b, 'spawn', 'enter', 'exit', 'despawn')
    sim.run(3000)
    expect([log, [...b.replicas.keys()], b.stats().receivedPdus]).toEqual([['spawn'], [near.id], 1])
  })

  it.each([
    ['a peer', 1],
    ['the arbiter', 0],
  ])('lets replicas enter and exit %s with hysteresis, current state and one handle', (_name, index) => {
    const { sim, rooms } = stage(3)
    const [watcher, owner] = [rooms[index as 0 | 1], rooms[2]]
    watcher.configure({ visibility: { viewpoint: ORIGIN, radius: 60 } })
    sim.run(1000)
    const log = logEvents(watcher, 'spawn', 'enter', 'exit', 'despawn')
    const entity = owner.spawn({ position: at(100), fields: { hp: 100 } })
    const place = (x: number) => {
      entity.teleport({ position: at(x) })
      sim.run(1000)
      return watcher.replicas.get(entity.id)
    }
    const entered: unknown[] = []
    watcher.on('enter', (replica) => entered.push([replica.position.x, replica.fields.hp]))

    expect(place(65)).toBeUndefined()
    entity.setFields({ hp: 7 })
    const handle = place(59)
    expect([place(65), place(59), place(65)].every((replica) => replica === handle)).toBe(true)
    expect([place(80), handle?.present]).toEqual([undefined, false])
    expect(place(10)).toBe(handle)
    entity.despawn()
    sim.run(1000)
    expect(log).toEqual(['enter', 'exit', 'enter', 'despawn'])
    expect(entered).toEqual([
      [59, 7],
      [10, 7],
    ])
  })

  it('follows a moving viewpoint, a new radius and its removal', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    for (const x of [0, 100, 200]) a.spawn({ position: at(x) })
    const viewpoint = at(0)
    const shown = () => {
      sim.run(1000)
      return [...b.replicas.values()].map((replica) => replica.position.x).sort((p, q) => p - q)
    }
    b.configure({ visibility: { viewpoint, radius: 20 } })
    expect(shown()).toEqual([0])
    viewpoint.x = 190
    expect(shown()).toEqual([200])
    viewpoint.x = Number.NaN
    expect(shown()).toEqual([200])
    b.configure({ visibility: { viewpoint: at(190), radius: 100 } })
    expect(shown()).toEqual([100, 200])
    b.configure({ visibility: undefined })
    expect(shown()).toEqual([0, 100, 200])
  })

  it('keeps up with a gliding viewpoint for almost no packets of its own', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const posts = [100, 200, 300].map((x) => a.spawn({ position: at(x) }))
    const viewpoint = at(0)
    b.configure({ visibility: { viewpoint, radius: 50 }, heartbeatMs: 250 })
    b.spawn({ position: ORIGIN })
    sim.run(1000)
    b.onStep((dtS) => {
      viewpoint.x += 15 * dtS
    })
    const enteredAt: number[] = []
    b.on('enter', (replica) => enteredAt.push(replica.position.x - viewpoint.x))
    const before = b.stats().sentPackets
    sim.run(20_000)
    expect(enteredAt).toHaveLength(posts.length)
    for (const distanceM of enteredAt) expect(Math.abs(distanceM - 46)).toBeLessThan(5)
    // Its heartbeats alone take 80, and a packet for every 5 m would add 60.
    expect(b.stats().sentPackets - before).toBeLessThan(95)
  })

  it('loosens the threshold with distance for the peer that asks, and still settles exactly', () => {
    const { sim, rooms } = stage(3, { link: 'clean' }, { threshold: 0.05 })
    const [a, full, coarse] = rooms
    coarse.configure({ visibility: { viewpoint: at(-100), radius: 150, fullDetailRadius: 10 } })
    const course: Course = weaving()
    const { entity, stop } = drive(sim, a, course)
    sim.run(2000)
    expect(mean(errorsOver(sim, full, entity, course, 10_000))).toBeLessThan(0.07)
    expect(mean(errorsOver(sim, coarse, entity, course, 10_000))).toBeLessThan(0.5)
    expect(coarse.stats().receivedPdus).toBeLessThan(0.85 * full.stats().receivedPdus)
    stop()
    sim.run(2000)
    coarse.update()
    expect(distance(replicaOf(coarse, entity).position, entity.position)).toBeLessThan(0.01)
  })

  it('lets the arbiter judge hits on, and inherit, what it does not show', async () => {
    const sim = createSimulation({ link: 'clean' })
    const arbiter = sim.join({ visibility: { viewpoint: ORIGIN, radius: 10 } })
    const [owner, shooter] = [sim.join(), sim.join()]
    const crate = owner.spawn({ position: at(500), persistent: true, fields: { hp: 9 } })
    await sim.advance(3000)
    expect(arbiter.replicas.size).toBe(0)
    const verdict = shooter.hit(replicaOf(shooter, crate))
    await sim.advance(1000)
    expect(await verdict).toEqual({ confirmed: true })

    owner.leave()
    await sim.advance(5000)
    expect(arbiter.owned.get(crate.id)).toMatchObject({ position: at(500), fields: { hp: 9 } })
    expect(replicaOf(shooter, crate)).toMatchObject({ ownerId: arbiter.id, frozen: false })
  })

  it('hands an entity to a node that has never seen it', async () => {
    const { sim, rooms } = stage(3, { link: 'clean' })
    const [, giver, taker] = rooms
    taker.configure({ visibility: { viewpoint: ORIGIN, radius: 10 } })
    await sim.advance(500)
    const crate = giver.spawn({ position: at(500) })
    const given = giver.giveOwnership(crate, taker.id)
    await sim.advance(2000)
    expect([await given, taker.owned.get(crate.id)?.position.x, crate.ownerId]).toEqual([true, 500, taker.id])
  })
})

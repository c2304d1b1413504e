import { describe, expect, it } from 'vitest'
import { distance } from '../../peer/motion/vector.js'
import { createSimulation } from '../index.js'
import {
  circling,
  drive,
  errorsOver,
  FRAME_MS,
  linksOf,
  logEvents,
  mean,
  ORIGIN,
  replicaOf,
  stage,
} from './testing/stage.js'

describe('silence', () => {
  it('never freezes a quiet entity on a healthy link', () => {
    const { sim, rooms } = stage(2, { link: 'bad' })
    rooms[0].spawn({ position: ORIGIN })
    const log = logEvents(rooms[1], 'freeze', 'despawn')
    sim.run(600_000)
    expect([log, rooms[1].replicas.size]).toEqual([[], 1])
  })

  it('freezes a crashed node’s replicas after 5 s and destroys them after 20 s, while others play on', () => {
    const { sim, rooms } = stage(3)
    const [a, b, c] = rooms
    const { entity } = drive(sim, a, circling())
    const other = drive(sim, c, circling()).entity
    a.configure({ heartbeatMs: 100 })
    sim.run(1000)
    const replica = replicaOf(b, entity)
    sim.crash(a)
    expect(mean(errorsOver(sim, b, other, circling(), 4800))).toBeLessThan(0.1)
    expect(replica.frozen).toBe(false)
    sim.run(400)
    expect([replica.frozen, b.peers.get(a.id)?.silent]).toEqual([true, true])
    const frozenAt = { ...replica.position }
    expect(mean(errorsOver(sim, b, other, circling(), 14_500))).toBeLessThan(0.1)
    expect(replica.position).toEqual(frozenAt)
    sim.run(600)
    expect([replica.present, b.peers.has(a.id)]).toEqual([false, false])
    sim.run(60_000)
    expect([...b.peers.keys()]).toEqual([c.id])
  })

  it('thaws without a jump, with what changed meanwhile', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const course = circling(3, 0.5)
    const { entity } = drive(sim, a, course)
    const doomed = a.spawn({ position: ORIGIN })
    sim.run(1000)
    sim.setLink(a, b, { loss: 1 })
    doomed.despawn()
    entity.setFields({ hp: 1 })
    const born = a.spawn({ position: ORIGIN })
    sim.run(7000)
    const replica = replicaOf(b, entity)
    const gapM = distance(replica.position, entity.position)
    expect(replica.frozen).toBe(true)

    sim.setLink(a, b, { loss: 0 })
    let longestStepM = 0
    for (let frame = 0; frame < 240; frame++) {
      const before = { ...replica.position }
      sim.run(FRAME_MS)
      b.update()
      longestStepM = Math.max(longestStepM, distance(before, replica.position))
    }
    expect(longestStepM).toBeLessThan(gapM / 2)
    expect([replica.frozen, replica.fields]).toEqual([false, { hp: 1 }])
    expect([...b.replicas.keys()]).toEqual([entity.id, born.id])
    expect(mean(errorsOver(sim, b, entity, course, 1000))).toBeLessThan(0.1)
  })

  it('repairs a stop that was lost in a 300 ms outage within 1.5 s', () => {
    for (let seed = 1; seed <= 20; seed++) {
      const { sim, rooms } = stage(2, { seed })
      const [a, b] = rooms
      const stopS = 5 + seed / 100
      const { entity } = drive(sim, a, (t) => ({
        position: { x: 10 * Math.min(t, stopS), y: 0, z: 0 },
        velocity: { x: t < stopS ? 10 : 0, y: 0, z: 0 },
      }))
      sim.run(2000 - 50)
      sim.setLink(a, b, { loss: 1 })
      sim.run(300)
      sim.setLink(a, b, { loss: 0.01 })
      sim.run(1500)
      b.update()
      expect(Math.abs(replicaOf(b, entity).position.x - 10 * stopS)).toBeLessThan(0.02)
    }
  })
})

describe('recovery', () => {
  it('relays the one pair of three that cannot connect, says why, and upgrades when it can', () => {
    const sim = createSimulation({ link: 'typical' })
    const [a, b, c] = [sim.join(), sim.join(), sim.join()]
    sim.setLink(b, c, { webRtc: false })
    const { entity } = drive(sim, b, circling())
    sim.run(2000)
    expect(mean(errorsOver(sim, c, entity, circling(), 2000))).toBeLessThan(0.1)
    expect(c.peers.get(b.id)?.link).toBe('connecting')
    sim.run(1200)
    expect([linksOf(a), linksOf(c)]).toEqual([
      ['direct', 'direct'],
      ['direct', 'relayed'],
    ])
    expect(c.peers.get(b.id)?.linkReason).toMatch(/no route/)

    sim.run(60_000)
    sim.setLink(b, c, { webRtc: true })
    sim.run(45_000)
    expect(c.peers.get(b.id)).toMatchObject({ link: 'direct', linkReason: undefined })
  })

  it('falls back to the relay before replicas freeze, if one direction or both fail', () => {
    for (const oneWay of [false, true]) {
      const { sim, rooms } = stage(2)
      const [a, b] = rooms
      const { entity } = drive(sim, a, circling())
      sim.run(1000)
      const log = logEvents(b, 'freeze', 'despawn', 'message')
      sim.setLink(a, b, { webRtc: false }, { oneWay })
      a.send('once')
      sim.run(12_000)
      expect([log, linksOf(a), linksOf(b)]).toEqual([['message'], ['relayed'], ['relayed']])
      expect(mean(errorsOver(sim, b, entity, circling(), 2000))).toBeLessThan(0.1)
    }
  })

  it('explains a link that has no path at all', () => {
    const { sim, rooms } = stage(2, { relay: false, link: { delayMs: 20, webRtc: false } })
    sim.run(60_000)
    expect(rooms[1].peers.get(rooms[0].id)).toMatchObject({
      link: 'failed',
      linkReason: expect.stringMatching(/no route.*server does not relay/),
    })
  })

  it.each([
    ['both ways', false],
    ['one way', true],
  ])('comes back whole from a long partition, %s', (_name, oneWay) => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const fromA = drive(sim, a, circling()).entity
    const fromB = drive(sim, b, circling()).entity
    sim.run(1000)
    sim.setLink(a, b, { loss: 1 }, { oneWay })
    sim.run(60_000)
    expect([a.replicas.size, b.replicas.size]).toEqual([0, 0])
    sim.setLink(a, b, { loss: 0.01 })
    sim.run(4000)
    expect(mean(errorsOver(sim, b, fromA, circling(), 1000))).toBeLessThan(0.1)
    expect(mean(errorsOver(sim, a, fromB, circling(), 1000))).toBeLessThan(0.1)
    sim.run(25_000)
    expect([linksOf(a), linksOf(b)]).toEqual([['direct'], ['direct']])
  })

  const sleeps = [0, 1].flatMap((sleeper) =>
    [3000, 12_000, 120_000].flatMap((sleepMs) =>
      [true, false].map((stopsClock) => ({ sleeper, sleepMs, stopsClock })),
    ),
  )
  it.each(sleeps)('rejoins after sleep with no burst of steps: %o', ({ sleeper, sleepMs, stopsClock }) => {
    const { sim, rooms } = stage(3)
    const [room, awake] = sleeper === 0 ? [rooms[0], rooms[2]] : [rooms[1], rooms[2]]
    const mine = drive(sim, room, circling()).entity
    const theirs = drive(sim, awake, circling()).entity
    sim.run(1000)
    const steps = logEvents(room, 'step')
    const awakeOffsetMs = awake.now() - sim.now
    sim.sleep(room, sleepMs, { stopsClock })
    sim.run(sleepMs + 100)
    expect(steps.length).toBeLessThanOrEqual(8)

    sim.run(6000)
    expect(Math.abs(room.now() - awake.now())).toBeLessThan(15)
    expect(Math.abs(awake.now() - sim.now - awakeOffsetMs)).toBeLessThan(15)
    expect(mean(errorsOver(sim, awake, mine, circling(), 1000))).toBeLessThan(0.2)
    expect(mean(errorsOver(sim, room, theirs, circling(), 1000))).toBeLessThan(0.2)
    sim.run(10_000)
    expect(linksOf(room)).toEqual(['direct', 'direct'])
  })

  it('plays on without the server, and lets a newcomer in when it is back', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const { id } = a
    const { entity } = drive(sim, a, circling())
    sim.run(1000)
    const log = logEvents(b, 'despawn', 'freeze', 'leave', 'reset')
    sim.stopServer()
    sim.run(60_000)
    expect(b.server).toBe('lost')
    expect(mean(errorsOver(sim, b, entity, circling(), 1000))).toBeLessThan(0.1)

    // The newcomer gets there first, and founds a room of the same name.
    sim.startServer()
    const c = sim.join()
    const fromC = drive(sim, c, circling()).entity
    sim.run(6000)
    expect([a.id, b.server, log]).toEqual([id, 'connected', []])
    expect(linksOf(c)).toEqual(['direct', 'direct'])
    expect(mean(errorsOver(sim, c, entity, circling(), 1000))).toBeLessThan(0.15)
    expect(mean(errorsOver(sim, b, fromC, circling(), 1000))).toBeLessThan(0.15)
  })

  it('lets a node into a room whose only other member is dead', () => {
    const { sim, rooms } = stage(1)
    sim.crash(rooms[0])
    const [b, c] = [sim.join(), sim.join()]
    const { entity } = drive(sim, b, circling())
    sim.run(8000)
    expect(b.peers.get(rooms[0].id)).toMatchObject({
      link: 'failed',
      linkReason: expect.stringMatching(/does not answer/),
    })
    expect(mean(errorsOver(sim, c, entity, circling(), 1000))).toBeLessThan(0.2)
  })
})

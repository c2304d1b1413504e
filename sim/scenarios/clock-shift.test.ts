import { describe, expect, it } from 'vitest'
import type { Entity, Room } from '../../peer/exports.js'
import { distance } from '../../peer/motion/vector.js'
import { createSimulation, type Simulation } from '../index.js'
import { circling, FRAME_MS, ORIGIN, replicaOf } from './testing/stage.js'

const EAST = { x: 5, y: 0, z: 0 }

/** Three players, and the means to take their clocks forward. It returns the room time that they should then have. */
type Setting = (sim: Simulation, byMs: number) => Promise<{ rooms: Room[]; shift(): () => number }>

async function gather(sim: Simulation) {
  const rooms = [sim.join(), sim.join(), sim.join()]
  await sim.advance(3000)
  return rooms
}

const from = (sim: Simulation, roomMs: number) => {
  const offsetMs = roomMs - sim.now
  return () => sim.now + offsetMs
}

async function saveOf(sim: Simulation, room: Room) {
  const saving = room.save()
  await sim.advance(1000)
  return saving
}

const SETTINGS: Record<string, Setting> = {
  async 'a player brings a save'(sim, byMs) {
    const player = sim.join()
    await sim.advance(1000)
    player.transact('played')
    const save = await saveOf(sim, player)
    player.leave()
    sim.run(900_000)
    const rooms = await gather(sim)
    const shift = () => {
      const timeMs = Math.round(rooms[0].now() + byMs)
      sim.join({ restore: { ...save, timeMs } })
      return from(sim, timeMs)
    }
    return { rooms, shift }
  },
  async 'the host loads a save'(sim, byMs) {
    const rooms = await gather(sim)
    const save = await saveOf(sim, rooms[0])
    const shift = () => {
      const timeMs = Math.round(rooms[0].now() + byMs)
      void rooms[0].load({ ...save, timeMs })
      return from(sim, timeMs)
    }
    return { rooms, shift }
  },
  async 'a stand-in gives way'(sim, byMs) {
    const player = sim.join()
    await sim.advance(1000)
    player.transact('played')
    sim.run(byMs)
    const clock = from(sim, player.now())
    sim.sleep(player, 60_000)
    const wakeMs = sim.now + 60_000
    sim.run(30_000)
    const rooms = await gather(sim)
    await sim.advance(wakeMs - sim.now - 3000)
    return { rooms, shift: () => clock }
  },
}

describe.each([
  ['a player brings a save', 300_000, 1],
  // The 16 bits of time in a packet come round in 65.5 s.
  ['the host loads a save', 66_000, 2],
  ['the host loads a save', 90_000, 3],
  ['the host loads a save', 3000, 4],
  ['a stand-in gives way', 300_000, 5],
])('when %s, and room time leaps by %d ms', (setting, byMs, seed) => {
  it('play goes on unnoticed', async () => {
    const sim = createSimulation({ link: 'typical', seed })
    const { rooms, shift } = await SETTINGS[setting](sim, byMs)
    const [, owner, viewer] = rooms
    const startMs = sim.now
    const course = circling(10, 0.5)
    const sampleAt = (ms: number) => ({ ...course(ms / 1000), channels: { turned: ms / 1000 } })
    const driven = (['vehicle', 'character', 'pointer'] as const).map((preset) =>
      owner.spawn({ ...sampleAt(0), preset }),
    )
    const rider = owner.spawn({ position: ORIGIN, parent: driven[0] })
    owner.onStep(() => driven.map((entity) => entity.move(sampleAt(sim.now - startMs))))
    const feed = owner.spawn({ ...sampleAt(0), preset: 'feed' })
    owner.onStep(() => feed.move(sampleAt(sim.now - startMs)), 2)
    const coasting = new Map<Entity, number>()
    const launch = () => coasting.set(owner.spawn({ position: ORIGIN, velocity: EAST, coast: true }), sim.now)
    launch()
    await sim.advance(2500)

    const delays = () => driven.map((entity) => replicaOf(viewer, entity).delayMs)
    const delaysBefore = delays()
    const leaps = rooms.map((room) => room.now() - sim.now)
    const clock = shift()
    const verdicts: Promise<unknown>[] = []
    const worst = { drivenM: 0, channel: 0, coastingM: 0, delayMs: 0, aheadMs: -Infinity }
    const note = (name: keyof typeof worst, value: number) => (worst[name] = Math.max(worst[name], value))
    for (let frame = 0; frame < 240; frame++) {
      await sim.advance(FRAME_MS)
      for (const room of rooms) room.update()
      const isLeaping = rooms.some((room, index) => room.now() - sim.now - leaps[index] < byMs / 2)
      if (isLeaping && frame % 2 === 0) launch()
      for (const entity of [...driven, rider, feed]) {
        const replica = replicaOf(viewer, entity)
        const truth = sampleAt(sim.now - startMs - replica.delayMs)
        note('drivenM', distance(replica.position, truth.position))
        if (driven.includes(entity))
          note('channel', Math.abs(replica.channels.turned - truth.channels.turned))
      }
      for (const [entity, sinceMs] of coasting)
        for (const { position } of [entity, viewer.replicas.get(entity.id) ?? entity])
          note('coastingM', Math.abs(position.x - (EAST.x * (sim.now - sinceMs)) / 1000))
      for (const [index, delayMs] of delays().entries()) note('delayMs', delayMs - delaysBefore[index])
      for (const room of rooms) note('aheadMs', room.now() - clock())
      if (frame % 2 === 0) verdicts.push(viewer.hit(replicaOf(viewer, driven[(frame / 2) % 2])))
    }
    await sim.advance(2000)

    for (const [index, room] of rooms.entries())
      expect(room.now() - sim.now - leaps[index]).toBeGreaterThan(byMs / 2)
    expect(worst.drivenM).toBeLessThan(1)
    expect(worst.channel).toBeLessThan(0.2)
    expect(worst.coastingM).toBeLessThan(0.5)
    expect(worst.delayMs).toBeLessThan(50)
    expect(worst.aheadMs).toBeLessThan(50)
    expect(await Promise.all(verdicts)).toMatchObject(verdicts.map(() => ({ confirmed: true })))
  })
})

it.each([2000, 10_000, 40_000])(
  'a node whose clock stood still for %d ms catches up with play',
  async (ms) => {
    const sim = createSimulation({ link: 'typical' })
    const [, owner, sleeper] = await gather(sim)
    const startMs = sim.now
    const xAt = (timeMs: number) => (EAST.x * (timeMs - startMs)) / 1000
    const entities = (['vehicle', 'character'] as const).map((preset) =>
      owner.spawn({ position: ORIGIN, preset }),
    )
    owner.onStep(() => entities.map((entity) => entity.move({ position: { ...ORIGIN, x: xAt(sim.now) } })))
    await sim.advance(3000)
    const delayMs = replicaOf(sleeper, entities[1]).delayMs
    sim.sleep(sleeper, ms, { stopsClock: true })
    await sim.advance(ms + 3000)
    sleeper.update()
    for (const replica of entities.map((entity) => replicaOf(sleeper, entity))) {
      expect(replica.delayMs).toBeLessThan(delayMs + 50)
      expect(Math.abs(replica.position.x - xAt(sim.now - replica.delayMs))).toBeLessThan(0.3)
    }
  },
)

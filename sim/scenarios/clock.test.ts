import { describe, expect, it } from 'vitest'
import { createSimulation } from '../index.js'
import { drive, errorsOver, logEvents, mean, median, replicaOf, stage, weaving } from './testing/stage.js'

describe('the room clock', () => {
  it.each([
    ['idle', false],
    ['busy', true],
  ])('is within 2 ms after 30 s on %s links, and never runs backwards', (_name, isBusy) => {
    const errors = Array.from({ length: 15 }, (_, seed) => {
      const sim = createSimulation({ seed, link: 'typical' })
      const a = sim.join({ threshold: 0.02 })
      sim.run(1000)
      const b = sim.join({ threshold: 0.02, clock: { offsetMs: 300_000, driftPpm: seed % 2 ? 100 : -100 } })
      if (isBusy) for (const room of [a, b]) drive(sim, room, weaving())
      let lastMs = b.now()
      let hasRunBackwards = false
      for (let step = 0; step < 3000; step++) {
        sim.run(10)
        hasRunBackwards ||= b.now() < lastMs
        lastMs = b.now()
      }
      expect(hasRunBackwards).toBe(false)
      return Math.abs(a.now() - b.now())
    })
    expect(median(errors)).toBeLessThan(2)
  })

  it('follows drift for an hour', () => {
    const sim = createSimulation({ link: 'typical' })
    const [a, b] = [sim.join({ clock: { driftPpm: -100 } }), sim.join({ clock: { driftPpm: 100 } })]
    const errors = Array.from({ length: 60 }, () => {
      sim.run(60_000)
      return Math.abs(a.now() - b.now())
    })
    expect(median(errors)).toBeLessThan(2.5)
  })

  it('keeps its timeline when the arbiter leaves', () => {
    const { sim, rooms } = stage(3)
    const [a, b, c] = rooms
    sim.run(30_000)
    const offsetMs = a.now() - sim.now
    a.leave()
    sim.run(60_000)
    expect(c.arbiterId).toBe(b.id)
    for (const room of [b, c]) expect(Math.abs(room.now() - sim.now - offsetMs)).toBeLessThan(5)
  })

  it('is true time when the simulation says so', () => {
    const sim = createSimulation({ clocks: 'perfect' })
    sim.run(1234)
    expect(sim.join({ clock: { offsetMs: 99 } }).now()).toBe(1234)
  })

  it('gives the same error in an old room as on day one, across every wrap', () => {
    const errorAt = (ageMs: number) => {
      const sim = createSimulation({ link: 'typical' })
      const a = sim.join()
      sim.run(ageMs)
      a.configure({ heartbeatMs: 16 })
      const b = sim.join()
      const course = (t: number) => weaving()(t - ageMs / 1000)
      const { entity } = drive(sim, a, course)
      sim.run(3000)
      // Longer than the 65 s of the packets' time, and more than their 4,096 numbers.
      const errors = errorsOver(sim, b, entity, course, 75_000)
      expect(a.stats().sentPackets).toBeGreaterThan(4096)
      return { mean: mean(errors), worst: Math.max(...errors) }
    }
    const dayOne = errorAt(0)
    for (const ageMs of [30 * 86_400_000, 2 ** 31 - 30_000, 2 ** 32 - 30_000]) {
      const old = errorAt(ageMs)
      expect(old.mean / dayOne.mean).toBeCloseTo(1, 1)
      expect(old.worst).toBeLessThan(1.5 * dayOne.worst)
    }
  })
})

describe('the ticker', () => {
  it('steps at a fixed rate with exact times, until it is stopped', () => {
    const sim = createSimulation()
    const room = sim.join()
    const steps: number[][] = []
    const stop = room.onStep((dtS, timeMs) => steps.push([dtS, timeMs]), 25)
    sim.run(130)
    stop()
    sim.run(1000)
    expect(steps).toEqual([
      [0.04, 40],
      [0.04, 80],
      [0.04, 120],
    ])
  })

  it('sees current replicas in a node that draws no frames', () => {
    const { sim, rooms } = stage(2, {}, { blendMs: 100 })
    const { entity } = drive(sim, rooms[0], weaving())
    sim.run(1000)
    const gaps: number[] = []
    rooms[1].onStep(() => gaps.push(Math.abs(replicaOf(rooms[1], entity).position.x - entity.position.x)))
    sim.run(3000)
    expect(mean(gaps)).toBeLessThan(0.2)
  })

  it('reports a step that throws, and goes on', () => {
    const sim = createSimulation()
    const room = sim.join()
    const errors = logEvents(room, 'error')
    room.onStep(() => {
      throw new Error('oops')
    }, 10)
    sim.run(350)
    expect(errors).toHaveLength(3)
  })
})

it('takes no sample from a packet that waited in a queue for so long that its time came round', async () => {
  const sim = createSimulation({ link: 'typical' })
  const [a, b, c] = [sim.join(), sim.join(), sim.join()]
  await sim.advance(5000)
  // The delay grows slowly enough that the link never falls silent.
  for (let delayMs = 500; delayMs <= 40_000; delayMs += 500) {
    sim.setLink(b, c, { delayMs }, { oneWay: true })
    await sim.advance(1000)
  }
  await sim.advance(60_000)
  expect(Math.abs(c.now() - a.now())).toBeLessThan(100)
})

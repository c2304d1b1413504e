import { describe, expect, test } from 'vitest'
import { quantile } from '../../../bench/motion/scenes.js'
import { createRandom } from '../../../sim/random.js'
import { CORES } from '../../../sim/simulation.js'
import { apart, createScene, FRAME_MS, vec } from '../testing/scene.js'

describe('steady motion with no times', () => {
  /** Each gives the next frame's time, the time that the position is for, and the time of the call. */
  const loops = {
    'read from the clock in uneven frames': (frameMs, random) => {
      const nextMs = frameMs + FRAME_MS * (random() < 0.3 ? 2 : 1)
      const clockMs = nextMs + 8 * random()
      return [nextMs, clockMs, clockMs + 3 * random()]
    },
    'in 30 Hz ticks that are read in frames of 8 to 70 ms': (frameMs, random) => {
      const nextMs = frameMs + 8 + 62 * random()
      return [nextMs, Math.floor(nextMs / (2 * FRAME_MS)) * 2 * FRAME_MS, nextMs]
    },
  }
  test.each(Object.keys(loops))('%s is drawn at its speed, for few PDUs', (name) => {
    const { sim, owner, viewer, entity, replica, startMs, pdusAfter } = createScene({ position: vec() })
    const random = createRandom(name)
    const misses = []
    for (let frameMs = 0; frameMs < 20_000; ) {
      const [nextMs, trueMs, callMs] = loops[name](frameMs, random)
      frameMs = nextMs
      sim.run(Math.max(startMs + callMs - sim.now, 0))
      CORES.get(owner).platform.frameTime = () => owner.toLocalTime(startMs + frameMs)
      entity.move({ position: vec(trueMs / 50) })
      viewer.update()
      if (frameMs > 8000) misses.push(Math.abs(replica().velocity.x / 20 - 1))
    }
    expect(pdusAfter(8).length).toBeLessThanOrEqual(6)
    expect(quantile(misses, 0.99)).toBeLessThan(0.1)
  })
})

test('a paused game that goes on passing its last velocity comes to rest, and goes on when it does', () => {
  const { entity, play, replica, pdusAfter } = createScene({ position: vec() })
  const drive = (t) =>
    entity.move({ position: vec(10 * (Math.min(t, 3) + Math.max(t - 13, 0))), velocity: vec(10) })
  play(13, drive)
  expect(replica().position.x).toBeCloseTo(30, 1)
  expect(pdusAfter(3).length).toBeLessThanOrEqual(4)
  play(2, drive)
  expect(replica().position.x).toBeCloseTo(50, 0)
})

test('something that is moved only while it moves is not flung back from where it stopped', () => {
  const { entity, play } = createScene({ position: vec() }, { threshold: 0.02 }, { link: 'clean' })
  const misses = []
  for (let reach = 0; reach < 10; reach++) {
    const [from, to] = reach % 2 ? [7, 0] : [0, 7]
    let frame = 0
    play(
      1,
      () => {
        const u = frame++ / 21
        if (u <= 1) entity.move({ position: vec(from + (to - from) * u ** 3 * (10 - 15 * u + 6 * u * u)) })
      },
      ({ position }) => frame > 27 && misses.push(Math.abs(position.x - to)),
    )
  }
  expect(Math.max(...misses)).toBeLessThan(0.5)
})

test('steps made by key presses are not carried on as a speed', () => {
  const { entity, play } = createScene({ position: vec() })
  let x = 0
  for (const pauseS of [0.3, 0.15, 0.6, 0.2, 0.9, 0.25, 2]) {
    play(pauseS, undefined, ({ position }) => expect(position.x).toBeLessThan(x + 0.05))
    x += 0.4
    entity.move({ position: vec(x) })
  }
})

test.each([2000, 20_000])('a sample that says it is %i ms old is believed', (ageMs) => {
  const { owner, entity, play, replica, now } = createScene({ position: vec(), coast: true })
  play(
    ageMs / 1000 + 5,
    (t) =>
      entity.move({
        position: vec(12 * (t - ageMs / 1000)),
        velocity: vec(12),
        timeMs: owner.localTime() - ageMs,
      }),
    undefined,
    1000,
  )
  expect(replica().position.x).toBeCloseTo(12 * now(), 0)
})

test('a number that stayed within its threshold is exact soon after it stops changing', () => {
  const { entity, play, replica } = createScene({
    position: vec(),
    fields: { weight: 1 },
    fieldThresholds: { weight: 0.15 },
  })
  play(1.2, (t) => entity.setFields({ weight: Math.max(0, 1 - 3.75 * t) }))
  expect(replica().fields.weight).toBe(0)
})

test.each(['auto', 'second-order'])(
  'among hundreds, with exact times and %s, the threshold holds and a jump and a stop are seen',
  (predictor) => {
    const { sim, owner, entity, play, replica } = createScene({ position: vec() }, { predictor })
    for (let index = 0; index < 300; index++) owner.spawn({ position: vec(index) })
    const at = (t) => ({
      position: vec(3 * Math.sin(t), t > 5 ? 2 : 0, t),
      velocity: vec(3 * Math.cos(t), 0, 1),
    })
    play(8, (t) => {
      entity.move({ ...at(t), timeMs: owner.localTime() })
      sim.run(0)
      expect([entity.position, entity.velocity]).toEqual(Object.values(at(t)))
      expect(apart(entity.shadowAt().position, entity.position)).toBeLessThanOrEqual(0.1)
    })
    play(1)
    expect(apart(replica().position, at(8).position)).toBeLessThan(0.01)
    expect(replica().teleports).toBe(1)
  },
)

test.each([
  ['pointer', 144, 500],
  ['pointer', 240, 400],
  ['pointer', 120, 400],
  ['character', 144, 500],
])('a %s in whole pixels, at %i Hz and %i px/s, is drawn at a steady speed', (preset, hertz, speed) => {
  const placeAt = (t) => {
    const angle = (t * speed) / 250
    return vec(Math.round(250 * Math.sin(angle)), Math.round(250 * Math.cos(angle)))
  }
  const { entity, play } = createScene({ position: placeAt(0), preset }, { unitsPerMetre: 100 })
  const drawn = []
  play(
    6,
    (t) => entity.move({ position: placeAt(t) }),
    ({ position }, t) => t > 2 && drawn.push({ ...position }),
    1000 / hertz,
  )
  // Over about a sixtieth of a second.
  const span = Math.round(hertz / 60)
  const shares = drawn.slice(span).map((at, frame) => (apart(at, drawn[frame]) * hertz) / span / speed)
  expect(quantile(shares, 0.01)).toBeGreaterThan(0.7)
  expect(quantile(shares, 0.99)).toBeLessThan(1.3)
})

import { describe, expect, test } from 'vitest'
import { apart, createScene, degreesApart, vec, yaw } from '../testing/scene.js'

describe('a jump', () => {
  test.each([
    ['teleport', true, 0],
    ['teleport', false, 0],
    ['teleport', true, 400],
    ['move', true, 0],
    ['move', false, 0],
  ])(
    'of 100 m by %s shows no frame in between and no speed (moved at rest: %s, delay %s)',
    (how, moved, drawDelayMs) => {
      const { entity, play, replica } = createScene({ position: vec() }, { drawDelayMs })
      const places = new Set()
      const look = ({ position, velocity }) => {
        places.add(position.x)
        expect(apart(velocity, vec())).toBe(0)
      }
      play(10, () => moved && entity.move({ position: vec() }), look)
      entity[how]({ position: vec(100) })
      play(2, () => moved && entity.move({ position: vec(100) }), look)
      expect([...places]).toEqual([0, 100])
      expect(replica().teleports).toBe(1)
    },
  )

  test.each([0.3, 0.8, 3, 40])(
    'of %s m, unannounced and in mid-stride, does not fling the replica',
    (jumpM) => {
      const path = (t) => vec(2 * t, 0, t > 2 ? jumpM : 0)
      const { entity, play, replica } = createScene({ position: path(0) })
      play(
        4,
        (t) => entity.move({ position: path(t) }),
        ({ position }) => expect(position.z).toBeLessThan(jumpM + 0.1),
      )
      expect(apart(replica().position, path(4))).toBeLessThan(0.1)
    },
  )

  test('is seen even when its own PDU is lost', () => {
    const { sim, owner, viewer, entity, play, replica } = createScene({ position: vec() })
    play(1)
    sim.setLink(owner, viewer, { loss: 1 })
    entity.teleport({ position: vec(100) })
    sim.run(1)
    sim.setLink(owner, viewer, { loss: 0 })
    play(
      1,
      (t) => entity.move({ position: vec(100, 0, 9 * (t - 1)) }),
      ({ position }) => expect([0, 100]).toContain(position.x),
    )
    expect(replica().teleports).toBe(1)
  })

  test('is not what a bullet does', () => {
    const { entity, play, replica } = createScene({ position: vec() })
    play(2, (t) => entity.move({ position: vec(900 * t) }))
    expect(replica().position.x).toBeCloseTo(1800, 0)
    expect(entity.teleports).toBeLessThanOrEqual(1)
  })
})

describe('orientation', () => {
  test('from 179° to −179° is a turn of 2°', () => {
    const { entity, play, replica } = createScene({
      position: vec(),
      orientation: yaw(179),
      angleThreshold: 0.01,
    })
    play(
      2,
      (t) => entity.move({ position: vec(), orientation: yaw(t < 1 ? 179 : -179) }),
      ({ orientation }) => expect(degreesApart(orientation, yaw(180))).toBeLessThan(1.5),
    )
    expect(degreesApart(replica().orientation, yaw(-179))).toBeLessThan(0.3)
  })

  test('passed as −q for q sends nothing', () => {
    const q = { x: 0.5, y: -0.1, z: 0.7, w: 0.5 }
    const minusQ = { x: -q.x, y: -q.y, z: -q.z, w: -q.w }
    const { entity, play, pdusAfter } = createScene({ position: vec(), orientation: q })
    let flip = false
    play(5, () => {
      flip = !flip
      entity.move({ position: vec(), orientation: flip ? minusQ : q })
    })
    expect(pdusAfter(0)).toEqual([])
  })

  test('in a steady spin is extrapolated', () => {
    const { entity, play, pdusAfter } = createScene({ position: vec(), orientation: yaw(0) })
    play(
      9,
      (t) => entity.move({ position: vec(), orientation: yaw(250 * t) }),
      ({ orientation }, t) => expect(t < 1 || degreesApart(orientation, yaw(250 * t)) < 3).toBe(true),
    )
    expect(pdusAfter(1).length).toBe(1)
  })
})

describe('a landing less than a threshold from the prediction', () => {
  test.each([true, false])('settles within 1 cm (still moved afterwards: %s)', (moved) => {
    const { entity, play, replica } = createScene({ position: vec(0, 0.4), threshold: 0.5 })
    const sink = (t) =>
      entity.move({ position: vec(0, Math.max(0, 0.4 - 0.4 * t)), orientation: yaw(Math.min(2, 2 * t)) })
    play(1.05, sink)
    play(2.9, moved ? sink : undefined)
    expect(apart(replica().position, vec())).toBeLessThan(0.01)
    expect(degreesApart(replica().orientation, yaw(2))).toBeLessThan(0.6)
    play(3, moved ? sink : undefined, ({ position }) => expect(apart(position, vec())).toBeLessThan(0.01))
  })

  test('settles when the physics goes on trembling', () => {
    const { entity, play, replica } = createScene({ position: vec(0, 0.08) })
    play(4, (t) => entity.move({ position: vec(0.001 * Math.sin(90 * t), Math.max(0, 0.08 - 0.08 * t)) }))
    expect(apart(replica().position, vec())).toBeLessThan(0.01)
  })
})

describe.each([6, 7, 8, 9])('body-axis algorithm %s', (predictor) => {
  test.each([0, 1e-9])('with an angular velocity of %s is the straight line', (rate) => {
    const motion = { velocity: vec(3, 1, -2), angularVelocity: vec(0, rate), orientation: yaw(40) }
    const { play, replica } = createScene({ position: vec(), ...motion, predictor, coast: true })
    play(4)
    expect(apart(replica().position, vec(12, 4, -8))).toBeLessThan(1e-6)
  })
})

test('a first jump after a long level run is forecast no wilder than it is', () => {
  const { entity, play } = createScene({ position: vec(), threshold: 2.5 })
  let overshootM = 0
  play(
    31,
    (t) => {
      const airS = Math.max(0, t - 30)
      const heading = 0.4 * t + 1e-4 * Math.sin(7 * t)
      const position = vec(20 * Math.cos(heading), 0.6 + 9 * airS - 9 * airS * airS, 20 * Math.sin(heading))
      const velocity = vec(-8 * Math.sin(heading), airS > 0 ? 9 - 18 * airS : 0, 8 * Math.cos(heading))
      entity.move({ position, velocity, key: airS > 0 && airS < 0.02 })
    },
    ({ position }) => {
      overshootM = Math.max(overshootM, Math.abs(position.y))
    },
  )
  expect(overshootM).toBeLessThan(8)
})

test.each([100, 500, 900])('samples that are always %s ms old send no more than fresh ones', (ageMs) => {
  const { sim, entity, play, pdusAfter } = createScene({ position: vec() })
  play(12, (t) => entity.move({ position: vec(5 * t), velocity: vec(5), timeMs: sim.now - ageMs }))
  expect(pdusAfter(1).length).toBe(1)
})

test('an entity whose rounding alone passes its threshold still comes to rest, and goes quiet', () => {
  const { entity, play, pdusAfter } = createScene({ position: vec(), angleThreshold: 1e-9 })
  play(1, (t) => entity.move({ position: vec(t), orientation: yaw(33 * t) }))
  play(5)
  expect(pdusAfter(1.3)).toEqual([])
})

test('despawning from a pdu listener leaves no packets behind', () => {
  const { sim, owner, viewer, entity, play } = createScene(
    { position: vec() },
    {},
    { link: { delayMs: 50, loss: 0.3 } },
  )
  const riders = Array.from({ length: 10 }, () => owner.spawn({ position: vec() }))
  owner.on('pdu', (event) => event.cause === 'piggyback' && event.entity.despawn())
  play(4, (t) => {
    entity.move({ position: vec(Math.sin(9 * t)) })
    for (const [index, rider] of riders.entries()) rider.move({ position: vec(Math.sin(t + index)) })
  })
  expect(owner.owned.size).toBeLessThan(11)
  sim.setLink(owner, viewer, { loss: 0 })
  play(3)
  const before = owner.stats().sentPackets
  play(3)
  expect(owner.stats().sentPackets - before).toBeLessThan(6)
})

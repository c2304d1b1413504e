import { describe, expect, test } from 'vitest'
import { createRandom } from '../../../sim/random.js'
import { apart, createScene, degreesApart, FRAME_MS, vec, yaw } from '../testing/scene.js'

const VELOCITY = vec(17.3, 0.37, -9.9)
const straight = (t) => vec(3 + VELOCITY.x * t, VELOCITY.y * t, VELOCITY.z * t)
const wander = (t) =>
  vec(9 * Math.sin(0.9 * t) + Math.sin(4.1 * t), Math.abs(Math.sin(2 * t)), 7 * Math.cos(1.3 * t))

describe('steady motion', () => {
  test.each([true, false])('sends one PDU in 8 s (velocity passed: %s)', (passed) => {
    const velocity = passed ? VELOCITY : undefined
    const { entity, play, pdusAfter } = createScene({ position: straight(0), velocity })
    play(41, (t) => entity.move({ position: straight(t), velocity }))
    expect(pdusAfter(1).map((pdu) => pdu.cause)).toEqual(Array(5).fill('heartbeat'))
  })

  const readers = {
    'calls come up to 8 ms late': (frame, random) => [frame * FRAME_MS, frame * FRAME_MS + 8 * random()],
    'calls are 8 ms early or late': (frame, random) => [
      frame * FRAME_MS,
      frame * FRAME_MS + 16 * random() - 8,
    ],
    'frames are 8 ms longer or shorter': (frame, random) =>
      Array(2).fill(frame * FRAME_MS + 16 * random() - 8),
    '60 Hz physics is read at 144 Hz': (frame) => [
      Math.floor((frame * 60) / 144) * FRAME_MS,
      (frame * 1000) / 144,
    ],
    '60 Hz physics is read at 50 Hz': (frame) => [Math.floor((frame * 60) / 50) * FRAME_MS, frame * 20],
  }
  describe.each(Object.keys(readers))('stays quiet when %s', (name) => {
    test.each([
      ['velocity and the true time', true, 'true'],
      ['the true time', false, 'true'],
      ['velocity', true, 'none'],
      ['positions alone', false, 'none'],
    ])('given %s', (_given, passed, time) => {
      const velocity = passed ? VELOCITY : undefined
      const { sim, owner, entity, startMs, now, pdusAfter } = createScene({ position: straight(0), velocity })
      const random = createRandom(name)
      for (let frame = 1; now() < 45; frame++) {
        const [trueMs, callMs] = readers[name](frame, random)
        sim.run(startMs + callMs - sim.now)
        entity.move({
          position: straight(trueMs / 1000),
          velocity,
          timeMs: time === 'true' ? owner.toLocalTime(startMs + trueMs) : undefined,
        })
      }
      expect(pdusAfter(12).length).toBeLessThanOrEqual(6)
      expect(pdusAfter(0).length).toBeLessThanOrEqual(passed ? 8 : 20)
    })
  })

  test("stays quiet when slower physics is stamped with the frame's time", () => {
    const { owner, entity, play, pdusAfter } = createScene({ position: straight(0) })
    play(
      45,
      (t) => entity.move({ position: straight(Math.floor(t * 60) / 60), timeMs: owner.localTime() }),
      undefined,
      1000 / 144,
    )
    expect(pdusAfter(5).length).toBeLessThanOrEqual(6)
  })

  test('is quiet again right after a corner', () => {
    const corner = (t) => (t < 2 ? vec(5 * t) : vec(10, 0, 5 * (t - 2)))
    const { entity, play, pdusAfter } = createScene({ position: corner(0) })
    play(9, (t) => entity.move({ position: corner(t) }))
    expect(pdusAfter(1).length).toBeLessThanOrEqual(2)
  })

  test('is not swept along by a busy neighbour', () => {
    const { owner, entity, play } = createScene({ position: straight(0), velocity: VELOCITY })
    const busy = owner.spawn({ position: wander(0) })
    let steadyPdus = 0
    owner.on('pdu', (event) => (steadyPdus += Number(event.entity === entity)))
    play(25, (t) => {
      entity.move({ position: straight(t), velocity: VELOCITY })
      busy.move({ position: wander(t) })
    })
    expect(steadyPdus).toBe(3)
  })

  test('a heartbeat of 100 ms gives 10 PDUs a second', () => {
    const { entity, play, pdusAfter } = createScene(
      { position: straight(0), velocity: VELOCITY },
      { heartbeatMs: 100 },
    )
    play(10.05, (t) => entity.move({ position: straight(t), velocity: VELOCITY }))
    expect(pdusAfter(0).length).toBe(100)
  })
})

describe("the owner's own error", () => {
  const predictors = [
    'auto',
    'hold',
    'first-order',
    'second-order',
    'constant-turn',
    'decaying-acceleration',
    1,
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    9,
  ]
  test.each(predictors)('is never left above either threshold with predictor %s', (predictor) => {
    for (const threshold of [0.002, 0.3]) {
      const { sim, entity, play } = createScene({ position: wander(0), predictor, threshold })
      let worstM = 0
      let worstDegrees = 0
      play(5, (t) => {
        const truth = { position: wander(t), orientation: yaw(200 * Math.sin(t)) }
        entity.move(truth)
        sim.run(0)
        const shadow = entity.shadowAt()
        worstM = Math.max(worstM, apart(shadow.position, truth.position))
        worstDegrees = Math.max(worstDegrees, degreesApart(shadow.orientation, truth.orientation))
      })
      expect(worstM).toBeLessThanOrEqual(threshold * 1.0001)
      expect(worstM).toBeGreaterThan(threshold / 10)
      expect(worstDegrees).toBeLessThanOrEqual(3.0001)
    }
  })
})

describe('auto', () => {
  const count = (path, predictor, seconds = 20, frameMs = FRAME_MS) => {
    const { entity, play, pdusAfter } = createScene({ position: path(0), predictor })
    play(seconds, (t) => entity.move({ position: path(t) }), undefined, frameMs)
    return pdusAfter(4).length
  }

  test('finds the arc of a steady turn', () => {
    const circle = (t) => vec(10 * Math.cos(t), 0, 10 * Math.sin(t))
    expect(count(circle, 'auto')).toBeLessThan(count(circle, 'second-order') / 4)
  })

  test('finds the parabola of a fall', () => {
    expect(count((t) => vec(3 * t, -4.9 * t * t), 'auto')).toBeLessThanOrEqual(3)
  })

  test('learns that a sway reverses', () => {
    const walk = (t) => vec(1.4 * t, 0.03 * Math.sin(12 * t), 0.04 * Math.sin(6 * t))
    expect(count(walk, 'auto')).toBeLessThan(count(walk, 'first-order') / 2)
  })

  test('is not thrown by a centimetre of noise', () => {
    const random = createRandom('noise')
    const noise = () => 0.02 * (random() + random() + random() - 1.5)
    const smooth = (t) => vec(10 * Math.cos(t / 2), 0, 6 * Math.sin(t))
    const noisy = (t) => vec(smooth(t).x + noise(), noise(), smooth(t).z + noise())
    expect(count(noisy, 'auto')).toBeLessThan(2.5 * count(smooth, 'auto'))
  })

  test('needs few more PDUs from a 10 Hz feed than from every frame', () => {
    const smooth = (t) => vec(10 * Math.cos(t / 2), 0, 6 * Math.sin(t))
    expect(count(smooth, 'auto', 20, 100)).toBeLessThan(1.3 * count(smooth, 'auto'))
  })
})

describe('the estimator', () => {
  test('gives the velocity and angular velocity that were not passed, on irregular frames', () => {
    const { sim, entity, now } = createScene({ position: vec(), orientation: yaw(0) })
    const random = createRandom('frames')
    while (now() < 3) {
      sim.run(5 + 30 * random())
      entity.move({ position: vec(now() ** 2, 0, 2 * now()), orientation: yaw(90 * now()) })
    }
    expect(apart(entity.velocity, vec(2 * now(), 0, 2))).toBeLessThan(0.01)
    expect(apart(entity.angularVelocity, vec(0, Math.PI / 2))).toBeLessThan(0.01)
  })

  test('takes the later of two samples for one instant', () => {
    const { entity, play, replica } = createScene({ position: vec() })
    entity.move({ position: vec(0.3) })
    play(
      1,
      () => entity.move({ position: vec(0.3) }),
      ({ velocity }) => expect(velocity.x).toBeCloseTo(0),
    )
    expect(replica().position.x).toBeCloseTo(0.3, 1)
  })
})

describe('an entity that is no longer moved', () => {
  test.each([
    ['every frame', FRAME_MS, 0.25],
    ['twice a second', 500, 1.5],
  ])('rests where it was last put, having been moved %s', (_name, frameMs, restS) => {
    const { entity, play, replica, pdusAfter } = createScene({ position: straight(0), velocity: VELOCITY })
    play(3, (t) => entity.move({ position: straight(t), velocity: VELOCITY }), undefined, frameMs)
    play(3)
    expect(pdusAfter(1)).toEqual([{ cause: 'rest', seconds: expect.closeTo(3 + restS, 2) }])
    expect(apart(replica().position, straight(3))).toBeLessThan(0.01)
  })

  test('rests after 1 s if it was never moved', () => {
    const { play, pdusAfter } = createScene({ position: vec(), velocity: VELOCITY })
    play(3)
    expect(pdusAfter(0)).toEqual([{ cause: 'rest', seconds: expect.closeTo(1, 2) }])
  })

  test('follows its prediction, across heartbeats, if it coasts', () => {
    const thrown = { position: vec(), velocity: vec(30, 90), acceleration: vec(0, -9.81), coast: true }
    const { owner, entity, play, replica, pdusAfter } = createScene(thrown)
    play(20, () => owner.update())
    expect(pdusAfter(0).map((pdu) => pdu.cause)).toEqual(['heartbeat', 'heartbeat'])
    expect(apart(replica().position, vec(600, 90 * 20 - (9.81 * 400) / 2))).toBeLessThan(0.05)
    expect(apart(entity.position, replica().position)).toBeLessThan(0.001)
  })

  test('coasts on a last sample that changed only its velocity', () => {
    const { entity, play, replica } = createScene({ position: vec(), velocity: vec(10), coast: true })
    play(2)
    entity.move({ position: vec(20), velocity: vec(0, 0, 10) })
    play(3)
    expect(apart(replica().position, vec(20, 0, 30))).toBeLessThan(0.05)
    expect(replica().teleports).toBe(0)
  })
})

test('an entity among hundreds keeps to its threshold, for about as many PDUs as on its own', () => {
  const weave = (t) => ({
    position: vec(9 * Math.sin(0.9 * t) + Math.sin(4.1 * t), 0, 7 * Math.cos(1.3 * t)),
    velocity: vec(8.1 * Math.cos(0.9 * t) + 4.1 * Math.cos(4.1 * t), 0, -9.1 * Math.sin(1.3 * t)),
  })
  const [alone, inCrowd] = [0, 300].map((others) => {
    const { sim, owner, entity, now } = createScene(weave(0))
    for (let index = 0; index < others; index++) owner.spawn({ position: vec(index) })
    let pdus = 0
    owner.on('pdu', (pdu) => {
      if (pdu.entity === entity) pdus += 1
    })
    while (now() < 30) {
      sim.run(FRAME_MS)
      const sample = weave(now())
      entity.move(sample)
      sim.run(0)
      expect(entity.velocity).toEqual(sample.velocity)
      expect(apart(entity.shadowAt().position, sample.position)).toBeLessThanOrEqual(0.1)
    }
    return pdus
  })
  expect(inCrowd).toBeLessThan(1.25 * alone)
})

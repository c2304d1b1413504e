import { describe, expect, test, vi } from 'vitest'
import { measureImpacts, measureNoisyFeed, quantile } from '../../bench/motion/scenes.js'
import { createRandom } from '../../sim/random.js'
import { collect } from '../ledger/testing/rooms.js'
import { apart, createScene, degreesApart, FRAME_MS, vec, yaw } from './testing/scene.js'

const TYPICAL = { link: 'typical' }
const swerve = (t) => vec(4 * t, Math.abs(Math.sin(3 * t)), 2 * Math.sin(3 * t))

describe('a character', () => {
  describe.each(['floor', 'wall'])('that hits a %s at 5 m/s', (surface) => {
    const settings = { preset: 'character' }

    test('is not drawn inside it, at a delay of at most 160 ms', () => {
      const { depthsM, meanDelayMs } = measureImpacts({ surface, link: 'typical', settings, impacts: 40 })
      expect(quantile(depthsM, 0.5)).toBeLessThan(0.02)
      expect(quantile(depthsM, 0.95)).toBeLessThan(0.1)
      expect(meanDelayMs).toBeLessThan(160)
    })

    test.each([false, true])('is never 1.5 m inside on the bad link (key states: %s)', (keys) => {
      expect(
        Math.max(...measureImpacts({ surface, link: 'bad', settings, keys, impacts: 40 }).depthsM),
      ).toBeLessThan(1.5)
    })

    test('is never inside at all with a constraint, even as a vehicle', () => {
      expect(
        Math.max(...measureImpacts({ surface, link: 'bad', constrained: true, impacts: 10 }).depthsM),
      ).toBe(0)
    })
  })

  test('is drawn on its true path and heading by a node that configured nothing', () => {
    const { entity, play, replica } = createScene({ position: swerve(0), preset: 'character' }, {}, TYPICAL)
    const errors = []
    play(
      10,
      (t) => entity.move({ position: swerve(t), orientation: yaw(90 * Math.sin(4 * t)) }),
      ({ position, orientation, delayMs }, t) => {
        const then = t - delayMs / 1000
        errors.push([apart(position, swerve(then)), degreesApart(orientation, yaw(90 * Math.sin(4 * then)))])
      },
    )
    expect(
      quantile(
        errors.map(([metres]) => metres),
        0.9,
      ),
    ).toBeLessThan(0.03)
    expect(
      quantile(
        errors.map(([, degrees]) => degrees),
        0.9,
      ),
    ).toBeLessThan(2)
    expect([replica().settings.preset, entity.delayMs]).toEqual(['character', 0])
  })

  test('is drawn up to a teleport, and then jumps once', () => {
    const { entity, play, replica } = createScene({ position: vec(), preset: 'character' })
    const xs = []
    const look = ({ position }) => xs.push(position.x)
    play(1, (t) => entity.move({ position: vec(3 * t * t) }), look)
    entity.teleport({ position: vec(100) })
    play(1, undefined, look)
    expect(Math.max(...xs.filter((x) => x < 100))).toBeCloseTo(3, 0)
    expect([xs.filter((x) => x > 3.1 && x !== 100), replica().teleports]).toEqual([[], 1])
  })

  test('shows each key state exactly, in order, also one that comes late', () => {
    const { sim, owner, viewer, entity, play } = createScene({ position: vec(), preset: 'character' })
    const reached = new Set()
    const look = ({ position: { x, z } }) => Number.isInteger(x) && x > 0 && z === x % 2 && reached.add(x)
    play(1)
    for (let step = 1; step <= 6; step++) {
      sim.setLink(owner, viewer, { loss: step === 3 || step === 4 ? 1 : 0 })
      entity.move({ position: vec(step, 0, step % 2), key: true })
      play(0.5, undefined, look)
    }
    play(1, undefined, look)
    expect([...reached]).toEqual([1, 2, 3, 4, 5, 6])
  })
})

describe('the delay', () => {
  test('follows the link by slewing, and drawn time never stands still', () => {
    const { sim, owner, viewer, entity, play, replica } = createScene({
      position: swerve(0),
      preset: 'character',
    })
    const delays = []
    const run = (link) => {
      sim.setLink(owner, viewer, link)
      play(
        25,
        (t) => entity.move({ position: swerve(t) }),
        ({ delayMs }) => delays.push(delayMs),
      )
      return replica().delayMs
    }
    const [near, far, lossy, again] = [
      { delayMs: 20 },
      { delayMs: 200 },
      { loss: 0.1 },
      { delayMs: 20, loss: 0 },
    ].map(run)
    expect(far - near).toBeCloseTo(180, -2)
    expect(lossy).toBeGreaterThan(far + 100)
    expect(again).toBeLessThan(far)
    expect(Math.max(...delays.slice(1).map((ms, index) => Math.abs(ms - delays[index])))).toBeLessThan(
      0.81 * FRAME_MS,
    )
  })

  test.each([0, 90, 700])('is exactly the %i ms that were asked for', (drawDelayMs) => {
    const { entity, play } = createScene(
      { position: swerve(0), preset: 'character' },
      { drawDelayMs },
      TYPICAL,
    )
    const delays = new Set()
    play(
      3,
      (t) => entity.move({ position: swerve(t) }),
      ({ delayMs }) => delays.add(delayMs),
    )
    expect([...delays]).toEqual([drawDelayMs])
  })
})

describe('a preset', () => {
  test('is only defaults: the room, a kind and the entity each override it', () => {
    const { owner, entity } = createScene({ position: vec(), kind: 'cursor', preset: 'pointer' })
    const inForce = () => [entity.settings.threshold, entity.settings.predictor]
    expect(inForce()).toEqual([0.03, 'hold'])
    owner.threshold = 0.1
    owner.configureKind('cursor', { predictor: 'auto' })
    expect(inForce()).toEqual([0.1, 'auto'])
    owner.configure({ threshold: undefined })
    expect(inForce()).toEqual([0.03, 'auto'])
  })

  test('can be changed at either end while the entity moves, without a jump', () => {
    const { viewer, entity, play, replica } = createScene({ position: vec() })
    let lastX = 0
    const delayAfter = (change) => {
      change()
      play(
        2,
        (t) => entity.move({ position: vec(2 * t) }),
        ({ position: { x } }, t) => {
          if (t > 1) expect(Math.abs(x - lastX)).toBeLessThan(0.15)
          lastX = x
        },
      )
      return replica().delayMs > 0
    }
    const changes = [
      () => {},
      () => entity.configure({ preset: 'character' }),
      () => viewer.configureKind('entity', { preset: 'vehicle' }),
      () => viewer.configureKind('entity', { preset: undefined }),
      () => entity.configure({ preset: undefined }),
    ]
    expect(changes.map(delayAfter)).toEqual([false, true, false, true, false])
  })
})

describe('a pointer', () => {
  const PIXELS = { unitsPerMetre: 100 }

  test.each(['typical', 'bad'])(
    'never leaves the box that the hand stayed in, and never teleports (%s link)',
    (link) => {
      const { entity, play, replica } = createScene({ position: { x: 0, y: 0 }, preset: 'pointer' }, PIXELS, {
        link,
      })
      const random = createRandom('hand')
      const look = ({ position: { x, y } }) => {
        if (Math.max(Math.abs(x - 500), Math.abs(y - 250) + 250) > 501)
          expect.unreachable(`drawn at ${x}, ${y}`)
      }
      let to = { x: 0, y: 0 }
      for (let reach = 0; reach < 40; reach++) {
        const from = to
        to = { x: 1000 * Math.round(random()), y: 500 * random() }
        const frames = 1 + Math.floor(20 * random())
        for (let frame = 1; frame <= frames; frame++) {
          const between = (axis) => from[axis] + ((to[axis] - from[axis]) * frame) / frames
          play(1 / 60, () => entity.move({ position: { x: between('x'), y: between('y') } }), look)
        }
        play(random(), undefined, look)
      }
      play(3)
      expect(apart(replica().position, { ...to, z: 0 })).toBeLessThan(1)
      expect(replica().teleports).toBe(0)
    },
  )
})

describe('a feed', () => {
  test('of noisy fixes is drawn at a believable speed, near the delayed truth', () => {
    const { p99Speed, meanErrorM } = measureNoisyFeed({ preset: 'feed' }, 1, 120)
    expect(p99Speed).toBeLessThan(25)
    expect(meanErrorM).toBeLessThan(4)
  })

  test('of fixes that are 3 s old is drawn that much further behind', () => {
    const { owner, entity, play, replica, now } = createScene({ position: vec(-36), preset: 'feed' })
    const fix = (t) =>
      entity.move({
        position: vec(12 * (t - 3), 0, 20 * Math.sin((t - 3) / 3)),
        timeMs: owner.localTime() - 3000,
      })
    play(40, fix, undefined, 1000)
    expect(replica().delayMs).toBeCloseTo(4190, -2)
    expect(replica().position.x).toBeCloseTo(12 * (now() - replica().delayMs / 1000), 0)
  })
})

describe('in awkward company', () => {
  const stepsBack = (xs) => Math.max(...xs.slice(1).map((x, index) => xs[index] - x))

  test.each([10, 15, 40])('a feed with %i s between fixes is drawn on its path', (intervalS) => {
    const { entity, play, replica, now } = createScene({ position: vec(), preset: 'feed' })
    play(
      20 * intervalS,
      (t) => entity.move({ position: vec(12 * t, 0, 9 * Math.sin(t)) }),
      undefined,
      1000 * intervalS,
    )
    expect(Math.abs(replica().position.x - 12 * (now() - replica().delayMs / 1000))).toBeLessThan(5)
    expect(replica().teleports).toBe(0)
  })

  test('a feed that misses some fixes waits, and neither goes back nor teleports', () => {
    const { entity, play, replica } = createScene({ position: vec(), preset: 'feed' })
    const xs = []
    let frame = 0
    play(
      40,
      (t) => ++frame % 60 === 0 && (t < 15 || t > 19.5) && entity.move({ position: vec(12 * t) }),
      ({ position }) => xs.push(position.x),
    )
    expect([stepsBack(xs) < 0.05, replica().teleports]).toEqual([true, 0])
  })

  test('a character that is moved only by events keeps a short delay', () => {
    const { entity, play, replica } = createScene({ position: vec(), preset: 'character' })
    for (let step = 1; step <= 10; step++) {
      play(0.6 * step)
      entity.move({ position: vec(step / 2) })
    }
    play(1)
    expect([replica().position.x, replica().delayMs < 320]).toEqual([5, true])
  })

  test('key states that passed while nobody drew are not gone back for', () => {
    const { sim, viewer, entity, play, replica, now } = createScene({ position: vec(), preset: 'character' })
    play(1)
    for (let frame = 0; frame < 600; frame++) {
      sim.run(FRAME_MS)
      entity.move({ position: vec(5 * (now() - 1)), key: frame % 30 === 0 })
    }
    viewer.update()
    expect(replica().position.x).toBeGreaterThan(47)
  })

  test.each(['character', 'pointer', 'feed'])(
    'a %s whose owner leaves passes on in its newest state',
    (preset) => {
      const { owner, viewer, entity, play } = createScene({ position: vec(), preset, persistent: true })
      play(3, (t) => entity.move({ position: vec(t) }))
      entity.teleport({ position: vec(100) })
      play(0.1)
      owner.leave()
      play(5)
      expect(viewer.owned.get(entity.id).position.x).toBeCloseTo(100, 1)
    },
  )

  test.each(['character', 'pointer', 'feed'])(
    'what coasts in a room of %ss flies on its parabola',
    (preset) => {
      const { play, replica, now } = createScene(
        { position: vec(), velocity: vec(30, 50), acceleration: vec(0, -10), coast: true },
        { preset },
      )
      play(8.2)
      const t = now() - replica().delayMs / 1000
      expect(apart(replica().position, vec(30 * t, 50 * t - 5 * t * t))).toBeLessThan(0.2)
    },
  )

  test('a viewer that slept does not take that for a slow network', () => {
    const { sim, viewer, entity, play, replica } = createScene({ position: swerve(0), preset: 'character' })
    const run = (seconds) => play(seconds, (t) => entity.move({ position: swerve(t) }))
    run(10)
    const beforeMs = replica().delayMs
    sim.sleep(viewer, 4000)
    run(8)
    expect(replica().delayMs).toBeLessThan(beforeMs + 80)
  })
})

describe('a vehicle', () => {
  test('that has been landing eases to a stop when its owner goes silent in mid-air', () => {
    const { sim, owner, viewer, entity, play, replica } = createScene({ position: vec() })
    const hop = (t) => vec(t, 5 * (t % 1) * (1 - (t % 1)))
    play(3.7, (t) => entity.move({ position: hop(t) }))
    sim.setLink(owner, viewer, { loss: 1 })
    play(3)
    expect(replica().position.y).toBeGreaterThan(-4)
    expect(replica().velocity).toEqual(expect.toSatisfy((velocity) => apart(velocity, vec()) === 0))
  })

  test('is corrected gently by default, and in exactly `blendMs` if that is set', () => {
    const peakAcceleration = (settings) => {
      const { entity, play } = createScene({ position: vec() }, settings)
      let [last, peak] = [undefined, 0]
      play(
        20,
        (t) => entity.move({ position: vec(t, 0, Math.sin(t) + 0.2 * Math.sin(2.7 * t)) }),
        ({ velocity }, t) => {
          if (t > 2) peak = Math.max(peak, apart(velocity, last) * 60)
          last = { ...velocity }
        },
      )
      return peak
    }
    expect(peakAcceleration({})).toBeLessThan(peakAcceleration({ blendMs: 100 }) / 3)
  })
})

describe('a constraint', () => {
  test('changes what is drawn and what poseAt gives, and neither the shadow nor the owner', () => {
    const constrain = (pose, { kind }) => {
      if (kind === 'ball') pose.position.y = Math.max(pose.position.y, 0)
    }
    const { entity, play, replica } = createScene({ kind: 'ball', position: vec(0, -2) }, { constrain })
    play(1)
    const heights = () =>
      [replica().position, replica().poseAt().position, replica().shadowAt().position, entity.position].map(
        ({ y }) => y,
      )
    expect(heights()).toEqual([0, 0, -2, -2])
    replica().room.configure({ constrain: undefined })
    play(0.1)
    expect(heights()).toEqual([-2, -2, -2, -2])
  })

  test('that fails is reported, and leaves the pose as it was', () => {
    const { viewer, play, replica } = createScene({ position: vec(1) })
    play(1)
    const errors = collect(viewer, 'error')
    replica().configure({ constrain: (pose) => (pose.position.x = Number.NaN) })
    play(1 / 60)
    expect([replica().position.x, errors]).toMatchObject([1, [{ code: 'handler-threw' }]])
  })
})

describe('units and 2D', () => {
  test.each(['vehicle', 'character', 'pointer', 'feed'])(
    'a %s in other units costs the same PDUs, and is drawn at the same places',
    (preset) => {
      const [inMetres, scaled] = [1, 128].map((unitsPerMetre) => {
        const at = (t) => vec(...Object.values(swerve(Math.min(t, 4))).map((value) => value * unitsPerMetre))
        const { entity, play, pdusAfter } = createScene({ position: at(0), preset }, { unitsPerMetre })
        const xs = []
        play(
          6,
          (t) => entity.move({ position: at(t) }),
          ({ position }) => xs.push(position.z / unitsPerMetre),
        )
        return { pdus: pdusAfter(0).length, xs }
      })
      expect(scaled).toEqual({ pdus: inMetres.pdus, xs: inMetres.xs.map((x) => expect.closeTo(x, 3)) })
    },
  )

  test('a ship takes x, y and an angle, and a step of 32 pixels is no teleport', () => {
    const { entity, play, replica } = createScene(
      { position: { x: 5, y: 7 }, angle: 3 },
      { unitsPerMetre: 100 },
    )
    play(1)
    expect([replica().position, replica().angle]).toEqual([vec(5, 7), expect.closeTo(3, 1)])
    play(1, (t) => entity.move({ position: { x: 5 + 32 * Math.floor(4 * t - 3), y: 7 }, angle: -1 }))
    play(2)
    expect([replica().angle, replica().teleports]).toEqual([expect.closeTo(-1, 1), 0])
    expect(() => entity.move({ position: { x: 0, y: 0 }, angle: Number.NaN })).toThrow(
      'angle must be a finite number',
    )
    expect(() => entity.move({ position: { x: 0 } })).toThrow('position.y must be a finite number')
  })

  test('a time on a scale of its own is shifted, and the user is told', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const { entity, play, replica, now } = createScene({ position: vec() })
    play(3, (t) => entity.move({ position: vec(5 * t), timeMs: 1000 * t }))
    expect(replica().position.x).toBeCloseTo(5 * now(), 0)
    expect(warn.mock.calls).toEqual([[expect.stringContaining('so it was shifted to now')]])
    warn.mockRestore()
  })
})

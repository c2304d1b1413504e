import { describe, expect, test } from 'vitest'
import { apart, createScene, degreesApart, vec, yaw } from '../testing/scene.js'

const SMOOTHERS = ['snap', 'linear', 'quadratic', 'cubic', 'shadow']
const swerve = (t) => vec(6 * t, 0, 2 * Math.sin(3 * t) + 0.3 * Math.sin(11 * t))

/** The largest change of position, velocity and angle from one step to the next. */
function roughness(settings, stepMs) {
  const { entity, play, pdusAfter } = createScene(
    { position: swerve(0), predictor: 'first-order' },
    { threshold: 0.03, ...settings },
  )
  const worst = { stepM: 0, speedChange: 0, degrees: 0 }
  let last = { position: vec(), velocity: vec(), orientation: yaw(0) }
  play(
    3,
    (t) => entity.move({ position: swerve(t), orientation: yaw(60 * Math.sin(5 * t)) }),
    (replica, t) => {
      const position = { ...replica.position }
      const velocity = vec(
        ...['x', 'y', 'z'].map((axis) => (1000 * (position[axis] - last.position[axis])) / stepMs),
      )
      if (t > 0.5) {
        worst.stepM = Math.max(worst.stepM, apart(position, last.position))
        worst.speedChange = Math.max(worst.speedChange, apart(velocity, last.velocity))
        worst.degrees = Math.max(worst.degrees, degreesApart(replica.orientation, last.orientation))
      }
      last = { position, velocity, orientation: { ...replica.orientation } }
    },
    stepMs,
  )
  return { ...worst, pdusPerS: pdusAfter(0).length / 3 }
}

describe('blends', () => {
  test('cubic ones are continuous in position, velocity and angle, with PDUs arriving mid-blend', () => {
    const coarse = roughness({}, 2)
    const fine = roughness({}, 0.5)
    expect(fine.pdusPerS).toBeGreaterThan(10)
    // A jump stays as large when looked at more closely. Continuous change shrinks with the step.
    expect(fine.stepM).toBeLessThan(coarse.stepM / 3)
    expect(fine.speedChange).toBeLessThan(coarse.speedChange / 3)
    expect(fine.degrees).toBeLessThan(coarse.degrees / 3)
  })

  test.each(['linear', 'quadratic', 'shadow'])(
    '%s ones are continuous in position, where snap jumps',
    (smoother) => {
      expect(roughness({ smoother }, 1).stepM).toBeLessThan(0.03)
      expect(roughness({ smoother: 'snap' }, 1).stepM).toBeGreaterThan(0.1)
    },
  )

  /** Where the replica is, in tenths of the blend time, after a resting entity is put 0.4 m away. */
  function correction(settings) {
    const { sim, viewer, entity, play, replica } = createScene(
      { position: vec(), predictor: 'hold' },
      settings,
    )
    play(2)
    entity.move({ position: vec(0.4) })
    sim.run(50)
    return (ms) => replica().poseAt(viewer.localTime() + ms).position.x / 0.4
  }

  test.each([
    ['snap', () => 1],
    ['linear', (s) => s],
    ['quadratic', (s) => s * s],
    ['cubic', (s) => 3 * s * s - 2 * s ** 3],
  ])('%s follows its curve', (smoother, curve) => {
    const shareAt = correction({ smoother, blendMs: 200 })
    for (const s of [0.25, 0.5, 0.75, 1]) expect(shareAt(200 * s)).toBeCloseTo(curve(s), 1)
    expect(shareAt(900)).toBeCloseTo(1, 1)
  })

  test('the shadow is chased at a bounded speed, and more gently with inertia', () => {
    const plain = correction({ smoother: 'shadow' })
    const heavy = correction({ smoother: 'shadow', inertiaMs: 1000 })
    expect(plain(100)).toBeLessThan(0.4)
    expect(plain(400)).toBeCloseTo(1, 1)
    // At most 1 m/s², so at most 5 mm in 100 ms.
    expect(heavy(100) * 0.4).toBeLessThan(0.005)
    expect(heavy(2000)).toBeCloseTo(1, 1)
  })

  test('phase lag keeps a sudden stop from being overshot', () => {
    const overshoot = (phaseLagMs) => {
      const { entity, play } = createScene(
        { position: vec(), velocity: vec(8) },
        { smoother: 'shadow', phaseLagMs },
      )
      let furthest = 0
      play(
        4,
        (t) => entity.move({ position: vec(8 * Math.min(t, 2)), velocity: vec(t < 2 ? 8 : 0) }),
        ({ position }) => {
          furthest = Math.max(furthest, position.x)
        },
      )
      return furthest - 16
    }
    expect(overshoot(0)).toBeGreaterThan(0.2)
    expect(overshoot(120)).toBeLessThan(0.05)
  })

  test('smoother and draw delay can be switched live, without a jump', () => {
    const { viewer, entity, play } = createScene({ position: swerve(0) })
    let last = vec()
    const fly = () =>
      play(
        0.7,
        (t) => entity.move({ position: swerve(t) }),
        ({ position }, t) => {
          if (t > 0.5) expect(apart(position, last)).toBeLessThan(0.25)
          last = { ...position }
        },
        4,
      )
    for (const change of [
      ...SMOOTHERS.slice(1).map((smoother) => ({ smoother })),
      { smoother: 'cubic', drawDelayMs: 300 },
      { drawDelayMs: 0 },
    ]) {
      fly()
      viewer.configure(change)
    }
    fly()
  })
})

describe('a draw delay', () => {
  const meanError = (drawDelayMs, read) => {
    const { entity, play } = createScene({ position: swerve(0) }, { drawDelayMs }, { link: 'typical' })
    const errors: number[] = []
    play(
      8,
      (t) => entity.move({ position: swerve(t) }),
      (replica, t) => {
        if (t > 1) errors.push(apart(read(replica), swerve(t - drawDelayMs / 1000)))
      },
    )
    return errors.reduce((a, b) => a + b) / errors.length
  }

  test('draws the true path, late', () => {
    const late = meanError(400, (replica) => replica.position)
    expect(late).toBeLessThan(0.025)
    expect(late).toBeLessThan(meanError(0, (replica) => replica.position) / 4)
  })

  test('works through poseAt on a node that never calls update', () => {
    const { sim, entity, replica, now } = createScene({ position: swerve(0) }, { drawDelayMs: 400 })
    while (now() < 6) {
      sim.run(20)
      entity.move({ position: swerve(now()) })
      if (now() > 1) expect(apart(replica().poseAt().position, swerve(now() - 0.4))).toBeLessThan(0.12)
    }
  })
})

describe('key states', () => {
  const JUMP_FRAMES = 24
  /** Five jumps of 0.8 m, 400 ms each, with no pause between. Returns where each drawn landing was. */
  function landings(seed, smoother, passVelocity) {
    const link = { delayMs: 100, jitterMs: 15, loss: 0 }
    const { sim, owner, viewer, entity, play } = createScene(
      { position: vec() },
      { smoother },
      { seed, link },
    )
    play(1, () => entity.move({ position: vec() }))
    sim.setLink(owner, viewer, { loss: 0.1 })
    const seen: number[] = []
    let airborne = false
    let frame = -1
    play(
      5,
      () => {
        frame = Math.min(frame + 1, 5 * JUMP_FRAMES + 1)
        const over = frame > 5 * JUMP_FRAMES
        const s = over ? 0 : (frame % JUMP_FRAMES) / JUMP_FRAMES
        const moving = frame < 5 * JUMP_FRAMES
        const velocity = passVelocity ? (moving ? vec(2.5, 8 * (1 - 2 * s)) : vec()) : undefined
        entity.move({
          position: vec(Math.min(frame / JUMP_FRAMES, 5), 3.2 * s * (1 - s)),
          velocity,
          key: s === 0 && !over,
        })
      },
      ({ position }) => {
        if (position.y > 0.3) airborne = true
        if (
          !airborne ||
          Math.abs(position.y) > 0.005 ||
          Math.abs(position.x - Math.round(position.x)) > 0.005
        )
          return
        seen.push(Math.round(position.x))
        airborne = false
      },
    )
    return seen
  }

  test.each([true, false])(
    'five quick jumps at one loss in ten show five landings, in order (velocity passed: %s)',
    (passed) => {
      for (let seed = 1; seed <= 25; seed++)
        expect(landings(seed, 'cubic', passed), `seed ${seed}`).toEqual([1, 2, 3, 4, 5])
    },
  )

  test.each(SMOOTHERS)('are reached with the %s smoother', (smoother) => {
    expect(landings(1, smoother, true)).toEqual([1, 2, 3, 4, 5])
  })

  test('held up by an outage are played in order, and faster than they happened', () => {
    const { sim, owner, viewer, entity, play, replica } = createScene({ position: vec() })
    play(1)
    sim.setLink(owner, viewer, { loss: 1 })
    for (let step = 1; step <= 8; step++) {
      entity.move({ position: vec(step, 0, step % 2), velocity: vec(), key: true })
      play(0.25)
    }
    sim.setLink(owner, viewer, { loss: 0 })
    const reached = new Map()
    play(6, undefined, ({ position: { x, z } }, t) => {
      if (x > 0 && Number.isInteger(x) && z === x % 2 && !reached.has(x)) reached.set(x, t)
    })
    expect([...reached.keys()]).toEqual([1, 2, 3, 4, 5, 6, 7, 8])
    expect(reached.get(8) - reached.get(1)).toBeLessThan(1.2)
    expect(replica().position).toEqual(vec(8))
  })
})

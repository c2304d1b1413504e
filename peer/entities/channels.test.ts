import { describe, expect, test } from 'vitest'
import { mean, ORIGIN, replicaOf, stage } from '../../sim/scenarios/testing/stage.js'
import { createScene, FRAME_MS, vec } from './testing/scene.js'

const TYPICAL = { link: 'typical' }
const waves = (t) => ({ pitch: 0.6 * Math.sin(2 * t), weight: 0.5 + 0.5 * Math.sin(t) })
const circle = (t) => vec(5 * Math.cos(t / 2), 0, 5 * Math.sin(t / 2))

describe.each([
  ['predicted', {}, {}],
  ['with a draw delay', {}, { drawDelayMs: 250 }],
  ['of a character', { preset: 'character' }, {}],
])('channels, %s', (_, spawn, room) => {
  test('follow an aim and a weight closely, for few bytes', () => {
    const channelThresholds = { pitch: 0.05, weight: 0.05 }
    const scene = createScene(
      { position: circle(0), channels: waves(0), channelThresholds, ...spawn },
      room,
      TYPICAL,
    )
    const move = (t) => scene.entity.move({ position: circle(t), channels: waves(t) })
    scene.play(2, move)
    const before = scene.owner.stats().sentWireBytes
    const errors = { pitch: [], weight: [] }
    scene.play(30, move, (replica, t) => {
      const truth = waves(t - replica.delayMs / 1000)
      for (const name of ['pitch', 'weight'])
        errors[name].push(Math.abs(replica.channels[name] - truth[name]))
    })
    expect((scene.owner.stats().sentWireBytes - before) / 30).toBeLessThan(700)
    expect(Math.max(mean(errors.pitch), mean(errors.weight))).toBeLessThan(0.05)
  })

  test('step with the motion that they belong to', () => {
    const scene = createScene({ position: ORIGIN, channels: { lap: 'a' }, ...spawn }, room, TYPICAL)
    const lapAt = (t) => Math.floor(t / 0.7)
    const seen = { steps: [], turns: [] }
    let [lap, teleports, frame] = ['a', 0, 0]
    scene.play(
      70,
      (t) => {
        const sample = { position: vec(t, 0, 50 * lapAt(t)), channels: { lap: lapAt(t) % 2 ? 'b' : 'a' } }
        scene.entity.move(sample)
      },
      (replica) => {
        frame += 1
        if (replica.channels.lap !== lap) seen.steps.push(frame)
        if (replica.teleports !== teleports) seen.turns.push(frame)
        ;[lap, teleports] = [replica.channels.lap, replica.teleports]
      },
    )
    expect(seen.steps).toHaveLength(99)
    for (const [index, at] of seen.steps.entries())
      expect(Math.abs(at - seen.turns[index])).toBeLessThanOrEqual(2)
  })

  test('skip no step on a bad link, and end exactly where they stop', () => {
    const scene = createScene({ position: ORIGIN, channels: { clip: 'c0', ramp: 0 }, ...spawn }, room, {
      link: 'bad',
    })
    const seen = []
    const look = (replica) => seen.at(-1) === replica.channels.clip || seen.push(replica.channels.clip)
    scene.play(2, undefined, look)
    let count = 0
    const move = (t) => {
      const channels = { clip: `c${Math.floor(++count / 3)}`, ramp: t / 3, tiny: 1e-5 * count }
      scene.entity.move({ position: ORIGIN, channels, scale: { x: 1, y: t / 7, z: 2 } })
    }
    scene.play(5, move, look)
    scene.play(5, undefined, look)
    expect(seen).toEqual(Array.from({ length: 101 }, (_, index) => `c${index}`))
    expect(scene.replica().channels).toEqual(scene.entity.channels)
    expect(scene.replica().scale).toEqual(scene.entity.scale)
  })

  test.each([0.1, 0.9])('draw a jump every %s s as a jump, with the string beside it', (everyS) => {
    const scene = createScene({ position: ORIGIN, channels: { facing: 'right' }, ...spawn }, room)
    const seen = new Set()
    scene.play(
      8,
      (t) => {
        const x = Math.floor(t / everyS) % 2 ? -1 : 1
        const channels = { facing: x < 0 ? 'left' : 'right' }
        scene.entity.move({ position: circle(t), scale: vec(x, 1, 1), channels })
      },
      ({ channels, scale }) => seen.add(`${channels.facing} ${scale.x}`),
    )
    expect([...seen]).toEqual(['right 1', 'left -1'])
  })

  test('draw a phase that wraps without running it backwards', () => {
    const scene = createScene({ position: ORIGIN, channels: { phase: 0 }, ...spawn }, room)
    const seen = []
    scene.play(
      10.6,
      (t) => scene.entity.setChannels({ phase: t % 1 }),
      (replica) => seen.push(replica.channels.phase),
    )
    const falls = seen.map((value, index) => seen[index - 1] - value).filter((fall) => fall > 0.01)
    expect(falls).toHaveLength(10)
    expect(Math.min(...falls)).toBeGreaterThan(0.9)
  })

  test('glide between the values of a number that is set ten times a second', () => {
    const scene = createScene({ position: ORIGIN, channels: { aim: 0 }, ...spawn }, room)
    const seen = []
    scene.play(
      10,
      (t) => scene.entity.setChannels({ aim: Math.sin(Math.floor(10 * t + 0.01) / 5) }),
      (replica, t) => t > 1 && seen.push(replica.channels.aim),
    )
    // On the owner its steps are up to 0.2.
    expect(Math.max(...seen.slice(1).map((value, index) => Math.abs(value - seen[index])))).toBeLessThan(0.1)
  })
})

test('fields and strings that are set together arrive together, and a string skips no value', () => {
  const { entity, play } = createScene(
    { position: ORIGIN, fields: { hp: 1 }, channels: { clip: 'idle' } },
    {},
    TYPICAL,
  )
  const seen = new Set()
  const look = ({ fields, channels }) => seen.add(`${channels.clip} at ${fields.hp}`)
  play(1, undefined, look)
  entity.setChannels({ clip: 'hurt' })
  entity.setFields({ hp: 0 })
  play(1, undefined, look)
  for (const clip of ['fall', 'lie']) entity.setChannels({ clip })
  play(1, undefined, look)
  expect([...seen]).toEqual(['idle at 1', 'hurt at 0', 'fall at 0', 'lie at 0'])
})

test('a step whose packet is lost comes no later than the motion after it', () => {
  const scene = createScene({ position: ORIGIN, channels: { clip: 'idle' } })
  const { sim, owner, viewer, entity } = scene
  scene.play(1)
  sim.setLink(owner, viewer, { loss: 1 })
  scene.play(1 / 60, () => entity.setChannels({ clip: 'run' }))
  sim.setLink(owner, viewer, { loss: 0 })
  scene.play(1 / 60)
  entity.teleport({ position: vec(9) })
  const seen = new Set()
  scene.play(1, undefined, ({ position, channels }) => seen.add(`${channels.clip} at ${position.x}`))
  expect([...seen]).toEqual(['idle at 0', 'run at 9'])
})

test('a steady ramp, such as an animation’s phase, costs only heartbeats', () => {
  const scene = createScene({ position: ORIGIN, channels: { phase: 0 } })
  scene.play(20, (t) => scene.entity.setChannels({ phase: 1.37 * t }))
  expect(scene.pdusAfter(2).length).toBeLessThanOrEqual(4)
  expect(scene.replica().channels.phase).toBeCloseTo(1.37 * scene.now(), 1)
})

test('a late joiner and a new owner get the channels and the scale, and a declared kind starts with its own', async () => {
  const kinds = { hero: { channels: { pitch: 0, clip: 'idle', isArmed: false } } }
  const { sim, rooms } = stage(2, {}, { kinds })
  const hero = rooms[0].spawn({ kind: 'hero', position: ORIGIN, scale: 2, channels: { pitch: 0.25 } })
  expect(hero.channels).toEqual({ pitch: 0.25, clip: 'idle', isArmed: false })
  await sim.advance(FRAME_MS)
  hero.setChannels({ clip: 'run', extra: Math.PI })
  const late = sim.join()
  await sim.advance(3000)
  const expected = { pitch: 0.25, clip: 'run', isArmed: false, extra: Math.PI }
  expect(replicaOf(late, hero).channels).toEqual(expected)
  const taken = replicaOf(rooms[1], hero)
  rooms[1].requestOwnership(taken)
  await sim.advance(2000)
  taken.setChannels({ isArmed: true, pitch: -1 })
  await sim.advance(2000)
  for (const entity of [hero, taken, replicaOf(late, hero)]) {
    expect(entity.channels).toEqual({ ...expected, isArmed: true, pitch: -1 })
    expect(entity.scale).toEqual(vec(2, 2, 2))
  }
})

test('channels and a scale that never reached the next owner go back to how they start', async () => {
  const kinds = { hero: { channels: { pitch: 0 } } }
  const { sim, rooms } = stage(3, {}, { kinds })
  const [arbiter, viewer, owner] = rooms
  const hero = owner.spawn({ kind: 'hero', position: ORIGIN, persistent: true })
  await sim.advance(1000)
  sim.setLink(owner, arbiter, { loss: 1 })
  hero.move({ position: ORIGIN, scale: 2, channels: { pitch: 1, clip: 'run' } })
  await sim.advance(500)
  const seen = replicaOf(viewer, hero)
  expect([seen.channels, seen.scale.x]).toEqual([{ pitch: 1, clip: 'run' }, 2])
  // Nothing draws this step before the change of owner.
  viewer.update()
  hero.setChannels({ clip: 'jump' })
  await sim.advance(500)
  sim.crash(owner)
  await sim.advance(40_000)
  viewer.update()
  expect([seen.ownerId, seen.channels, seen.scale.x]).toEqual([arbiter.id, { pitch: 0 }, 1])
})

test('bad channels throw at the call, and change nothing', () => {
  const { entity } = createScene({ position: ORIGIN, channels: { pitch: 0 } })
  const many = Object.fromEntries(Array.from({ length: 32 }, (_, index) => [`c${index}`, index]))
  const cases = [
    [{ channels: { pitch: Number.NaN } }, /channels.pitch must be a number.*got NaN/],
    [{ channels: { pitch: 'up' } }, /channels.pitch must be a number, as it was at first/],
    [{ channels: { aim: [1] } }, /channels.aim must be/],
    [{ channels: { clip: 'x'.repeat(65) } }, /up to 64 characters/],
    [{ channels: { 'scale.x': 1 } }, /reserved/],
    [{ channels: many }, /32 channels, got 33/],
    [{ scale: Infinity }, /scale must be finite/],
    [{ scale: { x: 1, y: 1 } }, /scale.z/],
  ]
  for (const [sample, message] of cases)
    expect(() => entity.move({ position: vec(9), ...sample })).toThrow(message)
  expect([entity.position.x, entity.channels, entity.scale]).toEqual([0, { pitch: 0 }, vec(1, 1, 1)])
})

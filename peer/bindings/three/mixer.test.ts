import { AnimationClip, AnimationMixer, LoopOnce, LoopPingPong, NumberKeyframeTrack, Object3D } from 'three'
import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { bindMixer } from '../three.js'

const FRAME_S = 1 / 60
// Clip n takes x from 10n to 10n + 1, so that x shows both the blend and the phase.
const clips = Array.from(
  { length: 40 },
  (_, n) =>
    new AnimationClip('clip', 2, [new NumberKeyframeTrack('.position[x]', [0, 2], [10 * n, 10 * n + 1])]),
)

function model(entity) {
  const object = new Object3D()
  const mixer = new AnimationMixer(object)
  bindMixer(mixer, entity, clips)
  return { entity, mixer, position: object.position, action: (n) => mixer.clipAction(clips[n]) }
}

async function setUp(preset: 'vehicle' | 'character' = 'vehicle') {
  const sim = createSimulation({ seed: 1, link: { delayMs: 40, jitterMs: 10, loss: 0.01 } })
  const [a, b] = [sim.join(), sim.join()]
  await sim.advance(2000)
  const own = model(a.spawn({ position: { x: 0, y: 0, z: 0 }, preset }))
  await sim.advance(1000)
  const copy = model(b.replicas.get(own.entity.id))
  const rooms = [a, b]
  const play = async (seconds, look = () => {}) => {
    for (let frame = 0; frame < seconds / FRAME_S; frame++) {
      await sim.advance(1000 * FRAME_S)
      for (const room of rooms) room.update()
      for (const { mixer } of [own, copy]) mixer.update(FRAME_S)
      await Promise.resolve()
      look()
    }
  }
  const gap = () => Math.abs(own.position.x - copy.position.x)
  return { sim, a, b, rooms, own, copy, play, gap }
}

test('a looping clip stays in phase and costs only heartbeats', async () => {
  const { a, own, play, gap } = await setUp()
  own.action(3).play()
  await play(1)
  const before = a.stats().sentPdus.position
  await play(10, () => expect(Math.min(gap(), 1 - gap())).toBeLessThan(0.03))
  expect(a.stats().sentPdus.position).toBe(before)
})

describe.each(['vehicle', 'character'] as const)('as a %s,', (preset) => {
  test('cross-fades through more clips than there are channels show the same blend', async () => {
    const { own, copy, play } = await setUp(preset)
    own.action(0).play()
    for (let n = 1; n < clips.length; n += 3) {
      own.mixer.clipAction(clips[Math.max(n - 3, 0)]).crossFadeTo(own.action(n).reset().play(), 0.4, false)
      const weights = []
      await play(1.2, () => weights.push(copy.action(n).isScheduled() ? copy.action(n).weight : 0))
      // It is never a cut, though a fade whose first packet is lost starts late and is quicker.
      expect(weights.filter((weight) => weight > 0.2 && weight < 0.8).length).toBeGreaterThan(3)
      expect(copy.position.x + copy.entity.delayMs / 2000).toBeCloseTo(own.position.x, 1)
    }
    expect(Object.keys(own.entity.channels)).toHaveLength(6)
  })

  test('a clip that plays once holds its last frame, and a restart is not played backwards', async () => {
    const { own, copy, play } = await setUp(preset)
    Object.assign(own.action(0).setLoop(LoopOnce, 1).play(), { clampWhenFinished: true })
    await play(3)
    expect(copy.position.x).toBeCloseTo(1, 2)
    own.action(0).reset()
    await play(0.8, () => expect(copy.position.x < 0.45 || copy.position.x > 0.99).toBe(true))
    expect(copy.position.x).toBeLessThan(0.45)
  })
})

test('a ping-pong at another speed is followed both ways, also by a late joiner', async () => {
  const { sim, rooms, own, play, gap } = await setUp()
  own.action(2).setLoop(LoopPingPong, Infinity).setEffectiveTimeScale(0.5).play()
  await play(1)
  rooms.push(sim.join())
  await play(4)
  const late = model(rooms[2].replicas.get(own.entity.id))
  await play(2, () => {
    expect(gap()).toBeLessThan(0.03)
    expect(late.position.x).toBeCloseTo(own.position.x, 1)
  })
})

test('a new owner plays on from the same phase, and can fade to a clip that it once followed', async () => {
  const { b, own, copy, play, gap } = await setUp()
  own.action(1).play()
  await play(0.5)
  own.action(1).crossFadeTo(own.action(0).play(), 0.2, false)
  await play(0.6)
  b.requestOwnership(copy.entity)
  await play(1)
  expect([copy.entity.isMine, copy.position.x]).toEqual([true, expect.closeTo(0.8, 1)])
  copy.action(0).crossFadeTo(copy.action(1).reset().play(), 0.2, false)
  await play(1)
  expect(own.position.x).toBeCloseTo(10.5, 1)
  expect(gap()).toBeLessThan(0.03)
})

test('labels that make no sense play nothing, and bad arguments are named', async () => {
  const { a, b, sim, own } = await setUp()
  const channels = { 'mixer.0': '99 2201 0', 'mixer.0.weight': 1, 'mixer.1': '1 x', 'mixer.1.weight': 'y' }
  const { id } = a.spawn({ position: { x: 0, y: 0, z: 0 }, channels })
  await sim.advance(1000)
  expect(model(b.replicas.get(id)).position.x).toBe(0)
  expect(() => bindMixer({} as never, own.entity, clips)).toThrow('mixer must be a three.js AnimationMixer')
  expect(() => bindMixer(own.mixer, own.entity, undefined)).toThrow('clips must be an array')
})

test.each(['vehicle', 'character'] as const)('as a %s, a short clip shows once each time', async (preset) => {
  const { own, copy, play } = await setUp(preset)
  const seen = []
  for (let round = 0; round < 4; round++) {
    own.action(0).setLoop(LoopOnce).setEffectiveTimeScale(3).reset().play()
    await play(1.5, () => seen.push(copy.position.x))
  }
  expect(seen.filter((x, frame) => x >= 0.6 && seen[frame - 1] < 0.6)).toHaveLength(4)
})

/** What each does to a clip that has played for a second, and its x 1.5 s and 5.5 s later. */
const PLAYBACKS = {
  paused: [{ paused: true }, 0.5, 0.5],
  slowed: [{ timeScale: 0.1 }, 0.575, 0.775],
  reversed: [{ timeScale: -0.1 }, 0.425, 0.225],
  'held at its end': [{ loop: LoopOnce, clampWhenFinished: true }, 1, 1],
  'about to be held at its end': [{ loop: LoopOnce, clampWhenFinished: true, timeScale: 0.25 }, 0.69, 1],
  'on its way back': [{ loop: LoopPingPong }, 0.75, 0.75],
  'in its last round': [{ repetitions: 2, clampWhenFinished: true }, 0.25, 1],
}

describe.each(Object.entries(PLAYBACKS))('a clip that is %s', (_, [changes, soon, later]) => {
  async function begin() {
    const scene = await setUp()
    scene.own.action(0).play()
    await scene.play(1)
    Object.assign(scene.own.action(0), changes)
    await scene.play(1.5)
    expect(scene.own.position.x).toBeCloseTo(soon, 1)
    return scene
  }

  test('goes on so with a new owner', async () => {
    const { b, own, copy, play } = await begin()
    b.requestOwnership(copy.entity)
    await play(4)
    expect([copy.entity.isMine, copy.position.x, own.position.x]).toEqual([
      true,
      expect.closeTo(later, 1),
      expect.closeTo(later, 1),
    ])
  })

  test('goes on so on a mixer that is bound to its stored channels', async () => {
    const { a, own } = await begin()
    const restored = model(a.spawn({ position: { x: 0, y: 0, z: 0 }, channels: own.entity.channels }))
    for (let frame = 0; frame < 240; frame++) restored.mixer.update(FRAME_S)
    expect(restored.position.x).toBeCloseTo(later, 1)
  })
})

describe('a clip that runs backwards at a tenth of its speed goes on so', () => {
  const playerKey = 'the key of the one animator'
  async function begin(options) {
    const sim = createSimulation({ link: 'typical' })
    const [friend, room] = [sim.join(), sim.join({ playerKey })]
    await sim.advance(3000)
    const own = model(room.spawn({ position: { x: 0, y: 0, z: 0 }, ...options }))
    Object.assign(own.action(0).play(), { time: 1.5, timeScale: -0.1 })
    for (let frame = 0; frame < 120; frame++) {
      own.mixer.update(FRAME_S)
      room.update()
      await sim.advance(1000 * FRAME_S)
    }
    return { sim, friend, room, id: own.entity.id }
  }
  function expectToGoOn(entity) {
    const { mixer, position } = model(entity)
    const fromX = position.x
    mixer.update(2)
    expect([fromX, position.x - fromX]).toEqual([expect.closeTo(0.63, 1), expect.closeTo(-0.1, 3)])
  }

  test('after a reload', async () => {
    const { sim, room, id } = await begin({ keepForMs: 60_000 })
    room.leave()
    const again = sim.join({ playerKey })
    await sim.advance(4000)
    expectToGoOn(again.owned.get(id))
  })

  test('in a room that is restored from a save', async () => {
    const { sim, friend } = await begin({ persistent: true })
    const saving = friend.save()
    await sim.advance(2000)
    const later = createSimulation()
    const restored = later.join({ restore: JSON.stringify(await saving) })
    await later.advance(1000)
    expectToGoOn([...restored.owned.values()][0])
  })
})

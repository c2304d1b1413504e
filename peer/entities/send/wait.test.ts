import { describe, expect, test } from 'vitest'
import { mean, replicaOf, stage } from '../../../sim/scenarios/testing/stage.js'
import { apart, createScene, FRAME_MS, vec } from '../testing/scene.js'

const stroll = (t) => vec(6 * Math.sin(t / 2) + Math.sin(1.7 * t), 0, 5 * Math.cos(t / 1.5))
const pdusOf = (room) => Object.values(room.stats().sentPdus).reduce((sum, count) => sum + count)

function watch(spawn, room = {}, link = 'typical', awayM = 0) {
  const placeAt = (t) => ({ ...stroll(t), y: awayM })
  const scene = createScene({ position: placeAt(0), ...spawn }, room, { link })
  // The arbiter is sent more than it asks for, and the owner is the arbiter here.
  expect(scene.owner.arbiterId).toBe(scene.owner.id)
  const move = (t) => scene.entity.move({ position: placeAt(t) })
  scene.play(6, move)
  const before = pdusOf(scene.owner)
  const errorsM = []
  scene.play(10, move, ({ position, delayMs }, t) =>
    errorsM.push(apart(position, placeAt(t - delayMs / 1000))),
  )
  const pdusPerS = (pdusOf(scene.owner) - before) / 10
  return { ...scene, pdusPerS, errorM: mean(errorsM), delayMs: scene.replica()?.delayMs }
}

describe.each(['character', 'pointer'])('a %s', (preset) => {
  test.each([
    ['typical', 165],
    ['clean', 105],
  ])('on the %s link is drawn at most %i ms late', (link, mostMs) => {
    const { delayMs, errorM } = watch({ preset }, {}, link)
    expect(delayMs).toBeLessThan(mostMs)
    expect(errorM).toBeLessThan(0.03)
  })

  test('trades delay for packets with `waitMs`', () => {
    const [prompt, patient] = [0, 200].map((waitMs) => watch({ preset, waitMs }))
    expect(patient.delayMs - prompt.delayMs).toBeCloseTo(200, -1.5)
    expect(patient.pdusPerS).toBeLessThan(0.7 * prompt.pdusPerS)
  })
})

test('a wait that is no time is refused by name', () => {
  const { entity } = createScene({ position: vec() })
  for (const waitMs of [-1, 1001, '50']) expect(() => entity.configure({ waitMs })).toThrow('waitMs must be')
})

test('a character waits longer for a large audience, unless `waitMs` is set', () => {
  const { sim, rooms } = stage(21, { link: 'clean' })
  const entities = [undefined, 50].map((waitMs) =>
    rooms[0].spawn({ position: stroll(0), preset: 'character', waitMs }),
  )
  for (let frame = 1; frame < 300; frame++) {
    sim.run(FRAME_MS)
    for (const entity of entities) entity.move({ position: stroll(frame / 60) })
  }
  const [adapted, fixed] = entities.map((entity) => replicaOf(rooms[1], entity).delayMs)
  expect(adapted - fixed).toBeGreaterThan(25)
})

describe.each(['vehicle', 'character', 'pointer', 'feed'])('a %s', (preset) => {
  const visibility = { viewpoint: vec(), radius: 400, fullDetailRadius: 15 }

  test('costs half as much 150 m away, with an error that looks as small, and rests exactly', () => {
    const spawn = { preset, threshold: 0.04 }
    const [near, far] = [0, 150].map((awayM) => watch(spawn, { visibility }, 'typical', awayM))
    expect(far.pdusPerS).toBeLessThan(0.6 * near.pdusPerS)
    expect(far.errorM / 150).toBeLessThan(0.005)
    far.play(4)
    expect(apart(far.replica().position, far.entity.position)).toBeLessThan(0.01)
  })

  test('that is kept costs a PDU a second outside the radius', () => {
    const scene = watch({ preset, persistent: true }, { visibility }, 'clean', 1000)
    expect(scene.pdusPerS).toBeCloseTo(1, 0)
    expect(scene.pdusPerS).toBeLessThan(1.2)
  })
})

import { expect, test } from 'vitest'
import { resample } from './resample.js'

const one = (entity, seconds?) =>
  resample({ name: 'f', entities: [{ id: 'a', ...entity }] }, seconds).entities[0]
const alongX = (xs) => xs.flatMap((x) => [x, 0, 0])

test('centred slopes reproduce a parabola between its inner samples', () => {
  const timesS = [0, 1, 2, 3]
  const frames = one({ timesS, positions: alongX(timesS.map((t) => t * t)) })
  expect(frames.frameCount).toBe(181)
  expect(frames.positions[75 * 3]).toBeCloseTo(1.25 ** 2, 12)
  expect(frames.velocities[75 * 3]).toBeCloseTo(2.5, 12)
})

test('an entity lives from its first sample to its last, or to the end of what is played', () => {
  const late = { timesS: [0.51, 2], positions: alongX([0, 1]) }
  expect(one(late)).toMatchObject({ firstFrame: 31, frameCount: 90 })
  expect(one(late, 1)).toMatchObject({ firstFrame: 31, frameCount: 30 })
  expect(one(late, 0.5)).toBeUndefined()
})

test('no frame lies between the two ends of a teleport', () => {
  const frames = one({ timesS: [0, 0.1, 0.2, 0.3], positions: alongX([0, 1, 100, 101]), teleports: [2] })
  expect([...frames.teleports]).toEqual([12])
  expect([...frames.positions].filter((x) => x > 1.001 && x < 99.999)).toEqual([])
  expect(Math.max(...frames.velocities)).toBeCloseTo(10)
})

test('orientation takes the shorter arc when the sign of the quaternion flips', () => {
  const turned = (angle) => [0, Math.sin(angle / 2), 0, Math.cos(angle / 2)]
  const orientations = [...turned(0), ...turned(1).map((part) => -part)]
  const frames = one({ timesS: [0, 1], positions: alongX([0, 0]), orientations })
  expect([...frames.orientations.slice(120, 124)]).toEqual(turned(0.5).map((part) => expect.closeTo(part, 9)))
})

test('more frames than the limit are refused before any is made', () => {
  expect(() => one({ timesS: [0, 1e6], positions: alongX([0, 1]) })).toThrow(
    /277.8 hours.*18.5 hours.*--seconds/,
  )
})

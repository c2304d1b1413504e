import { expect, test } from 'vitest'
import { resample } from '../traces/resample.js'
import { DrawnPath, measureAccuracy, measureShifted } from './accuracy.js'

/** Eleven seconds along x at 10 m/s, drawn wherever `drawnAt` says. */
function drawn(drawnAt) {
  const entities = [{ id: 'a', timesS: [0, 659 / 60], positions: [0, 0, 0, 659 / 6, 0, 0] }]
  const path = new DrawnPath(resample({ name: 'line', entities }).entities[0])
  for (let frame = 0; frame < 660; frame++) {
    const position = drawnAt(frame, frame / 6)
    if (position) path.set(frame, position)
  }
  return [path]
}

test('a path drawn 110 ms late is 1.1 m wrong, perfectly smooth, and right once shifted', () => {
  const paths = drawn((_, x) => ({ x: x - 1.1, y: 0, z: 0 }))
  expect(measureAccuracy(paths).meanErrorM).toBeCloseTo(1.1)
  expect(measureAccuracy(paths).p99VelocityJumpMPerS).toBeCloseTo(0)
  expect(measureShifted(paths).shiftMs).toBeCloseTo(110, 0)
  expect(measureShifted(paths).shiftedErrorM).toBeLessThan(0.002)
})

test('the first second does not count, and p99 leaves out the worst hundredth', () => {
  const paths = drawn((frame, x) => ({ x, y: frame < 58 ? 50 : frame >= 654 ? 2 : 1, z: 0 }))
  expect(measureAccuracy(paths)).toMatchObject({ meanErrorM: 1.01, p99ErrorM: 1, maxErrorM: 2 })
  // A step of 1 m is a jump to 60 m/s and another back, in 600 frames.
  expect(measureAccuracy(paths).meanVelocityJumpMPerS).toBeCloseTo(120 / 600)
})

test('frames in which nothing was drawn are reported', () => {
  const paths = drawn((frame, x) => (frame < 120 ? undefined : { x, y: 0, z: 0 }))
  expect(measureAccuracy(paths).missingShare).toBeCloseTo(0.1)
})

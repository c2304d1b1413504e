import { expect, test } from 'vitest'
import { StepClock } from './step-clock.js'

const frame = (clock, nowMs, steps) => Array.from({ length: steps }, () => clock.advance(0.04, nowMs))

test('the steps of a frame are evenly spaced, from the first frame on and after a pause', () => {
  const clock = new StepClock(1000)
  expect(frame(clock, 1160, 4)).toEqual([1040, 1080, 1120, 1160])
  expect(frame(clock, 1320, 4)).toEqual([1200, 1240, 1280, 1320])
  expect(frame(clock, 9000, 4)).toEqual([8880, 8920, 8960, 9000])
})

test.each([0, 200, 510, 5000])(
  'a wait of %d ms before the first frame is made up by the second',
  (waitMs) => {
    const clock = new StepClock(0)
    frame(clock, waitMs, 1)
    expect(frame(clock, waitMs + 40, 1)).toEqual([waitMs + 40])
  },
)

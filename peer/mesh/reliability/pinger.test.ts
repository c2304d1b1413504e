import { expect, it } from 'vitest'
import { Pinger } from './pinger.js'

it('goes on with a clock burst as soon as it is answered, and otherwise waits for the timeout', () => {
  const pinger = new Pinger(false)
  for (let ping = 0; ping < 6; ping++) pinger.pinged(100)
  expect(pinger.dueMs('clock', 0, 1000)).toBe(1100)
  pinger.answered()
  expect(pinger.dueMs('clock', 0, 1000)).toBe(125)
})

it('pings a quiet link after 2 s, one side a little later than the other', () => {
  expect([false, true].map((waitsLonger) => new Pinger(waitsLonger).dueMs(undefined, 500, 200))).toEqual([
    2500, 2800,
  ])
})

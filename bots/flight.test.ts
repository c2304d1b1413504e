import { expect, test } from 'vitest'
import { Flight } from './flight.js'

const ARENA_RADIUS_M = 22

test.each([1, 2, 3])('with seed %i a bot roams the arena for ten minutes and stays inside it', (seed) => {
  let state = seed
  const flight = new Flight(() => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  })
  let farthestM = 0
  const quadrants = new Set<string>()
  for (let step = 0; step < 36_000; step++) {
    flight.step(1 / 60)
    const { x, z } = flight.sample().position
    farthestM = Math.max(farthestM, Math.hypot(x, z))
    if (step > 30_000 && Math.hypot(x, z) > 6) quadrants.add(`${x > 0} ${z > 0}`)
  }
  expect(farthestM).toBeLessThan(ARENA_RADIUS_M - 2)
  expect(quadrants.size).toBe(4)
})

import { expect, test } from 'vitest'
import { createRandom } from '../../sim/random.js'
import { Autopilot } from './autopilot.js'
import { Flight } from './flight.js'

const STEP_S = 1 / 60
const NORTH = { heading: 0, throttle: 1, sway: 0, jump: false }

test('the autopilot keeps moving inside the arena, and visits every quarter of it', () => {
  const flight = new Flight({ x: 10, z: 0 }, 0)
  flight.centreWallM = 2.6
  const autopilot = new Autopilot(createRandom(1), 5)
  const quarters = new Set()
  for (let second = 0; second < 300; second++) {
    let travelledM = 0
    for (let step = 0; step < 60; step++) {
      flight.step(autopilot.command(flight, STEP_S), STEP_S)
      travelledM += Math.hypot(flight.velocity.x, flight.velocity.z) * STEP_S
    }
    const { x, z } = flight.position
    expect(travelledM).toBeGreaterThan(1.5)
    expect(Math.hypot(x, z)).toBeLessThan(22)
    quarters.add(`${x > 0} ${z > 0}`)
  }
  expect(quarters.size).toBe(4)
})

test('a jump has two key states: take-off, and landing 2v/g later', () => {
  const flight = new Flight({ x: 0, z: 15 }, 0)
  const keySteps = []
  for (let step = 0; step < 120; step++) {
    if (flight.step({ ...NORTH, jump: step === 0 }, STEP_S)) keySteps.push(step)
  }
  expect(keySteps).toEqual([0, Math.floor((2 * 9) / 22 / STEP_S)])
})

test('the wall at the centre keeps a craft out, and lets one that is inside leave', () => {
  const outside = new Flight({ x: 0, z: 10 }, 0)
  const inside = new Flight({ x: 0, z: 0 }, 0)
  for (const flight of [outside, inside]) {
    flight.centreWallM = 3
    for (let step = 0; step < 90; step++) flight.step(NORTH, STEP_S)
  }
  expect(outside.position.z).toBeGreaterThan(3)
  expect(inside.position.z).toBeLessThan(-3)
})

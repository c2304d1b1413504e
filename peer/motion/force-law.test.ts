import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { correctingAcceleration, requireStable, resolveGains, stiffnessAt } from './force-law.js'

/** The error after each step, from 1 m at rest, under semi-implicit Euler as physics engines use. */
function errorsOf(gains, speed, dtS, seconds) {
  const error = { x: 1, y: 0, z: 0 }
  const rate = { x: 0, y: 0, z: 0 }
  const push = { x: 0, y: 0, z: 0 }
  return Array.from({ length: Math.round(seconds / dtS) }, () => {
    correctingAcceleration(push, error, rate, stiffnessAt(gains, speed), gains.velocityGain, dtS)
    rate.x += push.x * dtS
    error.x += rate.x * dtS
    return error.x
  })
}

describe('the force law', () => {
  test.each([3, 5, 9])('follows the closed form at %d m/s', (speed) => {
    const root = Math.sqrt(30 ** 2 - 4 * 22.5 * speed)
    const closedForm = (t) =>
      (0.5 + 30 / (2 * root)) * Math.exp(((-30 + root) / 2) * t) +
      (0.5 - 30 / (2 * root)) * Math.exp(((-30 - root) / 2) * t)
    const gaps = errorsOf(resolveGains(), speed, 1e-4, 1).map((e, i) =>
      Math.abs(e - closedForm((i + 1) * 1e-4)),
    )
    expect(Math.max(...gaps)).toBeLessThan(5e-4)
  })

  test('is critically damped at and beyond the speed cap', () => {
    const errors = errorsOf(resolveGains(), 80, 1e-4, 0.2)
    expect(errors.at(-1)).toBeCloseTo((1 + 15 * 0.2) * Math.exp(-15 * 0.2), 3)
  })

  test('never overshoots, with any allowed gains at any step length', () => {
    const between = (min, max) => fc.double({ min, max, noNaN: true })
    fc.assert(
      fc.property(
        between(0.1, 50),
        between(1, 30),
        between(0, 100),
        between(0.004, 0.09),
        (kp, kv, speed, dtS) => {
          const errors = errorsOf(resolveGains({ positionGain: kp, velocityGain: kv }), speed, dtS, 3)
          expect(Math.min(...errors)).toBeGreaterThanOrEqual(0)
          expect(errors.at(-1)).toBeLessThan(1)
        },
      ),
      { seed: 1 },
    )
  })
})

describe('gains', () => {
  test('default to the stiffest that do not oscillate', () => {
    expect(resolveGains()).toEqual({ positionGain: 22.5, velocityGain: 30, speedCap: 10 })
    expect(resolveGains({ speedCap: 25 }).positionGain).toBe(9)
    expect(resolveGains({ speedCap: 1 }).positionGain).toBe(50)
    expect(resolveGains({ positionGain: 45 }).speedCap).toBe(5)
  })

  test.each([
    [{ positionGain: 51 }, 'positionGain is 51, but the largest allowed is 50'],
    [{ velocityGain: 31 }, 'velocityGain is 31, but the largest allowed is 30'],
    [{ positionGain: 45, speedCap: 6 }, 'speedCap is 6, but the largest allowed is 5 '],
    [{ velocityGain: Number.NaN }, 'velocityGain must be a positive number, got NaN'],
    [{ speedCap: -1 }, 'speedCap must be a positive number, got -1'],
  ])('%o is refused', (gains, message) => {
    expect(() => resolveGains(gains)).toThrow(message)
  })

  test('are refused at too long a step, with a value that is then accepted', () => {
    expect(() => requireStable(resolveGains(), 1 / 25)).not.toThrow()
    expect(() => requireStable(resolveGains(), 0.2)).toThrow('largest allowed is 14.14 at steps of 0.2 s')
    expect(() => requireStable(resolveGains({ velocityGain: 14.14 }), 0.2)).not.toThrow()
  })
})

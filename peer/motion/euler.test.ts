import fc from 'fast-check'
import { Euler, Quaternion } from 'three'
import { describe, expect, test } from 'vitest'
import { apart, degreesApart, vec } from '../entities/testing/scene.js'
import {
  angularVelocityFromEulerRates,
  eulerFromOrientation,
  eulerRatesFromAngularVelocity,
  orientationFromEuler,
} from './euler.js'

const within = (limit) => fc.double({ min: -limit, max: limit, noNaN: true })
const angles = fc.record({ yaw: within(3.1), pitch: within(1.5), roll: within(3.1) })
const check = (property) => fc.assert(property, { seed: 1 })
const near = ({ yaw, pitch, roll }) => ({
  yaw: expect.closeTo(yaw, 6),
  pitch: expect.closeTo(pitch, 6),
  roll: expect.closeTo(roll, 6),
})

describe.each(['YXZ', 'ZYX'])('Euler angles in the order %s', (order) => {
  const byThree = ({ yaw, pitch, roll }) =>
    new Quaternion().setFromEuler(
      order === 'YXZ' ? new Euler(pitch, yaw, roll, order) : new Euler(roll, pitch, yaw, order),
    )

  test('agree with three.js, both ways', () => {
    check(
      fc.property(angles, (given) => {
        expect(degreesApart(orientationFromEuler(given, order), byThree(given))).toBeLessThan(1e-4)
        expect(eulerFromOrientation(byThree(given), order)).toEqual(near(given))
      }),
    )
  })

  test.each([1, -1])('keep the orientation at a pitch of %s × 90°', (sign) => {
    const orientation = byThree({ yaw: 0.7, pitch: (sign * Math.PI) / 2, roll: -0.4 })
    expect(degreesApart(byThree(eulerFromOrientation(orientation, order)), orientation)).toBeLessThan(1e-4)
  })

  test('have rates that match how the orientation changes', () => {
    check(
      fc.property(angles, angles, (given, rates) => {
        const step = 1e-6
        const later = {
          yaw: given.yaw + rates.yaw * step,
          pitch: given.pitch + rates.pitch * step,
          roll: given.roll + rates.roll * step,
        }
        const turn = byThree(later).multiply(byThree(given).invert())
        const omega = angularVelocityFromEulerRates(given, rates, order)
        expect(apart(omega, vec((2 * turn.x) / step, (2 * turn.y) / step, (2 * turn.z) / step))).toBeLessThan(
          1e-4,
        )
        expect(eulerRatesFromAngularVelocity(given, omega, order)).toEqual(near(rates))
      }),
    )
  })
})

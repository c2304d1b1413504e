import { Euler, Quaternion, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { PDU_PREDICTORS } from '../../protocol/pdu.js'
import { apart, createScene, degreesApart, vec } from '../entities/testing/scene.js'
import { createMotionState, createPose } from './pose.js'
import { predict } from './shadow.js'
import { DIS_VECTORS } from './testing/dis-vectors.js'

const RADIANS = Math.PI / 180
const attitude = ([psi, theta, phi]) =>
  new Quaternion().setFromEuler(new Euler(phi * RADIANS, theta * RADIANS, psi * RADIANS, 'ZYX'))

/** A vector's input as `move` takes it: true rates, in world axes. */
function sampleOf({ algorithm, from }) {
  const orientation = attitude(from.degrees)
  const inWorld = (values) =>
    algorithm >= 6 ? new Vector3(...values).applyQuaternion(orientation) : new Vector3(...values)
  const angularVelocity = new Vector3(...from.degreesPerS)
    .multiplyScalar(RADIANS)
    .applyQuaternion(orientation)
  const velocity = inWorld(from.velocity)
  const acceleration = inWorld(from.acceleration)
  if (algorithm === 8) acceleration.add(angularVelocity.clone().cross(velocity))
  return { position: vec(...from.location), velocity, acceleration, orientation, angularVelocity }
}

describe.each(DIS_VECTORS)('IEEE 1278.1 algorithm $algorithm after $seconds s', (vector) => {
  const { algorithm, seconds, tolerance, to } = vector

  test('matches the published result', () => {
    const pose = predict(
      { ...sampleOf(vector), predictor: algorithm, timeMs: 0 },
      seconds * 1000,
      createPose(),
    )
    const velocity = new Vector3(...to.velocity)
    if (algorithm >= 6) velocity.applyQuaternion(new Quaternion().copy(pose.orientation))
    expect(apart(pose.position, vec(...to.location))).toBeLessThan(tolerance)
    expect(apart(pose.velocity, velocity)).toBeLessThan(tolerance)
    expect(degreesApart(pose.orientation, attitude(to.degrees))).toBeLessThan(0.01)
  })

  if (seconds > 1) return
  test('is drawn so on another node', () => {
    const { play, replica } = createScene({ ...sampleOf(vector), predictor: algorithm, coast: true })
    play(seconds)
    expect(apart(replica().position, vec(...to.location))).toBeLessThan(tolerance)
    expect(degreesApart(replica().orientation, attitude(to.degrees))).toBeLessThan(0.3)
  })
})

const moving = {
  ...createMotionState(),
  position: vec(1, 2, 3),
  velocity: vec(4, -1, 2),
  acceleration: vec(-1, 3, 2),
  angularVelocity: vec(0.3, -0.8, 0.5),
}
const after = (state, seconds) => predict(state, seconds * 1000, createPose())

test.each([1, 'hold'])('%s neither moves nor turns', (predictor) => {
  expect(after({ ...moving, predictor }, 5)).toEqual({ ...createPose(), position: moving.position })
})

test.each(PDU_PREDICTORS)("%s's velocity is the slope of its path", (predictor) => {
  for (const t of [-0.2, 0.01, 0.4, 0.6, 7]) {
    const [before, now, later] = [t - 1e-4, t, t + 1e-4].map((seconds) =>
      after({ ...moving, predictor }, seconds),
    )
    const slope = new Vector3().subVectors(later.position, before.position).divideScalar(2e-4)
    expect(apart(slope, now.velocity)).toBeLessThan(1e-4)
  }
})

test('constant-turn goes round a circle', () => {
  const state = {
    ...moving,
    predictor: 'constant-turn',
    position: vec(5),
    velocity: vec(0, 0, 10),
    acceleration: vec(-20),
  }
  for (const t of [0.1, 1, 40]) {
    expect(apart(after(state, t).position, vec(5 * Math.cos(2 * t), 0, 5 * Math.sin(2 * t)))).toBeLessThan(
      1e-7,
    )
  }
})

test('decaying-acceleration starts as second order and ends at a steady speed', () => {
  const state = { ...moving, predictor: 'decaying-acceleration' }
  expect(
    apart(after(state, 0.02).position, after({ ...state, predictor: 'second-order' }, 0.02).position),
  ).toBeLessThan(1e-4)
  expect(apart(after(state, 100).velocity, after(state, 200).velocity)).toBeLessThan(1e-3)
})

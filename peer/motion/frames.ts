// Poses in a moving frame of reference. `out` may be the pose that is converted, but not the frame.
import type { Pose } from '../api/motion.js'
import { conjugate, createQuaternion, multiply, rotate, unrotate } from './quaternion.js'
import { add, createVector, cross, subtract } from './vector.js'

const arm = createVector()
const carried = createVector()
const inverse = createQuaternion()

/** With r the arm from the frame's origin: p = P + r, and v = V + Ω × r + the local velocity in world axes. */
export function toWorld(out: Pose, local: Readonly<Pose>, frame: Readonly<Pose>): Pose {
  const { orientation } = frame
  rotate(arm, local.position, orientation)
  add(carried, frame.velocity, cross(carried, frame.angularVelocity, arm))
  add(out.position, frame.position, arm)
  add(out.velocity, carried, rotate(out.velocity, local.velocity, orientation))
  multiply(out.orientation, orientation, local.orientation)
  add(
    out.angularVelocity,
    frame.angularVelocity,
    rotate(out.angularVelocity, local.angularVelocity, orientation),
  )
  return out
}

export function toLocal(out: Pose, world: Readonly<Pose>, frame: Readonly<Pose>): Pose {
  const { orientation } = frame
  subtract(arm, world.position, frame.position)
  add(carried, frame.velocity, cross(carried, frame.angularVelocity, arm))
  unrotate(out.position, arm, orientation)
  unrotate(out.velocity, subtract(out.velocity, world.velocity, carried), orientation)
  multiply(out.orientation, conjugate(inverse, orientation), world.orientation)
  subtract(out.angularVelocity, world.angularVelocity, frame.angularVelocity)
  unrotate(out.angularVelocity, out.angularVelocity, orientation)
  return out
}

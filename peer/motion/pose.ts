import type { MotionState } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import { copyQuaternion, createQuaternion } from './quaternion.js'
import { copy, createVector, ZERO } from './vector.js'

/** A pose at rest at the origin. */
export function createPose(): Pose {
  return {
    position: createVector(),
    velocity: createVector(),
    orientation: createQuaternion(),
    angularVelocity: createVector(),
  }
}

export function createMotionState(): MotionState {
  const { position, velocity, orientation, angularVelocity } = createPose()
  const acceleration = createVector()
  return {
    timeMs: 0,
    predictor: 'hold',
    position,
    velocity,
    acceleration,
    orientation,
    angularVelocity,
    goodForMs: undefined,
  }
}

/** Copies the values; `out` keeps its own vector objects. */
export function copyPose(out: Pose, from: Readonly<Pose>): Pose {
  copy(out.position, from.position)
  copy(out.velocity, from.velocity)
  copyQuaternion(out.orientation, from.orientation)
  copy(out.angularVelocity, from.angularVelocity)
  return out
}

/** Takes away its rates. */
export function stop(pose: Pose): Pose {
  copy(pose.velocity, ZERO)
  copy(pose.angularVelocity, ZERO)
  return pose
}

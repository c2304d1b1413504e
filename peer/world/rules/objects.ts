import { MAX_DATA_BYTES } from '../../../protocol/acts.js'
import type { Quat } from '../../../protocol/geometry.js'
import type { Json } from '../../../protocol/json.js'
import type { Act, ObjectRecord } from '../../../protocol/world.js'
import type { Pose } from '../../api/motion.js'
import { createPose } from '../../motion/pose.js'
import { IDENTITY, normalize, rotationBetween, turn } from '../../motion/quaternion.js'
import { copy, lerp, scale, subtract } from '../../motion/vector.js'

/** What an object becomes, or false if the act is refused. Prediction runs this too. */
export function nextObject(
  old: ObjectRecord | undefined,
  { operation, askedMs }: Act,
): ObjectRecord | undefined | false {
  if (operation.op === 'add')
    return !old && { position: operation.position, orientation: operation.orientation, data: operation.data }
  if (!old) return false
  const { data, isUpdated } = old
  switch (operation.op) {
    case 'update':
      return { ...old, data: operation.data, isUpdated: true }
    case 'patch': {
      const patched = { ...keysOf(data), ...keysOf(operation.data) }
      return JSON.stringify(patched).length <= MAX_DATA_BYTES && { ...old, data: patched, isUpdated: true }
    }
    case 'place': {
      const { position, orientation = orientationAt(old, askedMs) } = operation
      return { position, orientation, data, isUpdated }
    }
    case 'animate': {
      const { position } = poseAt(old, askedMs)
      const { name, durationMs, to = position, orientation } = operation
      const animation = { name, startMs: askedMs, durationMs, to, orientation }
      return { position, orientation: orientationAt(old, askedMs), data, isUpdated, animation }
    }
    default:
      return undefined
  }
}

/** Data that is not an object has no keys to keep. */
function keysOf(data: Json): Record<string, Json> {
  return typeof data === 'object' && !Array.isArray(data) ? { ...(data as Record<string, Json>) } : {}
}

// An animation is a function of room time, so one that arrives late is already where it should be.
export function progressAt({ animation }: ObjectRecord, roomMs: number): number {
  if (!animation || roomMs >= animation.startMs + animation.durationMs) return 1
  return Math.max(0, (roomMs - animation.startMs) / animation.durationMs)
}

export function poseAt(record: ObjectRecord, roomMs: number, out = createPose()): Pose {
  const { position, orientation = IDENTITY, animation } = record
  const [to, end] = [animation?.to ?? position, animation?.orientation ?? orientation]
  const progress = progressAt(record, roomMs)
  const perS = animation && progress > 0 && progress < 1 ? 1000 / animation.durationMs : 0
  const turned = rotationBetween(out.angularVelocity, orientation, end)
  if (progress === 1) copy(out.position, to)
  else lerp(out.position, position, to, progress)
  normalize(out.orientation, progress === 1 ? end : turn(out.orientation, orientation, turned, progress))
  scale(out.velocity, subtract(out.velocity, to, position), perS)
  scale(out.angularVelocity, turned, perS)
  return out
}

/**
 * The orientation from which a new placement or animation goes on. It goes into the table, so every node must get
 * the same bits, which trigonometry does not promise across browsers. Rounding hides their differences.
 */
function orientationAt(record: ObjectRecord, roomMs: number): Quat | undefined {
  const { orientation, animation } = record
  if (!animation?.orientation || progressAt(record, roomMs) === 1)
    return animation?.orientation ?? orientation
  const { x, y, z, w } = poseAt(record, roomMs).orientation
  const round = (value: number): number => Math.round(value * 1e5) / 1e5 || 0
  return { x: round(x), y: round(y), z: round(z), w: round(w) }
}

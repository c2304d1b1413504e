import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { MAX_COORDINATE_M } from '../../protocol/pdu.js'
import { checkObject, invalid } from './check.js'
import type { MotionSample, Planar, Vec2 } from './motion.js'
import { nearestName } from './nearest-name.js'

function isCoordinate(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) <= MAX_COORDINATE_M
}

export function isVector(value: unknown): value is Vec3 {
  if (typeof value !== 'object' || value === null) return false
  // Spelt out, since passing a number to a function can allocate.
  const { x, y, z } = value as Partial<Vec3>
  if (typeof x !== 'number' || typeof y !== 'number' || typeof z !== 'number') return false
  return Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) <= MAX_COORDINATE_M
}

export function checkVector(name: string, value: unknown): void {
  if (isVector(value)) return
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalid(name, 'an object with x, y and z', value)
  }
  const vector = value as Vec3
  const axis = (['x', 'y'] as const).find((each) => !isCoordinate(vector[each])) ?? 'z'
  throw invalid(`${name}.${axis}`, `a finite number within ±${MAX_COORDINATE_M}`, vector[axis])
}

export function checkQuaternion(value: Quat): void {
  checkVector('orientation', value)
  const { x, y, z, w } = value
  if (!isCoordinate(w))
    throw invalid('orientation.w', 'a finite number (pass a quaternion, not Euler angles)', w)
  if (x * x + y * y + z * z + w * w < 1e-12) throw invalid("orientation's length", 'about 1', 0)
}

/** Returns the sample in 3D. It runs on every move, so for one that is in 3D already it allocates nothing. */
export function checkSample<Sample extends MotionSample>(given: Sample | Planar<Sample>): Sample {
  checkObject('the sample', given)
  const isPlanar =
    (given as Planar<Sample>).angle !== undefined ||
    lacksZ(given.position) ||
    lacksZ(given.velocity) ||
    lacksZ(given.acceleration)
  const sample = (isPlanar ? toSpatial(given as Planar<Sample>) : given) as Sample
  checkVector('position', sample.position)
  if (sample.velocity !== undefined) checkVector('velocity', sample.velocity)
  if (sample.acceleration !== undefined) checkVector('acceleration', sample.acceleration)
  if (sample.angularVelocity !== undefined) checkVector('angularVelocity', sample.angularVelocity)
  if (sample.orientation !== undefined) checkQuaternion(sample.orientation)
  checkTime(sample.timeMs)
  return sample
}

function lacksZ(vector: unknown): vector is Vec2 {
  return (vector as Vec2 | undefined)?.y !== undefined && (vector as Vec3).z === undefined
}

function toSpatial({ angle, ...options }: Planar<MotionSample>): unknown {
  const sample: Record<string, unknown> = options
  for (const name of ['position', 'velocity', 'acceleration']) {
    const vector = sample[name]
    if (lacksZ(vector)) sample[name] = { x: vector.x, y: vector.y, z: 0 }
  }
  if (angle === undefined) return sample
  if (!Number.isFinite(angle)) throw invalid('angle', 'a finite number of radians', angle)
  if (sample.orientation !== undefined) throw invalid('angle', 'left out when there is an orientation', angle)
  return { ...sample, orientation: { x: 0, y: 0, z: Math.sin(angle / 2), w: Math.cos(angle / 2) } }
}

export function checkTime(timeMs: number | undefined): void {
  if (timeMs !== undefined && !Number.isFinite(timeMs)) {
    throw invalid('timeMs', 'a finite number on the scale of performance.now()', timeMs)
  }
}

export const MOVE_OPTIONS: readonly string[] = [
  'position',
  'velocity',
  'orientation',
  'timeMs',
  'angularVelocity',
  'acceleration',
  'angle',
  'key',
  'channels',
  'scale',
]

/** Runs on every move, so it allocates nothing, and knows the commonest names without a search. */
export function hasOnlyMoveOptions(sample: object): boolean {
  for (const name in sample) {
    if (
      name !== 'position' &&
      name !== 'velocity' &&
      name !== 'timeMs' &&
      name !== 'orientation' &&
      !MOVE_OPTIONS.includes(name)
    )
      return false
  }
  return true
}

/** A warning of the first option that a call ignores. It is no error: programs pass objects that hold more. */
export function unknownOptions(call: string, options: object, known: readonly string[]): string | undefined {
  const [name] =
    Object.entries(options).find(([each, value]) => value !== undefined && !known.includes(each)) ?? []
  return name && `${call} ignores the unknown option "${name}"; did you mean "${nearestName(name, known)}"?`
}

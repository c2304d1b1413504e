// Reads and sets an Object3D's pose in the world. three.js's own methods take the pose out of the world matrix, which
// turns a mirrored object round and gives NaN or nothing at a scale of 0. So rotations and scales are composed apart.
import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { conjugate, createQuaternion, multiply, normalize, rotate } from '../../motion/quaternion.js'
import {
  add,
  addScaled,
  createVector,
  cross,
  dot,
  length,
  scale,
  subtract,
  ZERO,
} from '../../motion/vector.js'

/** The part of three.js's `Vector3` that the binding uses. */
interface Vector3Like extends Vec3 {
  clone(): Vector3Like
  copy(vector: Vec3): unknown
}

/** The part of three.js's `Quaternion` that the binding uses. */
interface QuaternionLike extends Quat {
  clone(): QuaternionLike
  set(x: number, y: number, z: number, w: number): unknown
  invert(): QuaternionLike
  premultiply(quaternion: QuaternionLike): unknown
}

/** The part of three.js's `Matrix4` that the binding uses. */
interface Matrix4Like {
  readonly elements: number[]
}

/** The part of three.js's `Object3D` that the binding may use. Any `Object3D` fits. */
export interface Object3DLike {
  readonly position: Vector3Like
  readonly quaternion: QuaternionLike
  readonly parent: Object3DLike | null
  readonly children?: readonly Object3DLike[]
  readonly scale?: Vec3
  readonly pivot?: Vec3 | null
  readonly matrix?: Matrix4Like
  readonly matrixWorld?: Matrix4Like
  readonly matrixAutoUpdate?: boolean
  readonly matrixWorldAutoUpdate?: boolean
  visible?: boolean
  updateMatrix?(): unknown
  getWorldPosition(target: Vector3Like): Vector3Like
  getWorldQuaternion(target: QuaternionLike): QuaternionLike
  worldToLocal(vector: Vector3Like): unknown
  add(object: Object3DLike): unknown
  removeFromParent(): unknown
}

export interface Placement {
  position: Vec3
  orientation: Quat
}

/** `axes` and `position` are the matrix, and are exact. Under a sheared parent, the other two are only close. */
export interface Transform extends Placement {
  scale: Vec3
  axes: Axes
}

type Axes = [x: Vec3, y: Vec3, z: Vec3]

const vector = (x: number, y: number, z: number): Vec3 => createVector({ x, y, z })
const ONE = vector(1, 1, 1)
const ROOT = fromParts(ZERO, createQuaternion(), ONE)

/** `space` is that of its parent, if it is not to be read anew. */
export function worldTransform(object: Object3DLike, space = spaceOf(object)): Transform {
  if (hasOwnWorldMatrix(object)) return fromMatrix(object.matrixWorld as Matrix4Like, object)
  const local = localTransform(object)
  if (space === ROOT) return local
  const [p, c] = [space.scale, local.scale]
  const orientation = mirror(local.orientation, p)
  return {
    position: add(local.position, space.position, alongAxes(space.axes, local.position)),
    orientation: multiply(orientation, space.orientation, orientation),
    scale: vector(p.x * c.x, p.y * c.y, p.z * c.z),
    axes: local.axes.map((axis) => alongAxes(space.axes, axis)) as Axes,
  }
}

/** The transform that an object's own is relative to. */
export function spaceOf(object: Object3DLike): Transform {
  return object.parent ? worldTransform(object.parent) : ROOT
}

/** Without `worldScale`, the object keeps the scale that it has. */
export function placeInWorld(object: Object3DLike, pose: Placement, worldScale?: Vec3): void {
  const ownSize = hasOwnWorldMatrix(object) ? (worldScale ?? worldTransform(object).scale) : undefined
  const space = spaceOf(object)
  const turn = conjugate(createQuaternion(), space.orientation)
  const orientation = mirror(multiply(turn, turn, pose.orientation), space.scale)
  const size = createVector(localTransform(object).scale)
  for (const axis of ['x', 'y', 'z'] as const)
    if (worldScale && space.scale[axis] !== 0) size[axis] = worldScale[axis] / space.scale[axis]
  const local = fromParts(pointIn(space, pose.position), orientation, size)

  object.position.copy(subtract(createVector(), local.position, pivotShift(object, local.axes)))
  object.quaternion.set(orientation.x, orientation.y, orientation.z, orientation.w)
  if (object.scale && (worldScale || object.matrixAutoUpdate === false))
    Object.assign(object.scale, { x: size.x, y: size.y, z: size.z })
  if (object.matrixAutoUpdate === false) object.updateMatrix?.()
  if (!ownSize) return
  const columns = [...fromParts(pose.position, pose.orientation, ownSize).axes, pose.position]
  object.matrixWorld?.elements.splice(
    0,
    16,
    ...columns.flatMap(({ x, y, z }, n) => [x, y, z, Number(n === 3)]),
  )
}

export function isWithin(object: Object3DLike, ancestor: Object3DLike | undefined): boolean {
  return object.parent ? object.parent === ancestor || isWithin(object.parent, ancestor) : false
}

/** At the root the flag is the usual way to say that the program updates the scene's matrices itself. */
function hasOwnWorldMatrix(object: Object3DLike): boolean {
  return object.matrixWorldAutoUpdate === false && object.parent !== null
}

function localTransform(object: Object3DLike): Transform {
  if (object.matrixAutoUpdate === false && object.matrix) return fromMatrix(object.matrix, object)
  const local = fromParts(object.position, object.quaternion, object.scale ?? ONE)
  add(local.position, local.position, pivotShift(object, local.axes))
  return local
}

/** How far turning and scaling about its pivot moves an object's origin. */
function pivotShift({ pivot }: Object3DLike, axes: Axes): Readonly<Vec3> {
  return pivot ? subtract(createVector(), pivot, alongAxes(axes, pivot)) : ZERO
}

function fromParts(position: Vec3, orientation: Quat, size: Vec3): Transform {
  const axes: Axes = [vector(size.x, 0, 0), vector(0, size.y, 0), vector(0, 0, size.z)]
  for (const axis of axes) rotate(axis, axis, orientation)
  return { position: createVector(position), orientation: createQuaternion(orientation), scale: size, axes }
}

/** A matrix cannot say which axis is mirrored, or how it is turned if it is flat. The object's own parts do. */
function fromMatrix({ elements }: Matrix4Like, object: Object3DLike): Transform {
  const column = (at: number): Vec3 => vector(...(elements.slice(at, at + 3) as [number, number, number]))
  const [x, y, z] = [column(0), column(4), column(8)]
  const signs = signsOf(object.scale ?? ONE)
  const volume = dot(x, cross(createVector(), y, z))
  if (volume * signs.x * signs.y * signs.z < 0) signs.x = -signs.x
  const size = vector(signs.x * length(x), signs.y * length(y), signs.z * length(z))
  const unit = (axis: Vec3, by: number): Vec3 => scale(createVector(), axis, 1 / by)
  const orientation =
    volume === 0
      ? createQuaternion(object.quaternion)
      : orientationOf([unit(x, size.x), unit(y, size.y), unit(z, size.z)])
  return { position: column(12), orientation, scale: size, axes: [x, y, z] }
}

/** Shepperd's method: each row is a multiple of the quaternion, and the one with the largest diagonal is exact. */
function orientationOf([x, y, z]: Axes): Quat {
  const rows = [
    { x: 1 + x.x - y.y - z.z, y: x.y + y.x, z: x.z + z.x, w: y.z - z.y },
    { x: x.y + y.x, y: 1 - x.x + y.y - z.z, z: y.z + z.y, w: z.x - x.z },
    { x: x.z + z.x, y: y.z + z.y, z: 1 - x.x - y.y + z.z, w: x.y - y.x },
    { x: y.z - z.y, y: z.x - x.z, z: x.y - y.x, w: 1 + x.x + y.y + z.z },
  ] as const
  const diagonal = [rows[0].x, rows[1].y, rows[2].z, rows[3].w]
  return normalize(createQuaternion(), rows[diagonal.indexOf(Math.max(...diagonal))] ?? rows[3])
}

/** A rotation as it is seen through a scale with negative parts. Doing this twice undoes it. */
function mirror(q: Quat, size: Vec3): Quat {
  const { x, y, z } = signsOf(size)
  return createQuaternion({ x: q.x * y * z, y: q.y * x * z, z: q.z * x * y, w: q.w })
}

function signsOf({ x, y, z }: Vec3): Vec3 {
  return vector(x < 0 ? -1 : 1, y < 0 ? -1 : 1, z < 0 ? -1 : 1)
}

export function alongAxes([x, y, z]: Axes, point: Vec3): Vec3 {
  const out = scale(createVector(), x, point.x)
  return addScaled(out, addScaled(out, out, y, point.y), z, point.z)
}

/** By Cramer's rule. A flat space shows nothing, so any point in it will do. */
function pointIn(space: Transform, point: Vec3): Vec3 {
  const [x, y, z] = space.axes
  const offset = subtract(createVector(), point, space.position)
  const volume = (a: Vec3, b: Vec3, c: Vec3): number => dot(a, cross(createVector(), b, c))
  const whole = volume(x, y, z)
  if (whole === 0) return createVector()
  return vector(volume(offset, y, z) / whole, volume(x, offset, z) / whole, volume(x, y, offset) / whole)
}

// Rotations in place. `out` may be one of the inputs, and nothing but `createQuaternion` allocates.
import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { Quaternion } from '../../protocol/geometry.js'
import { set } from './vector.js'

export const IDENTITY: Readonly<Quat> = new Quaternion(0, 0, 0, 1)

/** Below this squared half angle, six terms of a series give sine and cosine to 1e-10, and sooner. */
const SERIES_LIMIT = 0.5

export function createQuaternion(from: Readonly<Quat> = IDENTITY): Quat {
  return new Quaternion(from.x, from.y, from.z, from.w)
}

export function setQuaternion(out: Quat, x: number, y: number, z: number, w: number): Quat {
  out.x = x
  out.y = y
  out.z = z
  out.w = w
  return out
}

export function copyQuaternion(out: Quat, from: Readonly<Quat>): Quat {
  return setQuaternion(out, from.x, from.y, from.z, from.w)
}

/** Scales to unit length. A quaternion of no length becomes the identity. */
export function normalize(out: Quat, q: Readonly<Quat>): Quat {
  const size = Math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w)
  if (!(size > 0 && size < Infinity)) return copyQuaternion(out, IDENTITY)
  return setQuaternion(out, q.x / size, q.y / size, q.z / size, q.w / size)
}

/** The inverse of a unit quaternion. */
export function conjugate(out: Quat, q: Readonly<Quat>): Quat {
  return setQuaternion(out, -q.x, -q.y, -q.z, q.w)
}

/** out = a ⊗ b: first b, then a. */
export function multiply(out: Quat, a: Readonly<Quat>, b: Readonly<Quat>): Quat {
  return setQuaternion(
    out,
    a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
    a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
    a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
  )
}

/** Takes a vector from body axes to world axes. */
export function rotate(out: Vec3, v: Readonly<Vec3>, q: Readonly<Quat>): Vec3 {
  return rotateWith(out, v, q, q.w)
}

/** Takes a vector from world axes to body axes. */
export function unrotate(out: Vec3, v: Readonly<Vec3>, q: Readonly<Quat>): Vec3 {
  return rotateWith(out, v, q, -q.w)
}

function rotateWith(out: Vec3, v: Readonly<Vec3>, q: Readonly<Quat>, w: number): Vec3 {
  const x = 2 * (q.y * v.z - q.z * v.y)
  const y = 2 * (q.z * v.x - q.x * v.z)
  const z = 2 * (q.x * v.y - q.y * v.x)
  return set(
    out,
    v.x + w * x + q.y * z - q.z * y,
    v.y + w * y + q.z * x - q.x * z,
    v.z + w * z + q.x * y - q.y * x,
  )
}

/** Turns q about world axes by the rotation vector `rate · seconds`. */
export function turn(out: Quat, q: Readonly<Quat>, rate: Readonly<Vec3>, seconds: number): Quat {
  const half = seconds / 2
  const s = (rate.x * rate.x + rate.y * rate.y + rate.z * rate.z) * half * half
  let w = 1 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * (1 / 40_320 - s * (1 / 3_628_800)))))
  let gain =
    half * (1 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362_880 - s * (1 / 39_916_800))))))
  if (s > SERIES_LIMIT) {
    const angle = Math.sqrt(s)
    w = Math.cos(angle)
    gain = (half * Math.sin(angle)) / angle
  }
  const x = rate.x * gain
  const y = rate.y * gain
  const z = rate.z * gain
  const { x: qx, y: qy, z: qz, w: qw } = q
  out.x = w * qx + x * qw + y * qz - z * qy
  out.y = w * qy - x * qz + y * qw + z * qx
  out.z = w * qz + x * qy - y * qx + z * qw
  out.w = w * qw - x * qx - y * qy - z * qz
  return out
}

/** The rotation vector, in world axes and along the shorter arc, that turns `from` into `to`. */
export function rotationBetween(out: Vec3, from: Readonly<Quat>, to: Readonly<Quat>): Vec3 {
  const x = to.x * from.w - to.w * from.x - to.y * from.z + to.z * from.y
  const y = to.y * from.w - to.w * from.y + to.x * from.z - to.z * from.x
  const z = to.z * from.w - to.w * from.z - to.x * from.y + to.y * from.x
  const w = to.w * from.w + to.x * from.x + to.y * from.y + to.z * from.z
  const sine = Math.sqrt(x * x + y * y + z * z)
  if (sine === 0) return set(out, 0, 0, 0)
  const gain = ((w < 0 ? -2 : 2) * Math.atan2(sine, Math.abs(w))) / sine
  return set(out, x * gain, y * gain, z * gain)
}

/** The angle between two orientations in radians, from 0 to π. q and −q are the same orientation. */
export function angleBetween(a: Readonly<Quat>, b: Readonly<Quat>): number {
  const cosine = Math.abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
  return cosine >= 1 ? 0 : 2 * Math.acos(cosine)
}

export function quaternionEquals(a: Readonly<Quat>, b: Readonly<Quat>): boolean {
  return a.x === b.x && a.y === b.y && a.z === b.z && a.w === b.w
}

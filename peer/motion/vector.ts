// Vector arithmetic in place. `out` may be one of the inputs, and nothing but `createVector` allocates.
import type { Vec3 } from '../../protocol/geometry.js'

export const ZERO: Readonly<Vec3> = { x: 0, y: 0, z: 0 }

export function createVector(from: Readonly<Vec3> = ZERO): Vec3 {
  return { x: from.x, y: from.y, z: from.z }
}

export function set(out: Vec3, x: number, y: number, z: number): Vec3 {
  out.x = x
  out.y = y
  out.z = z
  return out
}

export function copy(out: Vec3, from: Readonly<Vec3>): Vec3 {
  return set(out, from.x, from.y, from.z)
}

export function add(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  return set(out, a.x + b.x, a.y + b.y, a.z + b.z)
}

export function subtract(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  return set(out, a.x - b.x, a.y - b.y, a.z - b.z)
}

export function scale(out: Vec3, a: Readonly<Vec3>, factor: number): Vec3 {
  return set(out, a.x * factor, a.y * factor, a.z * factor)
}

/** out = a + b · factor */
export function addScaled(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>, factor: number): Vec3 {
  return set(out, a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor)
}

/** The point that lies `share` of the way from a to b. */
export function lerp(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>, share: number): Vec3 {
  return set(out, a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, a.z + (b.z - a.z) * share)
}

export function cross(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  return set(out, a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
}

export function dot(a: Readonly<Vec3>, b: Readonly<Vec3>): number {
  return a.x * b.x + a.y * b.y + a.z * b.z
}

export function length(a: Readonly<Vec3>): number {
  return Math.sqrt(dot(a, a))
}

export function distance(a: Readonly<Vec3>, b: Readonly<Vec3>): number {
  const x = a.x - b.x
  const y = a.y - b.y
  const z = a.z - b.z
  return Math.sqrt(x * x + y * y + z * z)
}

/** Shortens a to at most `limit`, keeping its direction. */
export function clampLength(out: Vec3, a: Readonly<Vec3>, limit: number): Vec3 {
  const size = length(a)
  return scale(out, a, size > limit ? limit / size : 1)
}

export function equals(a: Readonly<Vec3>, b: Readonly<Vec3>): boolean {
  return a.x === b.x && a.y === b.y && a.z === b.z
}

export function isZero(a: Readonly<Vec3>): boolean {
  return a.x === 0 && a.y === 0 && a.z === 0
}

// Vector arithmetic in place. `out` may be one of the inputs, and only `createVector` and `sum` allocate.
import type { Vec3 } from '../../protocol/geometry.js'
import { Vector } from '../../protocol/geometry.js'

export const ZERO: Readonly<Vec3> = new Vector(0, 0, 0)

export function createVector(from: Readonly<Vec3> = ZERO): Vec3 {
  return new Vector(from.x, from.y, from.z)
}

export function set(out: Vec3, x: number, y: number, z: number): Vec3 {
  out.x = x
  out.y = y
  out.z = z
  return out
}

export function copy(out: Vec3, from: Readonly<Vec3>): Vec3 {
  out.x = from.x
  out.y = from.y
  out.z = from.z
  return out
}

export function add(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  out.x = a.x + b.x
  out.y = a.y + b.y
  out.z = a.z + b.z
  return out
}

export function subtract(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  out.x = a.x - b.x
  out.y = a.y - b.y
  out.z = a.z - b.z
  return out
}

export function scale(out: Vec3, a: Readonly<Vec3>, factor: number): Vec3 {
  out.x = a.x * factor
  out.y = a.y * factor
  out.z = a.z * factor
  return out
}

/** out = a + b · factor */
export function addScaled(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>, factor: number): Vec3 {
  out.x = a.x + b.x * factor
  out.y = a.y + b.y * factor
  out.z = a.z + b.z * factor
  return out
}

/** A new vector, p·a + q·b, for formulas that do not run in every frame. */
export function sum(p: number, a: Readonly<Vec3>, q: number, b: Readonly<Vec3>): Vec3 {
  return new Vector(p * a.x + q * b.x, p * a.y + q * b.y, p * a.z + q * b.z)
}

/** The point that lies `share` of the way from a to b. */
export function lerp(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>, share: number): Vec3 {
  out.x = a.x + (b.x - a.x) * share
  out.y = a.y + (b.y - a.y) * share
  out.z = a.z + (b.z - a.z) * share
  return out
}

export function cross(out: Vec3, a: Readonly<Vec3>, b: Readonly<Vec3>): Vec3 {
  const x = a.y * b.z - a.z * b.y
  const y = a.z * b.x - a.x * b.z
  out.z = a.x * b.y - a.y * b.x
  out.x = x
  out.y = y
  return out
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

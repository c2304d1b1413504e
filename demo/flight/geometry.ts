import type { Vec3 } from 'reckon-mesh'

/** A point or a direction on the arena's floor. */
export interface Flat {
  x: number
  z: number
}

export const ARENA_RADIUS_M = 22
export const HOVER_HEIGHT_M = 0.6

export function distance(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
}

export function flatDistance(a: Flat, b: Flat): number {
  return Math.hypot(a.x - b.x, a.z - b.z)
}

/** A heading is a turn about y. At 0 the nose points along -z. */
export function headingTo(from: Flat, to: Flat): number {
  return Math.atan2(from.x - to.x, from.z - to.z)
}

export function along(heading: number, length: number): Flat {
  return { x: -Math.sin(heading) * length, z: -Math.cos(heading) * length }
}

/** The shorter turn from one heading to another, between -π and π. */
export function turnBetween(from: number, to: number): number {
  return Math.atan2(Math.sin(to - from), Math.cos(to - from))
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max)
}

/** The share of the way to its goal that something moves in `dtS`, if it closes in at `ratePerS`. */
export function easing(ratePerS: number, dtS: number): number {
  return 1 - Math.exp(-ratePerS * dtS)
}

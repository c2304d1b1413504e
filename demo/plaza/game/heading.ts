import { eulerFromOrientation, orientationFromEuler, type Quat } from 'reckon-mesh'
import { clamp, type Flat, headingTo, turnBetween } from '../../flight/geometry.js'

export const NOWHERE: Readonly<Flat> = { x: 0, z: 0 }

export function facing(heading: number): Quat {
  return orientationFromEuler({ yaw: heading, pitch: 0, roll: 0 })
}

export function headingOf(orientation: Quat): number {
  return eulerFromOrientation(orientation).yaw
}

/** How hard a direction is asked for, from 0 to 1. Two keys at once ask for no more than one does. */
export function effortOf({ x, z }: Flat): number {
  return Math.min(Math.hypot(x, z), 1)
}

/** The turn from a heading toward a direction, of at most `limit` radians either way. */
export function turnToward(heading: number, direction: Flat, limit: number): number {
  if (effortOf(direction) === 0) return 0
  return clamp(turnBetween(heading, headingTo(NOWHERE, direction)), -limit, limit)
}

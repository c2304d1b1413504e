import type { Vec3 } from 'reckon-mesh'
import { clamp, type Flat, flatDistance } from '../../flight/geometry.js'

/** Everything solid is a column that rises from the ground, so nothing can get under anything. */
export type Solid = Block | Round

export interface Block {
  readonly west: number
  readonly east: number
  readonly north: number
  readonly south: number
  readonly top: number
}

export interface Round extends Readonly<Flat> {
  readonly radius: number
  readonly top: number
}

/** Whatever is lower than this is stepped onto, without a jump. */
const STEP_M = 0.3

export function centreOf({ west, east, north, south }: Block): Flat {
  return { x: (west + east) / 2, z: (north + south) / 2 }
}

export function isInside({ x, z }: Flat, { west, east, north, south }: Block): boolean {
  return x > west && x < east && z > north && z < south
}

/** The highest solid that something with its feet at this point can stand on. Undefined means the ground. */
export function floorUnder(feet: Vec3, radius: number, solids: readonly Solid[]): Solid | undefined {
  let floor: Solid | undefined
  for (const solid of solids) {
    const isHigher = solid.top > (floor?.top ?? 0) && solid.top <= feet.y + STEP_M
    if (isHigher && wayOut(feet, radius, solid)) floor = solid
  }
  return floor
}

/** Moves a circle out of the solids that are too high to step onto. Returns how far, and which way, it was moved. */
export function pushOut(feet: Vec3, radius: number, solids: readonly Solid[]): Flat {
  const start = { ...feet }
  for (const solid of solids) {
    const push = solid.top > feet.y + STEP_M && wayOut(feet, radius, solid)
    if (!push) continue
    feet.x += push.x
    feet.z += push.z
  }
  return { x: feet.x - start.x, z: feet.z - start.z }
}

/** Takes away the part of a velocity that goes against a push. With `bounce`, that share of it is turned back. */
export function deflect(velocity: Flat, push: Flat, bounce = 0): void {
  const against = velocity.x * push.x + velocity.z * push.z
  if (against >= 0) return
  const share = ((1 + bounce) * against) / (push.x ** 2 + push.z ** 2)
  velocity.x -= push.x * share
  velocity.z -= push.z * share
}

/** The shortest move that takes a circle clear of a solid, seen from above. Undefined if it is clear already. */
export function wayOut(centre: Flat, radius: number, solid: Solid): Flat | undefined {
  if ('radius' in solid) return awayFrom(solid, centre, radius + solid.radius)
  const { west, east, north, south } = solid
  const nearest = { x: clamp(centre.x, west, east), z: clamp(centre.z, north, south) }
  if (flatDistance(nearest, centre) > 0) return awayFrom(nearest, centre, radius)

  const shorter = (a: number, b: number): number => (Math.abs(a) < Math.abs(b) ? a : b)
  const x = shorter(west - radius - centre.x, east + radius - centre.x)
  const z = shorter(north - radius - centre.z, south + radius - centre.z)
  return Math.abs(x) < Math.abs(z) ? { x, z: 0 } : { x: 0, z }
}

function awayFrom(point: Flat, centre: Flat, clearance: number): Flat | undefined {
  const apart = flatDistance(point, centre)
  if (apart >= clearance) return undefined
  if (apart === 0) return { x: clearance, z: 0 }
  const share = clearance / apart - 1
  return { x: (centre.x - point.x) * share, z: (centre.z - point.z) * share }
}

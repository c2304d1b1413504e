// More of Rapier than the public types name: what it takes to copy a world, and to measure shapes.
import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { rotate } from '../../motion/quaternion.js'
import { add, createVector, distance, length, scale } from '../../motion/vector.js'
import type { RigidBodyLike, WorldLike } from './body.js'

export interface Collider {
  readonly handle: number
  parent(): Body | null
  isEnabled(): boolean
  isSensor(): boolean
  translation(): Vec3
  translationWrtParent(): Vec3 | null
  rotation(): Quat
  mass(): number
  friction(): number
  restitution(): number
  collisionGroups(): number
  projectPoint(point: Vec3, solid: boolean): { point: Vec3 } | null
  contactCollider(other: Collider, within: number): unknown
}

export interface Body extends RigidBodyLike {
  isFixed(): boolean
  isCcdEnabled(): boolean
  collider(index: number): Collider
  userForce(): Vec3
  addForce(force: Vec3, wakeUp: boolean): void
  resetForces(wakeUp: boolean): void
  resetTorques(wakeUp: boolean): void
}

export interface World extends WorldLike {
  readonly constructor: { restoreSnapshot(snapshot: Uint8Array): World }
  readonly gravity: Vec3
  takeSnapshot(): Uint8Array
  free(): void
  getRigidBody(handle: number): Body
  forEachRigidBody(visit: (body: Body) => void): void
  forEachCollider(visit: (collider: Collider) => void): void
  castRayAndGetNormal(
    ray: { origin: Vec3; dir: Vec3 },
    reach: number,
    solid: boolean,
    flags: number,
    groups?: number,
  ): { timeOfImpact: number; normal: Vec3 } | null
}

/** To a cube's faces, edges and corners. */
const DIRECTIONS = [-1, 0, 1]
  .flatMap((x) => [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((z) => ({ x, y, z }))))
  .filter((direction) => length(direction) > 0)
const FAR_M = 1000

/** How far a body's solid colliders reach from its origin. The point of any shape that is nearest to a far one is outermost. */
export function radiusOf(body: RigidBodyLike, metre: number): number {
  const far = createVector()
  let radius = 0
  for (const collider of solidsOf(body)) {
    const [centre, orientation] = [collider.translation(), collider.rotation()]
    const offset = length(collider.translationWrtParent() ?? createVector())
    for (const direction of DIRECTIONS) {
      add(far, centre, scale(far, rotate(far, direction, orientation), FAR_M * metre))
      const outermost = collider.projectPoint(far, true)?.point ?? centre
      radius = Math.max(radius, offset + distance(outermost, centre))
    }
  }
  return radius
}

/** Whether two bodies' surfaces are this close now. Rapier's contacts are as of before the last step. */
export function areWithin(first: RigidBodyLike, second: RigidBodyLike, gap: number): boolean {
  return solidsOf(first).some((own) => solidsOf(second).some((other) => own.contactCollider(other, gap)))
}

function solidsOf(body: RigidBodyLike): Collider[] {
  const all = Array.from({ length: body.numColliders() }, (_, index) => (body as Body).collider(index))
  return all.filter((collider) => !collider.isSensor())
}

import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { invalid } from '../../api/check.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { copyQuaternion, rotate, turn } from '../../motion/quaternion.js'
import { addScaled, copy, createVector, cross } from '../../motion/vector.js'

/** The part of Rapier's `Collider` that the binding uses. */
interface ColliderLike {
  parent(): { readonly handle: number } | null
}

/** The part of Rapier's contact manifold that the binding uses. */
interface ManifoldLike {
  numContacts(): number
  contactDist(index: number): number
  contactImpulse(index: number): number
}

/** The part of Rapier's `RigidBody` that the binding uses. Any `RigidBody` fits. */
export interface RigidBodyLike {
  readonly handle: number
  isValid(): boolean
  isDynamic(): boolean
  isEnabled(): boolean
  setEnabled(enabled: boolean): void
  translation(): Vec3
  rotation(): Quat
  linvel(): Vec3
  angvel(): Vec3
  setTranslation(position: Vec3, wakeUp: boolean): void
  setRotation(orientation: Quat, wakeUp: boolean): void
  setLinvel(velocity: Vec3, wakeUp: boolean): void
  setAngvel(angularVelocity: Vec3, wakeUp: boolean): void
  applyImpulse(impulse: Vec3, wakeUp: boolean): void
  mass(): number
  localCom(): Vec3
  linearDamping(): number
  angularDamping(): number
  gravityScale(): number
  setGravityScale(factor: number, wakeUp: boolean): void
  isSleeping(): boolean
  sleep(): void
  wakeUp(): void
  numColliders(): number
  collider(index: number): ColliderLike
}

/** The part of Rapier's `World` that the binding uses. Any `World` fits. */
export interface WorldLike {
  timestep: number
  step(): void
  contactPairsWith(collider: ColliderLike, visit: (other: ColliderLike) => void): void
  contactPair(first: ColliderLike, second: ColliderLike, visit: (manifold: ManifoldLike) => void): void
}

/** Surfaces this close count as touching. */
export const TOUCH_M = 0.02

const lever = createVector()
const swing = createVector()

export function checkBodyAndEntity(body: RigidBodyLike, entity: AnyEntity): void {
  if (typeof body?.isDynamic !== 'function') throw invalid('body', 'a Rapier RigidBody', body)
  if (typeof entity?.poseAt !== 'function')
    throw invalid('entity', 'an entity or a replica of a room', entity)
}

/** From a body's origin to its centre of mass, in world axes. */
export function leverOf(out: Vec3, body: RigidBodyLike, orientation: Readonly<Quat>): Vec3 {
  return rotate(out, body.localCom(), orientation)
}

/** An entity's velocity is that of its origin, and Rapier's is that of the centre of mass. */
export function readPose(out: Pose, body: RigidBodyLike): Pose {
  copy(out.position, body.translation())
  copyQuaternion(out.orientation, body.rotation())
  copy(out.angularVelocity, body.angvel())
  cross(swing, out.angularVelocity, leverOf(lever, body, out.orientation))
  addScaled(out.velocity, body.linvel(), swing, -1)
  return out
}

export function placeBody(body: RigidBodyLike, pose: Readonly<Pose>): void {
  cross(swing, pose.angularVelocity, leverOf(lever, body, pose.orientation))
  body.setTranslation(pose.position, true)
  body.setRotation(pose.orientation, true)
  body.setLinvel(addScaled(swing, pose.velocity, swing, 1), true)
  body.setAngvel(pose.angularVelocity, true)
}

/** The pose from which one step at constant rates leads to `end`. */
export function rewind(out: Pose, end: Readonly<Pose>, dtS: number): Pose {
  addScaled(out.position, end.position, end.velocity, -dtS)
  turn(out.orientation, end.orientation, end.angularVelocity, -dtS)
  copy(out.velocity, end.velocity)
  copy(out.angularVelocity, end.angularVelocity)
  return out
}

/** The handles of the bodies, among those that are `wanted`, that touched this one in the last step. */
export function touchingHandles(
  world: WorldLike,
  body: RigidBodyLike,
  wanted: { has(handle: number): boolean },
  metre: number,
): number[] {
  const handles: number[] = []
  for (let index = 0; index < body.numColliders(); index++) {
    const own = body.collider(index)
    const near: ColliderLike[] = []
    world.contactPairsWith(own, (other) => near.push(other))
    for (const other of near) {
      const handle = other?.parent()?.handle
      if (handle !== undefined && wanted.has(handle) && touch(world, own, other, metre)) handles.push(handle)
    }
  }
  return handles
}

function touch(world: WorldLike, first: ColliderLike, second: ColliderLike, metre: number): boolean {
  let touching = false
  world.contactPair(first, second, (manifold) => {
    for (let index = 0; index < manifold.numContacts() && !touching; index++) {
      touching = manifold.contactDist(index) < TOUCH_M * metre || manifold.contactImpulse(index) > 0
    }
  })
  return touching
}

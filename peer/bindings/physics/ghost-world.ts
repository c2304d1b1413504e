import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pose } from '../../api/motion.js'
import { addScaled, copy, createVector, dot, length } from '../../motion/vector.js'
import { placeBody, type RigidBodyLike, readPose, touchingHandles, type WorldLike } from './body.js'
import type { Body, Collider, World } from './engine.js'

/** While a body flies, the fixed colliders are compared with their copies this often. */
const CHECK_INTERVAL_MS = 1000
/** More than some hundred colliders are compared less often, since each takes several calls into Rapier. */
const CHECKED_CHARACTERS_PER_MS = 20
/** A large world takes long to copy, so it is copied seldom: one of a megabyte every 2 s at most. */
const COPIED_BYTES_PER_MS = 500
const EXCLUDE_DYNAMIC_AND_SENSORS = 4 | 8

const normal = createVector()

/** An avatar as it was at the start of a step. */
export interface Obstacle {
  readonly body: RigidBodyLike
  readonly pose: Readonly<Pose>
}

/**
 * A copy of a world in which only what is fixed collides. A body is rolled forward in it, one at a time, with
 * no effect on the real world. It is made from Rapier's own snapshot, so shapes, materials and locked axes are exact.
 */
export class GhostWorld {
  private readonly real: World
  private copy: World | undefined
  private scenery = ''
  private nextCheckMs = -Infinity
  private nextCopyMs = -Infinity
  /** What each body was made of when it was copied, by handle. */
  private readonly makes = new Map<number, string>()
  private enabled: Body[] = []

  constructor(real: WorldLike) {
    this.real = real as World
  }

  /** Copies the world anew if these bodies, or anything fixed, have changed. False while `body` has no copy. */
  prepare(body: RigidBodyLike, avatars: readonly RigidBodyLike[], localMs: number): boolean {
    if (localMs < this.nextCopyMs) return this.makes.has(body.handle)
    const isCheckDue = localMs >= this.nextCheckMs
    const scenery = isCheckDue ? sceneryOf(this.real) : this.scenery
    if (isCheckDue)
      this.nextCheckMs = localMs + Math.max(CHECK_INTERVAL_MS, scenery.length / CHECKED_CHARACTERS_PER_MS)
    const isCopied = (each: RigidBodyLike): boolean => this.makes.get(each.handle) === makeOf(each as Body)
    if (scenery === this.scenery && isCopied(body) && avatars.every(isCopied)) return true

    this.free()
    const snapshot = this.real.takeSnapshot()
    this.copy = this.real.constructor.restoreSnapshot(snapshot)
    this.copy.forEachRigidBody((ghost) => {
      if (ghost.isFixed()) return
      this.makes.set(ghost.handle, makeOf(ghost))
      ghost.setEnabled(false)
    })
    this.scenery = scenery
    this.nextCopyMs = localMs + snapshot.length / COPIED_BYTES_PER_MS
    return this.makes.has(body.handle)
  }

  /** Moves `pose` on by one step. True if the body met one of the obstacles. */
  step(
    body: RigidBodyLike,
    pose: Pose,
    force: Vec3,
    dtS: number,
    obstacles: readonly Obstacle[] = [],
  ): boolean {
    const world = this.copy
    if (!world) return false
    const present = [{ body, pose }, ...obstacles].filter((each) => this.makes.has(each.body.handle))
    const ghosts = present.map((each) => world.getRigidBody(each.body.handle))
    for (const ghost of this.enabled) if (!ghosts.includes(ghost)) ghost.setEnabled(false)
    for (const [index, ghost] of ghosts.entries()) {
      const original = present[index] as Obstacle
      if (!this.enabled.includes(ghost)) ghost.setEnabled(true)
      placeBody(ghost, original.pose)
      ghost.setGravityScale(original.body.gravityScale(), false)
      ghost.resetForces(false)
      ghost.resetTorques(false)
    }
    this.enabled = ghosts
    const [ghost, ...others] = ghosts
    if (!ghost) return false
    ghost.addForce(force, false)
    world.timestep = dtS
    world.step()
    readPose(pose, ghost)
    return (
      others.length > 0 &&
      touchingHandles(world, ghost, new Set(others.map(({ handle }) => handle)), 0).length > 0
    )
  }

  /** Bends an offset from a body's origin, so that its end stays `clearance` short of anything fixed that is in the way. */
  confine(offset: Vec3, body: RigidBodyLike, clearance: number): void {
    const origin = body.translation()
    const groups = (body.collider(0) as Collider | null)?.collisionGroups()
    // Twice, for a corner.
    for (let turn = 0; turn < 2 && length(offset) > 0; turn++) {
      const reach = 1 + clearance / length(offset)
      const ray = { origin, dir: offset }
      const hit = this.copy?.castRayAndGetNormal(ray, reach, true, EXCLUDE_DYNAMIC_AND_SENSORS, groups)
      if (!hit) return
      const towards = -dot(offset, copy(normal, hit.normal))
      const allowed = Math.max(0, towards * hit.timeOfImpact - clearance)
      if (towards > allowed) addScaled(offset, offset, normal, towards - allowed)
    }
  }

  free(): void {
    this.copy?.free()
    this.copy = undefined
    this.makes.clear()
    this.enabled = []
    this.nextCopyMs = -Infinity
  }
}

function makeOf(body: Body): string {
  const parts = [body.linearDamping(), body.angularDamping(), Number(body.isCcdEnabled())]
  for (let index = 0; index < body.numColliders(); index++) {
    const collider = body.collider(index)
    parts.push(collider.mass(), ...surfaceOf(collider))
  }
  return parts.join()
}

function sceneryOf(world: World): string {
  const parts = Object.values(world.gravity)
  world.forEachCollider((collider) => {
    if (!(collider.parent()?.isFixed() ?? true) || !collider.isEnabled()) return
    parts.push(
      ...surfaceOf(collider),
      ...Object.values(collider.translation()),
      ...Object.values(collider.rotation()),
    )
  })
  return parts.join()
}

function surfaceOf(collider: Collider): number[] {
  const { handle } = collider
  return [
    handle,
    collider.friction(),
    collider.restitution(),
    collider.collisionGroups(),
    Number(collider.isSensor()),
  ]
}

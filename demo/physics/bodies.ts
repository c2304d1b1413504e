import RAPIER from '@dimforge/rapier3d-compat'
import type { Vec3 } from 'reckon-mesh'
import { BALL_RADIUS_M, CRATE_SIDE_M, HALF_DEPTH_M, HALF_WIDTH_M, PUSHER, type Shape } from './layout.js'

/** Far higher than they are drawn, so that nothing is thrown out. */
const WALL_HALF_HEIGHT_M = 50
const WALL_HALF_THICKNESS_M = 5

export async function createWorld(): Promise<RAPIER.World> {
  await RAPIER.init()
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 })
  const thick = WALL_HALF_THICKNESS_M
  const [x, z] = [HALF_WIDTH_M + thick, HALF_DEPTH_M + thick]
  world.createCollider(RAPIER.ColliderDesc.cuboid(x, thick, z).setTranslation(0, -thick, 0))
  for (const side of [-1, 1]) {
    world.createCollider(
      RAPIER.ColliderDesc.cuboid(thick, WALL_HALF_HEIGHT_M, z).setTranslation(side * x, 0, 0),
    )
    world.createCollider(
      RAPIER.ColliderDesc.cuboid(x, WALL_HALF_HEIGHT_M, thick).setTranslation(0, 0, side * z),
    )
  }
  return world
}

export function createBody(world: RAPIER.World, shape: Shape, { x, y, z }: Vec3): RAPIER.RigidBody {
  const description = RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z)
  if (shape === 'pusher') description.lockRotations()
  if (shape === 'ball') description.setLinearDamping(0.2).setAngularDamping(0.8)
  const body = world.createRigidBody(description)
  world.createCollider(colliderOf(shape), body)
  return body
}

function colliderOf(shape: Shape): RAPIER.ColliderDesc {
  const half = CRATE_SIDE_M / 2
  switch (shape) {
    case 'crate':
      return RAPIER.ColliderDesc.cuboid(half, half, half).setMass(10)
    case 'ball':
      return RAPIER.ColliderDesc.ball(BALL_RADIUS_M).setMass(4).setRestitution(0.7)
    case 'pusher':
      return RAPIER.ColliderDesc.cylinder(PUSHER.heightM / 2, PUSHER.radiusM)
        .setMass(80)
        .setFriction(0.1)
  }
}

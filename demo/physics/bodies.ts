import RAPIER from '@dimforge/rapier3d-compat'
import type { Vec3 } from 'reckon-mesh'
import {
  BALL_RADIUS_M,
  CORNER_M,
  CRATE_SIDE_M,
  GOAL,
  HALF_DEPTH_M,
  HALF_WIDTH_M,
  PUSHER,
  type Shape,
} from './layout.js'

/** Far higher than they are drawn, so that nothing is thrown out. */
const WALL_HALF_HEIGHT_M = 50
const WALL_HALF_THICKNESS_M = 5

export async function createWorld(): Promise<RAPIER.World> {
  await RAPIER.init()
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 })
  const thick = WALL_HALF_THICKNESS_M
  const addBox = (half: Vec3, { x, y, z }: Vec3, turn = 0): void => {
    const box = RAPIER.ColliderDesc.cuboid(half.x, half.y, half.z).setTranslation(x, y, z)
    world.createCollider(box.setRotation({ x: 0, y: Math.sin(turn / 2), z: 0, w: Math.cos(turn / 2) }))
  }
  const [high, long] = [WALL_HALF_HEIGHT_M, 2 * HALF_WIDTH_M]
  addBox({ x: long, y: thick, z: long }, { x: 0, y: -thick, z: 0 })
  for (const side of [-1, 1]) {
    const x = side * (HALF_WIDTH_M + thick)
    addBox({ x: long, y: high, z: thick }, { x: 0, y: 0, z: side * (HALF_DEPTH_M + thick) })
    // Behind the goal, above it, and to each side of it.
    addBox({ x: thick, y: high, z: thick }, { x: x + side * GOAL.depthM, y: 0, z: 0 })
    addBox({ x: thick, y: high, z: thick }, { x, y: GOAL.heightM + high, z: 0 })
    for (const flank of [-1, 1]) {
      addBox({ x: thick, y: high, z: thick }, { x, y: 0, z: flank * (GOAL.halfWidthM + thick) })
      const half = CORNER_M / Math.SQRT2
      addBox(
        { x: half, y: high, z: half },
        { x: side * HALF_WIDTH_M, y: 0, z: flank * HALF_DEPTH_M },
        Math.PI / 4,
      )
    }
  }
  return world
}

export function createBody(world: RAPIER.World, shape: Shape, { x, y, z }: Vec3): RAPIER.RigidBody {
  const description = RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z)
  if (shape === 'pusher') description.lockRotations()
  if (shape === 'ball') description.setLinearDamping(0.3).setAngularDamping(0.8).setCcdEnabled(true)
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
      return RAPIER.ColliderDesc.ball(BALL_RADIUS_M)
        .setMass(2)
        .setRestitution(0.7)
        .setRestitutionCombineRule(RAPIER.CoefficientCombineRule.Max)
    case 'pusher':
      return RAPIER.ColliderDesc.cylinder(PUSHER.heightM / 2, PUSHER.radiusM)
        .setMass(80)
        .setFriction(0.1)
  }
}

import RAPIER from '@dimforge/rapier3d-compat'
import { joinRoom } from 'reckon-mesh'
import { sharePhysics } from 'reckon-mesh/rapier'

await RAPIER.init()
const room = await joinRoom({ threshold: 0.03 })
const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 })
world.createCollider(RAPIER.ColliderDesc.cuboid(20, 1, 20).setTranslation(0, -1, 0))
const physics = sharePhysics(world)

const body = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(0, 3, 0))
world.createCollider(RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5), body)
const crate = physics.share(body, room.declare('crate-1', { position: body.translation() }))

room.onStep(physics.step) // in place of world.step(); draw at crate.position and crate.orientation
if (await crate.grab()) crate.drop()

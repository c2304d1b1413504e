import type { RigidBody, World } from '@dimforge/rapier3d-compat'
import type { Entity, Room, Vec3 } from 'reckon-mesh'
import type { SharedPhysics } from 'reckon-mesh/rapier'
declare const room: Room, world: World, physics: SharedPhysics
declare function createBall(position: Vec3): RigidBody

const bodies = new Map<Entity, RigidBody>()
function addPlayer(entity: Entity) {
  if (entity.kind !== 'player') return
  const body = createBall(entity.position)
  bodies.set(entity, body)
  physics.share(body, entity, { avatar: true })
}
addPlayer(room.spawn({ kind: 'player', position: { x: 0, y: 1, z: 0 } }))
room.on('spawn', addPlayer)
room.on('despawn', (entity) => {
  const body = bodies.get(entity)
  if (body) world.removeRigidBody(body)
  bodies.delete(entity)
})

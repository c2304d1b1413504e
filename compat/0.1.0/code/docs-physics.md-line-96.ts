import type { RigidBody, World } from '@dimforge/rapier3d-compat'
import type { Entity } from 'reckon-mesh'
import { followWithForces } from 'reckon-mesh/rapier'

declare const world: World, body: RigidBody, replica: Entity

const follower = followWithForces(body, replica)
follower.step(1 / 60)
world.step()

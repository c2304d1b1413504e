// Nodes with a real Rapier world each, on the simulator. Tests and the physics benchmark both use it.
import RAPIER from '@dimforge/rapier3d-compat'
import { createSimulation } from '../../../sim/index.js'
import type { Entity, Room, Vec3 } from '../../index.js'
import { type SharedBody, type SharedPhysics, type ShareOptions, sharePhysics } from '../rapier.js'

await RAPIER.init()

export { RAPIER }
export const TYPICAL_LINK = { delayMs: 65, jitterMs: 15, loss: 0.01 }

export interface Shared {
  body: RAPIER.RigidBody
  entity: Entity
  shared: SharedBody
}

export interface YardNode {
  room: Room
  world: RAPIER.World
  physics: SharedPhysics
  bodies: Map<string, Shared>
}

export interface BodyOptions {
  massKg?: number
  ball?: boolean
}

export function createWorld(withFloor = true): RAPIER.World {
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 })
  if (withFloor) world.createCollider(RAPIER.ColliderDesc.cuboid(100, 1, 100).setTranslation(0, -1, 0))
  return world
}

/** A crate or a ball, a metre across. */
export function addBody(
  world: RAPIER.World,
  at: Vec3,
  { massKg = 10, ball = false }: BodyOptions = {},
): RAPIER.RigidBody {
  const body = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(at.x, at.y, at.z))
  const shape = ball ? RAPIER.ColliderDesc.ball(0.5) : RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5)
  world.createCollider(shape.setMass(massKg), body)
  return body
}

export function gap(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
}

/** The furthest that a corner of one crate is from the same corner of the other. */
export function cornerGap(a: RAPIER.RigidBody, b: RAPIER.RigidBody): number {
  const [p, q] = [a.rotation(), b.rotation()]
  const cosine =
    Math.abs(p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w) /
    Math.hypot(p.x, p.y, p.z, p.w) /
    Math.hypot(q.x, q.y, q.z, q.w)
  return gap(a.translation(), b.translation()) + Math.sqrt(3) * Math.acos(Math.min(1, cosine))
}

/** Sets a body's velocity on the ground, as a player's controls would. */
export function drive(body: RAPIER.RigidBody, x: number, z: number): void {
  body.setLinvel({ x, y: body.linvel().y, z }, true)
}

export class Yard {
  readonly sim: ReturnType<typeof createSimulation>
  readonly a: YardNode
  readonly b: YardNode
  readonly nodes: YardNode[] = []

  private constructor(
    seed: number,
    readonly stepsPerS: number,
  ) {
    this.sim = createSimulation({ seed, link: TYPICAL_LINK })
    this.a = this.join()
    this.b = this.join()
  }

  static async open(seed = 1, stepsPerS = 60): Promise<Yard> {
    const yard = new Yard(seed, stepsPerS)
    await yard.sim.advance(3000)
    return yard
  }

  /** Spawns a body on `owner`. Every other node shares one as the replica arrives. */
  spawn(owner: YardNode, name: string, position: Vec3, options: BodyOptions & ShareOptions = {}): Shared {
    const entity = owner.room.spawn({ position, fields: { name, options: JSON.stringify(options) } })
    return this.share(owner, entity)
  }

  find(node: YardNode, name: string): Shared {
    const found = node.bodies.get(name)
    if (!found) throw new Error(`${name} has not reached ${node.room.id}`)
    return found
  }

  async run(seconds: number, beforeStep?: (elapsedS: number) => void): Promise<void> {
    for (let step = 0; step < Math.round(seconds * this.stepsPerS); step++) {
      await this.sim.advance(1000 / this.stepsPerS)
      beforeStep?.(step / this.stepsPerS)
      for (const { physics, room } of this.nodes) {
        physics.step(1 / this.stepsPerS)
        room.update()
      }
    }
  }

  join(): YardNode {
    const world = createWorld()
    const node = { room: this.sim.join(), world, physics: sharePhysics(world), bodies: new Map() }
    node.room.on('spawn', (replica) => replica.fields.name && this.share(node, replica))
    this.nodes.push(node)
    return node
  }

  private share(node: YardNode, entity: Entity): Shared {
    const { massKg, ball, ...options }: BodyOptions & ShareOptions = JSON.parse(String(entity.fields.options))
    const body = addBody(node.world, entity.position, { massKg, ball })
    if (options.avatar) body.lockRotations(true, false)
    const shared = { body, entity, shared: node.physics.share(body, entity, options) }
    node.bodies.set(String(entity.fields.name), shared)
    return shared
  }
}

import type { RigidBody, World } from '@dimforge/rapier3d-compat'
import type { Entity, EntityId, NodeId, Room, Vec3 } from 'reckon-mesh'
import { type ForceGains, type SharedBody, type SharedPhysics, sharePhysics } from 'reckon-mesh/rapier'
import { NODE_COLOURS } from '../common/colours.js'
import { createBody } from './bodies.js'
import { HOMES, PUSHER, type Shape } from './layout.js'

const STILL = { x: 0, y: 0, z: 0 }
const UPRIGHT = { x: 0, y: 0, z: 0, w: 1 }

/** One shared thing in the yard. */
export interface Piece {
  readonly shape: Shape
  readonly entity: Entity
  readonly body: RigidBody
  readonly shared: SharedBody
}

/** This node's copy of the yard: its Rapier world, and what in it is shared with the room. */
export class Yard {
  readonly pieces = new Map<EntityId, Piece>()
  readonly pusher: Piece
  readonly physics: SharedPhysics
  private readonly homes = new Map<Piece, Vec3>()
  private readonly joinedMs = new Map<NodeId, number>()
  private gains: Partial<ForceGains> = {}

  constructor(
    readonly room: Room,
    private readonly world: World,
  ) {
    this.physics = sharePhysics(world)
    for (const { key, shape, position } of HOMES) {
      this.homes.set(this.add(shape, room.declare(key, { kind: shape, position })), position)
    }

    const position = { x: ((room.peers.size * 3 + 8) % 20) - 10, y: PUSHER.heightM / 2, z: 5.5 }
    this.pusher = this.addPusher(room.spawn({ kind: 'pusher', position, fields: { joinedMs: room.now() } }))
    for (const event of ['spawn', 'enter'] as const) {
      room.on(event, (replica) => replica.kind === 'pusher' && this.addPusher(replica))
    }
    for (const event of ['despawn', 'exit'] as const) {
      room.on(event, (replica) => replica.kind === 'pusher' && this.remove(replica))
    }
    room.on('leave', (peer) => this.joinedMs.delete(peer.id))
  }

  /** Nodes take the colours in the order of their joining. Undefined for one that has no pusher. */
  colourOf(nodeId: NodeId): string | undefined {
    const ownMs = this.joinedMs.get(nodeId)
    if (ownMs === undefined) return undefined
    const earlier = [...this.joinedMs.values()].filter((otherMs) => otherMs < ownMs)
    return NODE_COLOURS[earlier.length % NODE_COLOURS.length]
  }

  /** Throws, and changes nothing, if the library refuses the gains. */
  setGains(gains: Partial<ForceGains>): void {
    for (const { shared } of this.pieces.values()) shared.configure(gains)
    this.gains = gains
  }

  /** Takes every crate in sight that nobody holds, and puts it back where it started. */
  async restack(): Promise<void> {
    const inSight = [...this.homes].filter(([piece]) => piece.entity.present)
    const granted = await Promise.all(inSight.map(([piece]) => piece.shared.grab()))
    for (const [{ body, entity, shared }, position] of inSight.filter((_, index) => granted[index])) {
      body.setTranslation(position, true)
      body.setRotation(UPRIGHT, true)
      body.setLinvel(STILL, true)
      body.setAngvel(STILL, true)
      entity.teleport({ position, orientation: UPRIGHT })
      shared.drop()
    }
  }

  private addPusher(entity: Entity): Piece {
    this.joinedMs.set(entity.ownerId, Number(entity.fields.joinedMs) || 0)
    return this.pieces.get(entity.id) ?? this.add('pusher', entity)
  }

  private add(shape: Shape, entity: Entity): Piece {
    const body = createBody(this.world, shape, entity.position)
    const shared = this.physics.share(body, entity, { avatar: shape === 'pusher', ...this.gains })
    const piece = { shape, entity, body, shared }
    this.pieces.set(entity.id, piece)
    return piece
  }

  private remove(entity: Entity): void {
    const piece = this.pieces.get(entity.id)
    if (piece) this.world.removeRigidBody(piece.body)
    this.pieces.delete(entity.id)
  }
}

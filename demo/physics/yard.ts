import type { RigidBody, World } from '@dimforge/rapier3d-compat'
import type { Entity, EntityId, NodeId, Room, Vec3 } from 'reckon-mesh'
import { type ForceGains, type SharedBody, type SharedPhysics, sharePhysics } from 'reckon-mesh/rapier'
import { NODE_COLOURS } from '../common/colours.js'
import { flatDistance } from '../flight/geometry.js'
import { createBody } from './bodies.js'
import { HOMES, PUSHER, type Shape } from './layout.js'
import { type End, Match } from './match.js'

const STILL = { x: 0, y: 0, z: 0 }
const UPRIGHT = { x: 0, y: 0, z: 0, w: 1 }

const STARTS = 20
const ARRIVING_MS = 10_000

function startAt(index: number): Vec3 {
  return { x: ((index * 3 + 8) % STARTS) - 10, y: PUSHER.heightM / 2, z: 5.5 }
}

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
  readonly ball: Piece
  readonly match: Match
  private readonly physics: SharedPhysics
  private readonly homes = new Map<Piece, Vec3>()
  /** Each node's pusher, also while it is out of sight. */
  private readonly pushers = new Map<NodeId, Entity>()
  private gains: Partial<ForceGains> = {}

  constructor(
    readonly room: Room,
    private readonly world: World,
  ) {
    this.physics = sharePhysics(world)
    for (const { key, shape, position } of HOMES) {
      this.homes.set(this.add(shape, room.declare(key, { kind: shape, position })), position)
    }

    this.ball = [...this.homes.keys()].find(({ shape }) => shape === 'ball') as Piece
    this.homes.delete(this.ball)
    this.match = new Match(room, this.ball.entity, this.ball.shared)

    const fields = { joinedMs: room.now(), colour: 0 }
    this.pusher = this.addPusher(room.spawn({ kind: 'pusher', position: startAt(room.peers.size), fields }))
    for (const event of ['spawn', 'enter'] as const) {
      room.on(event, (replica) => replica.kind === 'pusher' && this.meet(replica))
    }
    room.on('fields', (replica) => replica.kind === 'pusher' && this.meet(replica))
    for (const event of ['despawn', 'exit'] as const) {
      room.on(event, (replica) => replica.kind === 'pusher' && this.remove(replica))
    }
    room.on('leave', (peer) => this.pushers.delete(peer.id))
  }

  /** The goal that this node shoots at. */
  get attacks(): End {
    return this.attacksOf(this.room.id)
  }

  /** Nodes take sides in turn, as they take colours. */
  attacksOf(nodeId: NodeId): End {
    return Number(this.pushers.get(nodeId)?.fields.colour) % 2 === 1 ? -1 : 1
  }

  step(dtS: number, timeMs: number): void {
    this.physics.step(dtS, timeMs)
    this.match.step()
  }

  /** Undefined for a node that has no pusher. */
  colourOf(nodeId: NodeId): string | undefined {
    return NODE_COLOURS[Number(this.pushers.get(nodeId)?.fields.colour)]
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

  /** A newcomer knows nothing of the others when it starts, so it is the one to change its colour or step aside. */
  private meet(other: Entity): void {
    const { entity, body } = this.pusher
    const joinedMs = Number(entity.fields.joinedMs)
    this.addPusher(other)
    if (!(Number(other.fields.joinedMs) < joinedMs)) return
    const others = [...this.pushers.values()].filter((each) => each !== entity)
    const free = NODE_COLOURS.findIndex((_, index) => others.every(({ fields }) => fields.colour !== index))
    if (other.fields.colour === entity.fields.colour && free >= 0) entity.setFields({ colour: free })

    const isFree = (place: Vec3): boolean =>
      others.every(({ position }) => flatDistance(position, place) > 3 * PUSHER.radiusM)
    const position = Array.from({ length: STARTS }, (_, index) => startAt(index)).find(isFree)
    if (!position || isFree(body.translation()) || this.room.now() - joinedMs > ARRIVING_MS) return
    body.setTranslation(position, true)
    entity.teleport({ position })
  }

  private addPusher(entity: Entity): Piece {
    this.pushers.set(entity.ownerId, entity)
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

import type { Entity, NodeId, PlayerId, Room } from 'reckon-mesh'
import { colourFromId, NODE_COLOURS } from '../common/colours.js'
import { CRAFT_KIND } from '../flight/pilot.js'

const MAX_LABEL_LENGTH = 64

/** Who is in the room: each node's name, colour and craft. Other nodes' fields may hold anything. */
export class Roster {
  private readonly crafts = new Map<NodeId, Entity>()
  /** Of nodes that have left a craft waiting. */
  private readonly leftNames = new Map<NodeId, string>()

  constructor(
    private readonly room: Room,
    private readonly ownName: string,
    private readonly ownCraft: Entity,
  ) {
    this.crafts.set(room.id, ownCraft)
    // A craft that has come through a reload keeps its colour, and its claim to it.
    ownCraft.setFields({ colour: 0, joinedMs: Math.round(room.now()), ...ownCraft.fields })
    room.on('spawn', (replica) => this.notice(replica))
    room.on('leave', ({ id, name }) => this.crafts.has(id) && this.leftNames.set(id, name))
    room.on('fields', (replica) => this.notice(replica))
    room.on('despawn', (replica) => this.forget(replica))
    room.on('owner', (entity) => {
      if (entity.isMine) return
      this.forget(entity)
      this.notice(entity)
    })
  }

  /** This node first. */
  get nodeIds(): NodeId[] {
    return [this.room.id, ...this.room.peers.keys()]
  }

  craftOf(nodeId: NodeId): Entity | undefined {
    return this.crafts.get(nodeId)
  }

  playerOf(nodeId: NodeId): PlayerId {
    return this.crafts.get(nodeId)?.playerId ?? nodeId
  }

  nodeOf(playerId: PlayerId): NodeId {
    return this.nodeIds.find((nodeId) => this.playerOf(nodeId) === playerId) ?? playerId
  }

  nameOf(nodeId: NodeId): string {
    if (nodeId === this.room.id) return this.ownName
    return this.room.peers.get(nodeId)?.name || this.leftNames.get(nodeId) || `node ${nodeId.slice(0, 4)}`
  }

  colourOf(nodeId: NodeId): string {
    const index = this.crafts.get(nodeId)?.fields.colour
    return (typeof index === 'number' && NODE_COLOURS[index]) || colourFromId(nodeId)
  }

  labelOf(entity: Entity): string {
    const given = [entity.fields.name, entity.fields.marking].find((text) => typeof text === 'string' && text)
    if (typeof given === 'string') return given.slice(0, MAX_LABEL_LENGTH)
    return entity.kind === CRAFT_KIND ? this.nameOf(entity.ownerId) : entity.kind
  }

  private forget(entity: Entity): void {
    for (const [nodeId, craft] of this.crafts) {
      if (craft !== entity || nodeId === this.room.id) continue
      this.crafts.delete(nodeId)
      this.leftNames.delete(nodeId)
    }
  }

  private notice(replica: Entity): void {
    if (replica.kind !== CRAFT_KIND || replica.isMine) return
    this.crafts.set(replica.ownerId, replica)
    const own = this.ownCraft.fields
    const theirs = replica.fields
    if (theirs.colour !== own.colour) return

    // Of two nodes in one colour, the later to join changes.
    const seniorityMs = Number(own.joinedMs) - (typeof theirs.joinedMs === 'number' ? theirs.joinedMs : 0)
    if (seniorityMs < 0 || (seniorityMs === 0 && this.room.id < replica.ownerId)) return
    const taken = new Set([...this.crafts.values()].map((craft) => craft.fields.colour))
    const free = NODE_COLOURS.findIndex((_, index) => !taken.has(index))
    this.ownCraft.setFields({ colour: free })
  }
}

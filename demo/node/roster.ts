import type { Entity, NodeId, PlayerId, Room } from 'reckon-mesh'
import { colourFromId, NODE_COLOURS } from '../common/colours.js'
import { CRAFT_KIND } from '../flight/pilot.js'

const MAX_LABEL_LENGTH = 64

/**
 * Who is in the room: each player's name, colour and craft. All three are the craft's, which the room keeps while
 * its player reloads. Other nodes' fields may hold anything.
 */
export class Roster {
  private readonly replicas = new Set<Entity>()

  constructor(
    private readonly room: Room,
    name: string,
    private readonly ownCraft: Entity,
  ) {
    // A craft that has come through a reload keeps its colour, and its claim to it.
    ownCraft.setFields({ colour: 0, joinedMs: Math.round(room.now()), ...ownCraft.fields, name })
    for (const type of ['spawn', 'enter', 'fields'] as const) room.on(type, (replica) => this.notice(replica))
    for (const type of ['despawn', 'exit'] as const) room.on(type, (replica) => this.replicas.delete(replica))
  }

  /** This node's first. */
  get crafts(): Entity[] {
    return [this.ownCraft, ...this.replicas]
  }

  craftOf(playerId: PlayerId): Entity | undefined {
    return this.crafts.find((craft) => craft.playerId === playerId)
  }

  playerOf(nodeId: NodeId): PlayerId {
    return nodeId === this.room.id ? this.room.playerId : (this.room.peers.get(nodeId)?.playerId ?? nodeId)
  }

  nameOf(playerId: PlayerId): string {
    const peerName = (): unknown =>
      [...this.room.peers.values()].find((peer) => peer.playerId === playerId)?.name
    return (
      asLabel(this.craftOf(playerId)?.fields.name) ?? asLabel(peerName()) ?? `node ${playerId.slice(0, 4)}`
    )
  }

  colourOf(playerId: PlayerId): string {
    const index = this.craftOf(playerId)?.fields.colour
    return (typeof index === 'number' && NODE_COLOURS[index]) || colourFromId(playerId)
  }

  labelOf({ fields, kind, playerId }: Entity): string {
    return (
      asLabel(fields.name) ?? asLabel(fields.marking) ?? (kind === CRAFT_KIND ? this.nameOf(playerId) : kind)
    )
  }

  private notice(replica: Entity): void {
    if (replica.kind !== CRAFT_KIND || replica.isMine) return
    this.replicas.add(replica)
    const own = this.ownCraft.fields
    const theirs = replica.fields
    if (theirs.colour !== own.colour) return

    // Of two players in one colour, the later to join changes.
    const seniorityMs = Number(own.joinedMs) - (typeof theirs.joinedMs === 'number' ? theirs.joinedMs : 0)
    if (seniorityMs < 0 || (seniorityMs === 0 && this.room.playerId < replica.playerId)) return
    const taken = new Set(this.crafts.map((craft) => craft.fields.colour))
    const free = NODE_COLOURS.findIndex((_, index) => !taken.has(index))
    this.ownCraft.setFields({ colour: free })
  }
}

function asLabel(text: unknown): string | undefined {
  return typeof text === 'string' && text ? text.slice(0, MAX_LABEL_LENGTH) : undefined
}

import { MAX_KICKED, type PlayerId, type Profile } from '../../../protocol/players.js'
import { MAX_MEMBERS, type NodeId } from '../../../protocol/signaling.js'

/** Those of nodes that have left are kept too, since their entities and requests outlive them. */
const MAX_PROFILES = 4 * MAX_MEMBERS

/** Who is behind each node, as the server has vouched, and which players were kicked. */
export class Players {
  readonly kicked = new Set<PlayerId>()
  private readonly profiles = new Map<NodeId, Profile>()

  /** Undefined for a member that has been without the server since before this node joined. */
  profileOf(node: NodeId): Profile | undefined {
    return this.profiles.get(node)
  }

  playerOf(node: NodeId): PlayerId {
    return this.profiles.get(node)?.playerId ?? node
  }

  isSpectator(node: NodeId): boolean {
    return this.profiles.get(node)?.role === 'spectator'
  }

  isKicked(node: NodeId): boolean {
    return this.kicked.has(this.playerOf(node))
  }

  learn(profiles: readonly [NodeId, Profile][], members: readonly NodeId[]): void {
    for (const [node, profile] of profiles) this.profiles.set(node, profile)
    for (const node of this.profiles.keys()) {
      if (this.profiles.size <= MAX_PROFILES) break
      if (!members.includes(node)) this.profiles.delete(node)
    }
  }

  noteKicked(playerIds: readonly PlayerId[]): void {
    for (const playerId of playerIds) this.kicked.add(playerId)
    for (const playerId of this.kicked) if (this.kicked.size > MAX_KICKED) this.kicked.delete(playerId)
  }
}

// What an entity is to this node, and what its row makes of that. docs/internals/architecture.md has the diagram.
import type { NodeId } from '../../protocol/signaling.js'
import type { Row } from '../../protocol/world.js'

export interface Life {
  /**
   * `passing`: this node has let go of it, and the log has yet to answer. `replica`: another node's, drawn from that
   * node's announcement whenever there is one. `parked`: it has no owner in the room, and stands where it was left.
   */
  readonly is: 'owned' | 'passing' | 'replica' | 'parked'
  /** While passing, the node that it is to go to. Empty for a scene object that has no row yet. */
  readonly owner: NodeId
  readonly epoch: number
}

/**
 * `surrender`: it was taken while this node was out of reach, so what was set here goes into the log now.
 * `sleep`: it is not shown, and comes back if its owner does.
 */
export type Step = 'none' | 'take' | 'surrender' | 'follow' | 'park' | 'sleep' | 'end'

/** `life` is undefined if this node does not hold the entity, and `row` if that has just been deleted. */
export function transition(life: Life | undefined, row: Row | undefined, me: NodeId): Step {
  if (!row || row.away === 'ended') return 'end'
  const isHere = life?.is === 'owned' || life?.is === 'passing'
  // Even if the row says that this node is away: it will be found to be back.
  if (row.owner === me) return isHere && life.epoch === row.epoch ? 'none' : 'take'
  if (life?.is === 'owned') return 'surrender'
  if (row.away === 'parked' || row.away === 'orphaned') return 'park'
  // One that waited for no player lasts as long as its owner's link, as an entity with no row does.
  if (row.away === 'dormant' && row.keepForMs !== undefined) return 'sleep'
  return 'follow'
}

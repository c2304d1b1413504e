import type { EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import type { SharedState } from '../../peer/api/world.js'
import type { NodeId, View } from '../../protocol/signaling.js'

/** One node, and what its user was told. */
export interface Player {
  readonly name: string
  readonly room: Room
  readonly tally: SharedState<number>
  state: 'awake' | 'asleep' | 'left' | 'crashed'
  /** Transactions as they ran, in unbroken stretches: a snapshot starts a new one. */
  readonly stretches: { id: number; tick: number }[][]
  /** The ids of the scheduled events that fired. */
  readonly fired: number[]
  /** What it has asked of the ledger and has had no answer to. */
  readonly waiting: Set<{ what: string }>
  resets: number
  leftAtMs?: number
  /** Makes its reducer go wrong on the next transaction. */
  slips: boolean
}

/** What was done to an entity, by whoever owned it. */
export interface EntityStory {
  readonly creator: Player
  readonly persistent: boolean
  /** Whether anyone has tried to change its owner. */
  wasContested: boolean
  wasDespawned: boolean
}

/** The record of one seed, which the workload writes and the checkers read. */
export class Run {
  readonly players: Player[] = []
  readonly entities: Map<EntityId, EntityStory> = new Map()
  /** By key, in the order that they happened: claims told true, and calls to release. */
  readonly claims: Map<string, { player: Player; event: 'won' | 'released' }[]> = new Map()
  /** For each set of simultaneous requests for one entity: who was told true. */
  readonly contests: Map<EntityId, Player[]> = new Map()
  /** Scheduled events that their sender was told are agreed, with the players who were in the room first. */
  readonly agreed: Map<number, Player[]> = new Map()
  /** Replicas that appeared though their owner was not in the room. */
  readonly strays: { player: Player; id: EntityId; ownerId: NodeId }[] = []
  /** Errors that rooms reported, and rejections with any cause but leaving. */
  readonly errors: string[] = []
  /** Every view that reached a node. */
  readonly views: View[] = []
  /** The epochs in which a last voter's goodbye reached its successor. */
  readonly handovers: Set<number> = new Set()

  get awake(): Player[] {
    return this.players.filter(({ state }) => state === 'awake')
  }

  get survivors(): Player[] {
    return this.players.filter(({ state }) => state === 'awake' || state === 'asleep')
  }

  /** The transactions, claims and contests of some players alone. */
  among(players: Player[]): Run {
    const part = new Run()
    part.players.push(...players)
    for (const [key, events] of this.claims) {
      const theirs = events.filter(({ player }) => players.includes(player))
      part.claims.set(key, theirs)
    }
    for (const [id, winners] of this.contests) {
      const theirs = winners.filter((player) => players.includes(player))
      part.contests.set(id, theirs)
    }
    return part
  }
}

/** Yields a sentence for each violation of one invariant, once the room has healed. */
export type Checker = (run: Run) => Iterable<string>

import type { EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import type { SharedState } from '../../peer/api/world.js'
import type { PlayerId } from '../../protocol/players.js'
import type { SavedRoom } from '../../protocol/saved-room.js'
import type { Dismissal, NodeId, View } from '../../protocol/signaling.js'
import type { EraStart } from './eras.js'

/** One node, and what its user was told. */
export interface Player {
  readonly name: string
  readonly room: Room
  /** The nodes of one player share it. A few nodes have none. */
  readonly key: string | undefined
  readonly joinedAtMs: number
  /** When it left, crashed or closed. */
  goneAtMs: number
  /** When its player was first kicked, or joined again. */
  dismissedAtMs: number
  /** What it was told when it closed. */
  dismissal?: Dismissal
  /** A host has asked to kick its player, whatever came of that. */
  isUnwanted?: boolean
  isCutOff: boolean
  readonly tally: SharedState<number>
  state: 'awake' | 'asleep' | 'left' | 'crashed'
  /** Transactions as they ran, in unbroken stretches: a snapshot or a reset starts a new one. */
  readonly stretches: { era: EraStart; ran: { id: number; tick: number }[] }[]
  /** The ids of the scheduled events that fired. */
  readonly fired: { era: EraStart; id: number }[]
  /** What it has asked of the ledger and has had no answer to. */
  readonly waiting: Set<{ what: string }>
  resets: number
  /** It left while it had no way to the server, so its goodbye may have reached nobody. */
  leftUnheard: boolean
  era: EraStart
  /** Makes its reducer go wrong on the next transaction. */
  slips: boolean
}

export function isPlaying({ room }: Player): boolean {
  return room.role === 'player'
}

/** Whether it is gone with no goodbye, so that what it did last may have reached no other node. */
export function isUnheard({ state, leftUnheard }: Player): boolean {
  return state === 'crashed' || leftUnheard
}

/** What was done to an entity, by whoever owned it. */
export interface EntityStory {
  /** Of a scene object, the first node to declare it. */
  readonly creator: Player
  readonly persistent: boolean
  readonly keepForMs?: number | undefined
  /** The nodes that have shown it. */
  readonly witnesses: Set<Player>
  /** The first node that saw it despawn while staying in the room, or that owned it for another player. */
  ended?: { by: Player; atMs: number }
  /** Whether anyone has tried to change its owner, in a way that is allowed. */
  wasContested: boolean
  /** The first owner to despawn it. */
  despawnedBy?: { player: Player; era: EraStart }
  /** Every node that has owned it, with the entity's epoch when it last did. */
  readonly owners: Map<Player, number>
  /** What each owner last set, as a field and as a channel of its own name. */
  readonly marks: Map<Player, { value: number; epoch: number; era: EraStart }>
}

export interface Kick {
  readonly playerId: PlayerId
  readonly incarnation: number | undefined
  /** Set when the server stops: the players that knew of it then. Unset when one has returned in time to say so. */
  knownOnlyTo?: Player[] | undefined
}

/** A time in which a node could not hear the server, and so could not know who was in the room. */
export interface Outage {
  /** Unset if the server was down, so that no node could. */
  readonly node: Player | undefined
  readonly fromMs: number
  readonly untilMs: number
}

/** The record of one seed, which the workload writes and the checkers read. */
export class Run {
  readonly players: Player[] = []
  readonly entities: Map<EntityId, EntityStory> = new Map()
  /** By key, in the order that they happened: claims told true, and calls to release. */
  readonly claims: Map<string, { player: Player; era: EraStart; event: 'won' | 'released' }[]> = new Map()
  /** For each set of simultaneous requests for one entity: who was told true. */
  readonly contests: Map<EntityId, { player: Player; era: EraStart }[]> = new Map()
  /** Scheduled events that their sender was told are agreed, with the players who were in the room first. */
  readonly agreed: Map<number, { era: EraStart; members: Player[] }> = new Map()
  /** Replicas that appeared though their owner was not in the room. */
  readonly strays: { player: Player; id: EntityId; ownerId: NodeId }[] = []
  /** Entities that appeared on the node that had despawned them. */
  readonly revivals: { player: Player; id: EntityId }[] = []
  /** Errors that rooms reported, and rejections with any cause but leaving. */
  readonly errors: string[] = []
  /** Every view that reached a node. */
  readonly views: View[] = []
  /** Those that the server carried out. */
  readonly kicks: Kick[] = []
  readonly saves: { player: Player; saved: SavedRoom }[] = []
  readonly outages: Outage[] = []
  serverStartedAtMs = 0
  /** Whether the server or a way to it was ever down, so that a goodbye may have been lost. */
  hadServerTrouble = false

  get awake(): Player[] {
    return this.players.filter(({ state }) => state === 'awake')
  }

  get survivors(): Player[] {
    return this.players.filter(({ state }) => state === 'awake' || state === 'asleep')
  }

  /** Those that are awake, less the spectators. */
  get actors(): Player[] {
    return this.awake.filter(isPlaying)
  }

  /** Whether the room would still have two players without this node, apart from those that are about to close. */
  canSpare(node: Player): boolean {
    const stays = (other: Player): boolean => other !== node && other.dismissedAtMs === Infinity
    return this.survivors.filter(isPlaying).filter(stays).length >= 2
  }

  /** Set once the run is over. */
  eraOf: (start: EraStart) => string = () => ''

  /** Splits what users were told by era, keeping its order. */
  byEra<Item extends { era: EraStart }>(items: readonly Item[]): Map<string, Item[]> {
    const groups = new Map<string, Item[]>()
    for (const item of items) {
      const era = this.eraOf(item.era)
      groups.set(era, [...(groups.get(era) ?? []), item])
    }
    return groups
  }
}

/** Yields a sentence for each violation of one invariant, once the room has healed. */
export type Checker = (run: Run) => Iterable<string>

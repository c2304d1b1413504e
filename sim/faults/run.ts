import type { EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import type { Loss, SharedState } from '../../peer/api/world.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { PlayerId } from '../../protocol/players.js'
import type { SavedRoom } from '../../protocol/saved-room.js'
import type { Dismissal, NodeId, View } from '../../protocol/signaling.js'
import { hasRow } from './inside.js'

/** One node, and what its user was told. */
export interface Player {
  readonly name: string
  readonly room: Room
  /** The nodes of one player share it. A few nodes have none. */
  readonly key: string | undefined
  readonly joinedAtMs: number
  readonly bringsSave: boolean
  /** When it left, crashed or closed. */
  goneAtMs: number
  /** When its player was first kicked, or joined again. */
  dismissedAtMs: number
  /** What it was told when it closed. */
  dismissal?: Dismissal
  /** A host has asked to kick its player, whatever came of that. */
  isUnwanted?: boolean
  isCutOff: boolean
  /** The ids of all transactions in their order, and a sum that a reducer may get wrong. A headless node shares neither. */
  states?: { order: SharedState<number[]>; tally: SharedState<number> }
  state: 'awake' | 'asleep' | 'left' | 'crashed'
  /** Transactions as they ran, in unbroken stretches: `resync` or `reset` starts a new one. */
  readonly stretches: { id: number; tick: number }[][]
  /** The ids of the scheduled events that fired. */
  readonly fired: number[]
  /** What it has asked of the ledger and has had no answer to. */
  readonly waiting: Set<{ what: string }>
  resets: number
  /** The local time at which `reclaimed` answered, and whether it spawned a kept thing within a second of that. */
  reclaimedAtMs?: number
  startsWithThing?: boolean
  /** It left while it had no way to the server, so its goodbye may have reached nobody. */
  leftUnheard: boolean
  /** Makes its reducer go wrong on the next transaction. */
  slips: boolean
}

export function isPlaying({ room }: Player): boolean {
  return room.role === 'player'
}

/** Something that a user was told has happened. The world must keep it for as long as physics allows: see `Run.owes`. */
export interface Fact {
  /** The nodes that have had it. */
  readonly holders: Set<Player>
}

/** What was done to an entity, by whoever owned it. */
export interface EntityStory extends Fact {
  /** Of a scene object, the first node to declare it. */
  readonly creator: Player
  readonly kind: 'thing' | 'crate'
  readonly persistent: boolean
  readonly keepForMs?: number | undefined
  /** The first node that saw it despawn while staying in the room, or that owned it for another player. */
  ended?: { by: Player; atMs: number }
  /** Whether anyone has tried to change its owner, in a way that is allowed. */
  wasContested: boolean
  /** The first owner to despawn it. */
  despawned?: Fact & { by: Player }
  /** What each owner last set, as a field and as a channel of its own name. Others hold the field once they show it. */
  readonly marks: Map<Player, Fact & { value: number }>
  /** Of a crate: where it was put, in order. */
  readonly places: { by: Player; epoch: number; position: Vec3 }[]
}

export interface HitStory extends Fact {
  readonly targetId: EntityId
  /** Room time. */
  readonly madeAtMs: number
  /** Undefined until the shooter has a verdict. */
  isConfirmed?: boolean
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

/** A save, and what its node had been told by the time that it asked for it, and the crates that it left alone meanwhile. */
export interface Save {
  readonly player: Player
  readonly saved: SavedRoom
  readonly transactions: readonly number[]
  readonly claims: readonly string[]
  readonly crates: { id: EntityId; fields: unknown; position: Vec3; threshold: number }[]
}

/** The record of one seed: a model of what users were told. The workloads write it, and the checkers hold the nodes to it. */
export class Run {
  readonly players: Player[] = []
  readonly entities: Map<EntityId, EntityStory> = new Map()
  /** By id: those that have run on any node. */
  readonly transactions: Map<number, Fact> = new Map()
  /** By key, in the order that they happened: claims told true, and calls to release. */
  readonly claims: Map<string, { player: Player; event: 'won' | 'released' }[]> = new Map()
  /** By the id of a transaction that goes with a claim: that claim's key. */
  readonly loot: Map<number, string> = new Map()
  /** Keys that were patched into the object `board`. */
  readonly patches: Map<string, Fact> = new Map()
  readonly hits: Map<number, HitStory> = new Map()
  /** For each set of simultaneous requests for one entity: who was told true. */
  readonly contests: Map<EntityId, Player[]> = new Map()
  /** Scheduled events that their sender was told are agreed, with the players who were in the room first. */
  readonly agreed: Map<number, Fact & { members: Player[] }> = new Map()
  /** What `reset` has listed, on any node. */
  readonly losses: Loss[] = []
  /** Replicas that appeared though their owner was not in the room. */
  readonly strays: { player: Player; id: EntityId; ownerId: NodeId }[] = []
  /** Errors that rooms reported, rejections with any cause but leaving, and what a listener found wrong. */
  readonly errors: string[] = []
  /** Every view that reached a node. */
  readonly views: View[] = []
  /** Those that the server carried out. */
  readonly kicks: Kick[] = []
  readonly saves: Save[] = []
  /** By player key: what its device has stored. */
  readonly devices: Map<string, Map<string, string>> = new Map()
  readonly outages: Outage[] = []
  /** Set for the last seconds, so that no request is in flight when the nodes are compared. */
  isClosing = false
  serverStartedAtMs = 0
  serverStoppedAtMs = -Infinity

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

  /** Whether the room has ever gone on without a node that may have held more. Only then can two copies differ. */
  get mayHaveForked(): boolean {
    return this.views.some(
      ({ gap, incarnation }) => gap !== undefined || incarnation !== this.views[0]?.incarnation,
    )
  }

  /** Whether the room would still have two players without this node, apart from those that are about to close. */
  canSpare(node: Player): boolean {
    const stays = (other: Player): boolean => other !== node && other.dismissedAtMs === Infinity
    return this.survivors.filter(isPlaying).filter(stays).length >= 2
  }

  /**
   * Whether what a node held must still be in the world. It need not if that node crashed, or if its goodbye did not
   * reach the server, or reached one that then stopped or founded the room anew: then no machine may have it any more.
   */
  stillSpeaks(node: Player): boolean {
    if (node.state !== 'left') return node.state !== 'crashed'
    const isOneRoom = this.views.every(({ incarnation }) => incarnation === this.views[0]?.incarnation)
    return !node.leftUnheard && this.serverStoppedAtMs < node.goneAtMs && isOneRoom
  }

  /**
   * The same for what it did to an entity. One that does not outlast its owner is in no copy of the world until it
   * changes hands, so its creator hands on nothing of it if that happened on a branch that it never saw.
   */
  stillSpeaksOf(id: EntityId, node: Player): boolean {
    const { persistent, keepForMs } = this.entities.get(id) ?? {}
    const isUnaware = node.state === 'left' && !persistent && !keepForMs && !hasRow(node.room, id)
    return this.stillSpeaks(node) && !(isUnaware && this.mayHaveForked)
  }

  owes({ holders }: Fact): boolean {
    return [...holders].some((node) => this.stillSpeaks(node))
  }
}

/** Yields a sentence for each violation of one invariant. */
export type Checker = (run: Run) => Iterable<string>

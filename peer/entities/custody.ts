/**
 * An entity with `keepForMs` outlives its node as a persistent one does, by passing to the arbiter. But that node is
 * only its custodian: it shows the entity frozen, as every node does, and gives it back when its player returns.
 */
import type { Waiting } from '../../protocol/entity-messages.js'
import type { NodeId } from '../../protocol/signaling.js'
import { type Check, numberCheck } from '../api/check.js'
import type { Entity, EntityId } from '../api/entity.js'
import { Promises } from '../api/promises.js'
import type { Tenure } from './context.js'
import type { EntityRecord, EntitySet } from './entity.js'

/** As long as the ledger remembers a node that has left. */
const MAX_KEEP_MS = 600_000
/** How long `reclaimed` waits for a peer that does not answer, or for a ledger that does not decide. */
const RECLAIM_TIMEOUT_MS = 15_000
const RETRY_MS = 1000

export const checkKeepTime: Check = numberCheck(
  `a number of milliseconds from 0 to ${MAX_KEEP_MS}`,
  (ms) => ms >= 0 && ms <= MAX_KEEP_MS,
)

export class Custody {
  /** Those that this node keeps, each with the local time before which it asks the ledger nothing more. */
  private readonly kept = new Map<EntityRecord, number>()
  /** Entities of this node's player, which peers have said that they hold. */
  private readonly expected = new Set<EntityId>()
  private readonly promises = new Promises()
  private askers: { untilMs: number; resolve(entities: Entity[]): void }[] = []

  constructor(
    private readonly set: EntitySet,
    private readonly hasHeardAll: () => boolean,
  ) {}

  private get mesh() {
    return this.set.context.mesh
  }

  /** To be called as an entity passes to another owner, while it still names the last. */
  onChange(entity: EntityRecord, { ownerId, previousId, isAdopted }: Tenure): void {
    if (entity.keepForMs === undefined) return
    const { players } = this.mesh
    const begun: Waiting = {
      ownerId: entity.ownerId,
      playerId: players.playerOf(entity.ownerId),
      untilMs: Math.round(this.mesh.roomNow() + entity.keepForMs),
    }
    // With no previous owner it is a gift that came back, and is as it was before it was given.
    const returned = previousId === undefined ? entity.lastWaiting : undefined
    const waiting = isAdopted ? (entity.waiting ?? begun) : returned
    entity.lastWaiting = entity.waiting
    entity.waiting = waiting?.playerId === players.playerOf(ownerId) ? undefined : waiting
    if (entity.waiting && ownerId === this.mesh.id) this.kept.set(entity, -Infinity)
    this.mesh.wake()
  }

  /** What this node holds of a peer's player, whichever node has it just now. */
  heldFor(peerId: NodeId): EntityId[] {
    const playerId = this.mesh.players.playerOf(peerId)
    const isHeld = (entity: EntityRecord): boolean =>
      entity.keepForMs !== undefined && entity.handle.playerId === playerId
    return playerId === peerId ? [] : [...this.set.all.values()].filter(isHeld).map(({ id }) => id)
  }

  expect(ids: readonly EntityId[], limit: number): void {
    for (const id of ids) if (this.expected.size < limit) this.expected.add(id)
  }

  reclaimed(): Promise<Entity[]> {
    return this.promises.create({}, (resolve) => {
      this.askers.push({ untilMs: this.mesh.localNow() + RECLAIM_TIMEOUT_MS, resolve })
      this.mesh.wake()
      return () => {}
    })
  }

  poll(localMs: number): number {
    let nextMs = this.answer(localMs)
    for (const [entity, notBeforeMs] of this.kept) {
      const { waiting } = entity
      if (!waiting || !entity.owned || this.set.all.get(entity.id) !== entity) this.kept.delete(entity)
      else
        nextMs = Math.min(nextMs, localMs < notBeforeMs ? notBeforeMs : this.tend(entity, waiting, localMs))
    }
    return nextMs
  }

  onLeave(): void {
    this.promises.leave()
  }

  /** Returns the local time at which it next needs looking at. */
  private tend(entity: EntityRecord, { playerId, untilMs }: Waiting, localMs: number): number {
    const { players, view, id } = this.mesh
    const leftMs = untilMs - this.mesh.roomNow()
    const isBack = (node: NodeId): boolean =>
      players.playerOf(node) === playerId &&
      !players.isSpectator(node) &&
      view?.members.includes(node) === true
    const isOver = leftMs <= 0 || players.kicked.has(playerId)
    const to = isOver ? id : [...this.mesh.openPeers()].find(isBack)
    if (to === undefined) return localMs + leftMs + 1
    if (isOver && !entity.outlivesWait) {
      this.set.despawn(entity)
    } else {
      this.kept.set(entity, Infinity)
      this.set.context.ledger().give(entity.id, to, () => {
        if (this.kept.has(entity)) this.kept.set(entity, this.mesh.localNow() + RETRY_MS)
        this.mesh.wake()
      })
    }
    return Infinity
  }

  private answer(localMs: number): number {
    const [first] = this.askers
    if (!first) return Infinity
    const { all, context } = this.set
    const isSettled = (id: EntityId): boolean => all.get(id)?.handle.isMine || context.ledger().refuses(id)
    if (localMs < first.untilMs && !(this.hasHeardAll() && [...this.expected].every(isSettled)))
      return first.untilMs
    const isReclaimed = ({ id, keepForMs, handle }: EntityRecord): boolean =>
      keepForMs !== undefined && handle.isMine && !id.startsWith(`${this.mesh.id}.`)
    const entities = [...all.values()].filter(isReclaimed).map(({ handle }) => handle)
    for (const { resolve } of this.askers.splice(0)) resolve([...entities])
    return Infinity
  }
}

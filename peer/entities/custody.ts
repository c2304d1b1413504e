/**
 * An entity with `keepForMs` outlives its node as a persistent one does, by passing to the arbiter. But that node is
 * only its custodian: it shows the entity frozen, as every node does, and gives it back when its player returns.
 */
import { MAX_KEEP_MS } from '../../protocol/limits.js'
import type { NodeId, View } from '../../protocol/signaling.js'
import { type Check, numberCheck } from '../api/check.js'
import type { Entity, EntityId } from '../api/entity.js'
import { Promises } from '../api/promises.js'
import type { Tenure, Waiting } from './context.js'
import type { EntityRecord, EntitySet } from './entity.js'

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
  private members: readonly NodeId[] = []
  private readonly promises = new Promises()
  /** Calls of `reclaimed` share one answer until it has come. */
  private answered: Promise<Entity[]> | undefined
  private asked: { untilMs: number; resolve(entities: Entity[]): void } | undefined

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
    // An owner that never announced the entity may only have been its custodian, or may never have got it.
    if (entity.waiting) entity.holder = entity.waiting
    else if (entity.ownerId && entity.writesEpoch === entity.epoch)
      entity.holder = { ownerId: entity.ownerId, playerId: players.playerOf(entity.ownerId) }
    const begun = entity.holder && { ...entity.holder, untilMs: this.mesh.localNow() + entity.keepForMs }
    // With no previous owner it is a gift that came back.
    const waiting = isAdopted || previousId === undefined ? (entity.waiting ?? begun) : undefined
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
    this.answered ??= this.promises.create({}, (resolve) => {
      this.asked = { untilMs: this.mesh.localNow() + RECLAIM_TIMEOUT_MS, resolve }
      this.mesh.wake()
      return () => {}
    })
    return this.answered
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

  /** The wait starts again if a player goes before it has been given its entities. Any node may be their next custodian. */
  onView({ members }: View): void {
    const { players } = this.mesh
    const gone = this.members.filter((node) => !members.includes(node) && !players.isSpectator(node))
    this.members = members
    if (gone.length === 0) return
    const playerIds = gone.map((node) => players.playerOf(node))
    for (const { waiting, keepForMs = 0 } of this.set.all.values()) {
      if (waiting && playerIds.includes(waiting.playerId)) waiting.untilMs = this.mesh.localNow() + keepForMs
    }
  }

  onLeave(): void {
    this.promises.leave()
  }

  /** Returns the local time at which it next needs looking at. */
  private tend(entity: EntityRecord, waiting: Waiting, localMs: number): number {
    const { players, view, id } = this.mesh
    const { playerId } = waiting
    const isBack = (node: NodeId): boolean =>
      players.playerOf(node) === playerId && !players.isSpectator(node)
    const nodes = view?.members.filter(isBack) ?? []
    // The time may come from a save that was edited.
    waiting.untilMs = Math.min(waiting.untilMs, localMs + (entity.keepForMs ?? 0))
    const leftMs = waiting.untilMs - localMs
    // A player that the server has seated is back in time, however long its link then takes to open.
    const isOver = (leftMs <= 0 && nodes.length === 0) || players.kicked.has(playerId)
    const to = isOver ? id : [...this.mesh.openPeers()].find((node) => node === nodes.at(-1))
    if (to === undefined) return nodes.length > 0 ? Infinity : localMs + leftMs + 1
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
    const { asked } = this
    if (!asked) return Infinity
    const { all, context } = this.set
    const isSettled = (id: EntityId): boolean => all.get(id)?.handle.isMine || context.ledger().refuses(id)
    if (localMs < asked.untilMs && !(this.hasHeardAll() && [...this.expected].every(isSettled)))
      return asked.untilMs
    const isReclaimed = ({ id, keepForMs, handle }: EntityRecord): boolean =>
      keepForMs !== undefined && handle.isMine && !id.startsWith(`${this.mesh.id}.`)
    const entities = [...all.values()].filter(isReclaimed).map(({ handle }) => handle)
    this.asked = this.answered = undefined
    this.expected.clear()
    asked.resolve(entities)
    return Infinity
  }
}

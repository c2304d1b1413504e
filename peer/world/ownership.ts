/**
 * Changes of owner. A requester asks the owner, which stops writing and *releases* the entity with all its values, in one
 * entry. An owner that does not answer has the entity *seized*, and its values are merged when it is back.
 */
import type { Someone } from '../../protocol/acts.js'
import type { MessageOf } from '../../protocol/ledger.js'
import { type NodeId, nodeIdSchema } from '../../protocol/signaling.js'
import type { Operation } from '../../protocol/world.js'
import { checkBoolean, checkEntity, invalid } from '../api/check.js'
import type { EntityId } from '../api/entity.js'
import type { AnyEntity, OwnershipOptions, RequestOptions } from '../api/world.js'
import { ownershipOf } from '../entities/context.js'
import { termsOf } from '../entities/values.js'
import { PASS } from '../ledger/log/requests.js'
import { checkOptions } from './arguments.js'
import { answer, isGranted, type WorldContext } from './context.js'
import type { Rows } from './rows.js'

const SEIZE_AFTER_MS = 5000
/** Asks that have overtaken the entry which makes this node the owner. */
const MAX_EARLY_ASKS = 1024

interface Want {
  lock: true | undefined
  /** The owner that it is for, once there is one. */
  from?: { ownerId: NodeId; epoch: number }
  /** The local time at which it stops waiting for an answer. `Infinity` once it has. */
  seizeAtMs: number
  readonly callers: Set<(hasWon: boolean) => void>
}

export class Ownership {
  private readonly wants = new Map<EntityId, Want>()
  private early: { peerId: NodeId; ask: MessageOf<'ask'> }[] = []
  /** The entities whose release waits for its turn to be sent. */
  private readonly promised = new Set<EntityId>()
  /** By entity: the last lock that this node has asked for, until it is answered. */
  private readonly locking = new Map<EntityId, Operation>()

  constructor(
    private readonly world: WorldContext,
    private readonly rows: Rows,
  ) {}

  request(entity: AnyEntity, options: OwnershipOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    checkOptions(options, { lock: checkBoolean })
    const { id } = entity
    const { ledger, mesh } = this.world
    if (entity.isMine && options.lock) return this.lock(entity, true, { signal: options.signal })
    return ledger.promises.create(options, (resolve) => {
      const want = this.wants.get(id) ?? {
        lock: undefined,
        seizeAtMs: mesh.localNow() + SEIZE_AFTER_MS,
        callers: new Set(),
      }
      const lockAfter = want.from && options.lock && !want.lock
      const caller = (hasWon: boolean): void =>
        hasWon && lockAfter ? void this.lock(entity).then(resolve, () => {}) : resolve(hasWon)
      if (!want.from) want.lock ||= options.lock || undefined
      want.callers.add(caller)
      this.wants.set(id, want)
      this.pursue(id)
      return () => want.callers.delete(caller) && want.callers.size === 0 && this.wants.delete(id)
    })
  }

  give(entity: AnyEntity, to: NodeId, options: RequestOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    if (!nodeIdSchema.safeParse(to).success) throw invalid('to', "a node's id", to)
    if (to === this.world.mesh.id) return this.lock(entity, false, options)
    return this.asOwner(entity.id, options, () => {
      const release = this.release(entity.id, to, {})
      const read = answer(this.world, (result) => result === true && release.wasSent)
      return this.world.ledger.request(options, release.operation, read, release.settle)
    })
  }

  lock(entity: AnyEntity, locked = true, options: RequestOptions = {}): Promise<boolean> {
    checkEntity('entity', entity)
    checkBoolean('locked', locked)
    const operation = { op: 'lock', id: entity.id, lock: locked || undefined } as const
    return this.asOwner(entity.id, options, () => {
      if (locked) this.locking.set(entity.id, operation)
      return this.world.ledger.request(options, operation, answer(this.world, isGranted), () => {
        if (this.locking.get(entity.id) === operation) this.locking.delete(entity.id)
      })
    })
  }

  isLocked(entity: AnyEntity): boolean {
    checkEntity('entity', entity)
    return this.world.tables.rows.get(entity.id)?.lock ?? false
  }

  /** To be called when an entity's row or its life on this node has changed. */
  onChange(id: EntityId): void {
    if (this.wants.has(id)) this.pursue(id)
    if (!this.early.some(({ ask }) => ask.id === id)) return
    for (const { peerId, ask } of this.early.splice(0)) this.onAsk(peerId, ask)
  }

  /** The link has begun anew, fallen silent or closed. */
  onLink(peerId: NodeId): void {
    this.early = this.early.filter((early) => early.peerId !== peerId)
    for (const [id, want] of this.wants) if (want.from?.ownerId === peerId) this.ask(id, want)
  }

  onAsk(peerId: NodeId, ask: MessageOf<'ask'>): void {
    const { entities, ledger, tables, mesh } = this.world
    const { id, epoch, lock } = ask
    const entity = entities.all.get(id)
    const deny = (): void => ledger.send(peerId, { type: 'deny', id })
    const isComing =
      (entity?.epoch ?? -1) < epoch && !entities.isOver(id) && this.early.length < MAX_EARLY_ASKS
    if (isComing) return void this.early.push({ peerId, ask })
    // It has asked again on a new link, and the release is on its way.
    if (entity?.ownerId === peerId) return
    const isLocked = tables.rows.get(id)?.lock || this.locking.has(id)
    const isFree = entity?.transferable && !isLocked && !this.promised.has(id)
    if (!entity?.owned || entity.epoch !== epoch || !isFree || mesh.players.isSpectator(peerId)) {
      deny()
      return
    }
    this.rows.create(id)
    const release = this.release(id, peerId, { lock, isAsked: true })
    ledger.submit(release.operation, (result) => {
      release.settle()
      if (result !== true || !release.wasSent) deny()
    })
  }

  onDeny(peerId: NodeId, id: EntityId): void {
    const want = this.wants.get(id)
    if (want?.from?.ownerId === peerId && want.seizeAtMs < Infinity) this.finish(id, false)
  }

  poll(roomMs: number): number {
    const localMs = this.world.mesh.localNow()
    let nextMs = Infinity
    for (const [id, want] of this.wants) {
      if (want.from && localMs >= want.seizeAtMs) this.seize(id, want, want.from.epoch)
      else if (want.from) nextMs = Math.min(nextMs, want.seizeAtMs)
    }
    return roomMs + nextMs - localMs
  }

  private pursue(id: EntityId): void {
    const { entities, tables, mesh } = this.world
    const want = this.wants.get(id) as Want
    const entity = entities.all.get(id)
    const now = ownershipOf(entities.context, id)
    const row = tables.rows.get(id)
    if (entity?.owned) {
      // A scene object that has just got its first owner.
      if (!want.from && want.lock) void this.lock(entity.handle).catch(() => {})
      this.finish(id, true)
      return
    }
    const isComing = now.ownerId === mesh.id && entity?.life.is !== 'passing'
    if (entity && isComing && !entities.isOver(id)) return
    const isLost = want.from && (want.from.epoch !== now.epoch || want.from.ownerId !== now.ownerId)
    if (!entity || isLost || entities.isOver(id) || mesh.isSpectator || now.ownerId === mesh.id) {
      this.finish(id, false)
      return
    }
    if (want.from || now.ownerId === '') return
    if (!entity.transferable || row?.lock || row?.away) {
      this.finish(id, false)
      return
    }
    want.from = now
    want.seizeAtMs = mesh.localNow() + SEIZE_AFTER_MS
    this.ask(id, want)
  }

  private ask(id: EntityId, want: Want): void {
    const { ledger } = this.world
    if (!want.from || want.seizeAtMs === Infinity) return
    const { ownerId, epoch } = want.from
    if (ledger.hears(ownerId)) ledger.send(ownerId, { type: 'ask', id, epoch, lock: want.lock })
    else if (!ledger.isConnecting(ownerId)) want.seizeAtMs = -Infinity
    ledger.wake()
  }

  private seize(id: EntityId, want: Want, epoch: number): void {
    const { entities, ledger } = this.world
    want.seizeAtMs = Infinity
    const operation = (): Operation => {
      const [entity, state] = [entities.all.get(id), entities.lifecycle.stateOf(id)]
      if (!entity || !state || this.wants.get(id) !== want) return PASS
      // One that outlasts its owner has a row unless it is dead.
      const terms = epoch === 0 && !entity.persistent ? termsOf(entity) : undefined
      return { op: 'seize', id, epoch, lock: want.lock, terms, states: [state] }
    }
    ledger.submit(operation, () => {
      const isComing = ownershipOf(entities.context, id).ownerId === this.world.mesh.id
      if (this.wants.get(id) === want && !isComing) this.finish(id, false)
    })
  }

  private finish(id: EntityId, hasWon: boolean): void {
    const callers = this.wants.get(id)?.callers ?? []
    this.wants.delete(id)
    for (const caller of callers) caller(hasWon)
  }

  /** It stays this node's until the request is sent, so that what is set in the same frame goes with it. */
  private release(id: EntityId, node: NodeId, flags: { lock?: true | undefined; isAsked?: true }) {
    const { entities, mesh } = this.world
    this.promised.add(id)
    const release = {
      wasSent: false,
      operation: (): Operation => {
        const entity = entities.all.get(id)
        this.promised.delete(id)
        if (!entity?.owned || !this.isPlaying(node)) return PASS
        release.wasSent = true
        const states = [entities.lifecycle.letGo(entity, node)]
        return { op: 'release', id, epoch: entity.epoch, to: someone(mesh, node), ...flags, states }
      },
      settle: (): void => {
        if (release.wasSent) entities.lifecycle.resume(id)
        else this.promised.delete(id)
      },
    }
    return release
  }

  /** A call for an entity that this node has asked for waits for the answer, so that the two take effect in order. */
  private asOwner(id: EntityId, options: RequestOptions, request: () => Promise<boolean>): Promise<boolean> {
    checkOptions(options)
    const { entities, ledger } = this.world
    const run = (): Promise<boolean> => {
      if (!entities.all.has(id)) return Promise.resolve(false)
      if (entities.all.get(id)?.owned) this.rows.create(id)
      return request()
    }
    const want = this.wants.get(id)
    if (!want || entities.all.get(id)?.owned) return run()
    return ledger.promises.create(options, (resolve, reject) => {
      const caller = (): void => void run().then(resolve, reject)
      want.callers.add(caller)
      return () => want.callers.delete(caller)
    })
  }

  isPlaying(node: NodeId): boolean {
    return !this.world.ledger.isGone(node) && !this.world.mesh.players.isSpectator(node)
  }
}

export function someone({ players }: WorldContext['mesh'], node: NodeId): Someone {
  const player = players.playerOf(node)
  return { node, player: player === node ? undefined : player }
}

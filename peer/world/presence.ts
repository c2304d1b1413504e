// Who has left and who is back. The arbiter puts that in the log, so that every node acts on it at the same entry.
import type { PlayerId } from '../../protocol/players.js'
import { RecentMap } from '../../protocol/recent-map.js'
import { MAX_MEMBERS, type NodeId, type View } from '../../protocol/signaling.js'
import type { Row } from '../../protocol/world.js'
import type { EntityId } from '../api/entity.js'
import { Deadlines } from '../deadlines.js'
import { creatorOf } from '../entities/context.js'
import type { Order } from '../ledger/machine.js'
import type { WorldContext } from './context.js'
import { someone } from './ownership.js'

/** An idle link carries a ping about every 2 s. With the server's probe, a node that has stopped is gone within 6 s. */
const SUSPECT_AFTER_MS = 3500
const RETRY_MS = 1000

export class Presence {
  readonly saidGoodbye = new RecentMap<NodeId, true>(MAX_MEMBERS)
  /** By the node that is away: its rows. */
  private readonly away = new Map<NodeId, Map<EntityId, Row>>()
  private readonly ownerOf = new Map<EntityId, NodeId>()
  /** In local time, so that no step of the room's clock cuts a wait short. */
  private readonly waits = new Deadlines<EntityId>()
  /** By node: when it was last heard before the server was asked about it. */
  private readonly suspected = new RecentMap<NodeId, number>(MAX_MEMBERS)
  /** By player: the local time at which it was last in the room. */
  private readonly seenAtMs = new RecentMap<PlayerId, number>(2 * MAX_MEMBERS)
  private here: PlayerId[] = []

  constructor(
    private readonly world: WorldContext,
    private readonly claimExpiries: Deadlines<string>,
  ) {}

  /** `atMs` is the room time as of which the row was written. */
  show(id: EntityId, atMs: number): void {
    const { tables, mesh } = this.world
    const row = tables.rows.get(id)
    const last = this.ownerOf.get(id)
    if (last !== undefined) {
      this.ownerOf.delete(id)
      this.away.get(last)?.delete(id)
      if (this.away.get(last)?.size === 0) this.away.delete(last)
    }
    this.waits.set(
      id,
      row?.untilMs === undefined
        ? Infinity
        : mesh.localNow() + Math.min(row.untilMs - atMs, row.keepForMs ?? 0),
    )
    if (!row?.away || row.away === 'ended') return
    this.ownerOf.set(id, row.owner)
    this.away.set(row.owner, (this.away.get(row.owner) ?? new Map()).set(id, row))
  }

  /** A leaver is still heard for a moment after its goodbye, and the news of its last despawns may never come. */
  wentWithCreator(id: EntityId): boolean {
    const { tables, ledger } = this.world
    return !tables.rows.get(id) && (ledger.isGone(creatorOf(id)) || this.saidGoodbye.has(creatorOf(id)))
  }

  onView({ members, silent }: View): void {
    const { mesh } = this.world
    for (const player of this.here) this.seenAtMs.set(player, mesh.localNow())
    this.here = members
      .filter((node) => !silent?.includes(node) && !mesh.players.isSpectator(node))
      .map((node) => mesh.players.playerOf(node))
  }

  duty(roomMs: number, order: Order): number {
    const { tables, ledger, mesh } = this.world
    const { players, view } = mesh
    const heir = mesh.isSpectator ? undefined : someone(mesh, mesh.id)
    const leave = (node: NodeId): void =>
      order({ op: 'left', node, heir, saidGoodbye: this.saidGoodbye.get(node) })
    for (const [node] of tables.present.list()) if (ledger.isGone(node)) leave(node)

    const localMs = mesh.localNow()
    // A player may have come and gone again before the log had its return.
    const ids = this.waits.takeDue(localMs).filter((id) => {
      const { player = '', keepForMs = 0 } = tables.rows.get(id) ?? {}
      const untilMs = (this.seenAtMs.get(player) ?? -Infinity) + keepForMs
      if (untilMs > localMs) this.waits.set(id, untilMs)
      return untilMs <= localMs
    })
    for (const [node, rows] of this.away) {
      const all = [...rows.values()]
      const player = all.find(({ away }) => away === 'parked')?.player
      const isBack = (other: NodeId): boolean =>
        players.playerOf(other) === player && !players.isSpectator(other) && !ledger.isGone(other)
      const successor = !ledger.isGone(node) ? node : player && view?.members.findLast(isBack)
      if (player && players.kicked.has(player)) ids.push(...rows.keys())
      else if (successor) order({ op: 'back', who: someone(mesh, successor) })
      else if (heir && all.some(({ away }) => away === 'orphaned')) leave(node)
    }
    const keys = this.claimExpiries.takeDue(roomMs)
    // The entry may be lost with this arbiter's place. If it is not, it clears these.
    for (const id of ids)
      if (tables.rows.get(id)?.untilMs !== undefined) this.waits.set(id, localMs + RETRY_MS)
    for (const key of keys) this.claimExpiries.set(key, roomMs + RETRY_MS)
    if (ids.length + keys.length > 0) order({ op: 'expire', keys, ids, heir })
    return Math.min(this.claimExpiries.nextMs, roomMs + this.waits.nextMs - localMs)
  }

  poll(roomMs: number): number {
    const { mesh, tables, ledger } = this.world
    const { arbiter = '' } = mesh.view ?? {}
    const watched =
      arbiter === mesh.id ? tables.present.list().map(([node]) => node) : ledger.isVoter ? [arbiter] : []
    const localMs = mesh.localNow()
    let nextMs = Infinity
    for (const node of watched) {
      const heardAtMs = mesh.heardAtMs(node)
      if (!ledger.hears(node) || this.suspected.get(node) === heardAtMs) continue
      if (localMs < heardAtMs + SUSPECT_AFTER_MS) nextMs = Math.min(nextMs, heardAtMs + SUSPECT_AFTER_MS)
      else {
        this.suspected.set(node, heardAtMs)
        mesh.tellServer({ type: 'silent', node })
      }
    }
    return roomMs + nextMs - localMs
  }
}

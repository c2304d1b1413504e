// The little that the fault simulation reads from inside a node. All else that it knows is what users are told.
import type { EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import type { View } from '../../protocol/signaling.js'
import { CORES } from '../simulation.js'

export function viewOf(room: Room): View | undefined {
  return CORES.get(room)?.mesh.view
}

export function epochOf(room: Room, id: EntityId): number {
  return CORES.get(room)?.entities.all.get(id)?.epoch ?? Infinity
}

/** Whether its copy of the world has the entity. */
export function hasRow(room: Room, id: EntityId): boolean {
  return CORES.get(room)?.world.rowOf(id) !== undefined
}

/** Whether its wait is over, and only a spectator was left to say so. */
export function isOrphaned(room: Room, id: EntityId): boolean {
  return CORES.get(room)?.world.rowOf(id)?.away === 'orphaned'
}

export function hasState(room: Room, name: string): boolean {
  return CORES.get(room)?.world.tables.states.get(name) !== undefined
}

/** The lasting entities in its world, shown or not; the acts that it keeps for a replay; and the tail of its log. */
export function worldSizeOf(room: Room): { rows: number; acts: number; loggedBytes: number } {
  const { tables, ledger } = CORES.get(room)?.world ?? {}
  const loggedBytes = JSON.stringify(ledger?.log.after(ledger.log.base, Infinity) ?? []).length
  return { rows: tables?.rows.size ?? 0, acts: tables?.journal.size ?? 0, loggedBytes }
}

/** Names the node's last final entry, and gives what that must settle. */
export function finalOf(room: Room): { entry: string; rows: string } | undefined {
  const { world, mesh } = CORES.get(room) ?? {}
  const { log } = world?.ledger ?? {}
  if (!world || !log || log.final === 0) return undefined
  const rows = world.tables.rows
    .list()
    .map(([id, { owner, epoch, away, lock }]) => [id, owner, epoch, away, lock])
  const claims = world.tables.claims.list().map(([key, { grant }]) => [key, grant])
  return {
    entry: `${mesh?.view?.incarnation}/${log.epochAt(log.final)}/${log.final}`,
    rows: JSON.stringify([rows, claims]),
  }
}

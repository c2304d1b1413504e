/**
 * When a room loses final entries, what was agreed before need not agree with what is agreed after. So all that a
 * user is told is filed under an *era*, and every rule is checked in full within each era. A node's era changes only
 * when its user is told `reset`. A node that goes on after a loss without being told stays in the old era, and
 * contradicts it or ends in a different one from the others.
 */
import type { EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import type { Ledger } from '../../peer/ledger/ledger.js'
import type { View } from '../../protocol/signaling.js'
import { CORES } from '../simulation.js'

/** What a node knew of its room when it joined, or was last told `reset`. */
export type EraStart = { incarnation: number | undefined; gapEpochs: number[] }

export function viewOf(room: Room): View | undefined {
  return CORES.get(room)?.mesh.view
}

/** The log can bring word of a gap before the server's view does. */
export function startEra(room: Room): EraStart {
  const { incarnation, gaps = [] } = viewOf(room) ?? {}
  const logged = ledgerOf(room)
    .tables.gaps.list()
    .map(([epoch]) => Number(epoch))
  return { incarnation, gapEpochs: [...gaps.map(({ epoch }) => epoch), ...logged] }
}

function ledgerOf(room: Room): Ledger {
  return CORES.get(room)?.world.service as Ledger
}

/** Whether it is a spectator that has the ledger, and so must be told all that a voter is. */
export function isFollowing(room: Room): boolean {
  return room.role === 'spectator' && CORES.get(room)?.world.service.hasJoined === true
}

/** Names the eras of a finished run: by the room's founding, and the last gap before them that was found to be a loss. */
export function nameEras(rooms: Room[]): (start: EraStart) => string {
  const ledgers = rooms.map(ledgerOf)
  const findings = ledgers.flatMap(({ tables }) => tables.gaps.list())
  const losses = new Set(findings.flatMap(([epoch, isLoss]) => (isLoss ? [Number(epoch)] : [])))
  return ({ incarnation, gapEpochs }) =>
    `${incarnation}/${Math.max(0, ...gapEpochs.filter((epoch) => losses.has(epoch)))}`
}

/** How many times the entity has changed hands, as far as this node knows. */
export function epochOf(room: Room, id: EntityId): number {
  return CORES.get(room)?.entities.all.get(id)?.epoch ?? Infinity
}

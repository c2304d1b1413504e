import type { NodeId, View } from '../../protocol/signaling.js'
import { isSpectator } from './players.js'
import { LAST_VOTER_GRACE_MS, type Room, seatOf } from './state.js'

/** The parts of a view that an event may edit, before `nextView` applies the standing rules. */
export interface Roster {
  members: NodeId[]
  voters: NodeId[]
  /** Number a new view even if nothing else changes. */
  renumber?: boolean
  hasGap?: boolean
}

export function rosterOf({ members, voters }: View): Roster {
  return { members, voters }
}

/** Takes votes away, unless that would leave none. */
export function withoutVotes(roster: Roster, ids: NodeId[]): Roster {
  const voters = roster.voters.filter((id) => !ids.includes(id))
  return voters.length > 0 ? { ...roster, voters } : roster
}

/** The view that the room should have now: `room.view` itself if nothing has changed. */
export function nextView(room: Room, roster: Roster, nowMs: number): View {
  const { view } = room
  const electorate = electVoters(room, roster, nowMs)
  const members = roster.members.filter(
    (id) => room.restoring || electorate.includes(id) || seatOf(room, id) !== undefined,
  )
  const voters = members.filter((id) => electorate.includes(id))
  const arbiter = electArbiter(room, voters)
  const restored = view.restoredFrom !== undefined && !room.restoring
  const silent = members.filter((id) => seatOf(room, id)?.unresponsive)
  const same =
    sameIds(members, view.members) &&
    sameIds(voters, view.voters) &&
    sameIds(silent, view.silent ?? []) &&
    arbiter === view.arbiter
  if (same && !restored && !roster.renumber && !roster.hasGap) return view

  const epoch = Math.max(view.epoch + 1, room.epochFloor)
  const next: View = { incarnation: view.incarnation, epoch, members, voters, arbiter }
  if (room.restoring) next.restoredFrom = view.restoredFrom ?? view.epoch
  const isPromotion = !voters.some((id) => roster.voters.includes(id))
  const gap = isPromotion || roster.hasGap ? epoch : view.gap
  return { ...next, ...(gap !== undefined && { gap }), ...(silent.length > 0 && { silent }) }
}

function electVoters(room: Room, { members, voters }: Roster, nowMs: number): NodeId[] {
  const isReachable = (id: NodeId): boolean => {
    const seat = seatOf(room, id)
    return seat !== undefined && !seat.unresponsive
  }
  // A view needs a voter, so a spectator keeps the ledger while no player can.
  const playersIfAny = (ids: NodeId[]): NodeId[] => {
    const players = ids.filter((id) => !isSpectator(room, id))
    return players.length > 0 ? players : ids
  }
  const reachable = playersIfAny(voters.filter(isReachable))
  if (reachable.length > 0) {
    room.promoteAtMs = undefined
    return room.restoring ? voters : reachable
  }
  room.promoteAtMs ??= nowMs + LAST_VOTER_GRACE_MS
  const [successor] = playersIfAny(members.filter(isReachable))
  if (room.restoring || nowMs < room.promoteAtMs || successor === undefined) return voters
  room.promoteAtMs = undefined
  return [successor]
}

/** An arbiter stays while it votes, so one that stalled and came back does not cause a second failover. */
function electArbiter(room: Room, voters: NodeId[]): NodeId {
  const incumbent = room.view.arbiter
  const stays = voters.includes(incumbent)
  if (stays && room.restoring) return incumbent
  const candidates = stays ? [incumbent, ...voters] : voters
  return candidates.find((id) => seatOf(room, id)?.preferArbiter) ?? candidates[0] ?? incumbent
}

function sameIds(a: NodeId[], b: NodeId[]): boolean {
  return a.length === b.length && a.every((id, index) => id === b[index])
}

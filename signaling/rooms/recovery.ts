import { MAX_MEMBERS, type NodeId, type View } from '../../protocol/signaling.js'
import { RECOVERY_MS, type Room, seatOf } from './state.js'
import { type Roster, rosterOf, withoutVotes } from './views.js'

/**
 * A restarted server cannot know the last epoch issued, since its holder may still be away. No room changes
 * this often, so numbering on from the room's age at this rate never repeats an epoch.
 */
const EPOCHS_PER_MS = 100
const MAX_CLOCK_ERROR_MS = 24 * 60 * 60 * 1000

function epochAt(view: View, nowMs: number): number {
  return Math.floor((nowMs - view.incarnation) * EPOCHS_PER_MS)
}

/** Whether a server could have given this view to this node. Any other is ignored. */
export function isPlausible(view: View, presenter: NodeId, nowMs: number): boolean {
  const { members, voters } = view
  return (
    members.includes(presenter) &&
    new Set(members).size === members.length &&
    new Set(voters).size === voters.length &&
    voters.includes(view.arbiter) &&
    voters.every((id) => members.includes(id)) &&
    view.epoch <= epochAt(view, nowMs + MAX_CLOCK_ERROR_MS) &&
    (view.restoredFrom ?? 0) <= view.epoch
  )
}

/** What a room takes on with a view that it did not issue. */
export function restoredState(
  view: View,
  nowMs: number,
): Omit<Room, 'terms' | 'lock' | 'protocol' | 'seats'> {
  return { view, epochFloor: epochAt(view, nowMs), contestableUntilMs: nowMs + RECOVERY_MS, restoring: true }
}

/** Stops waiting for members. Returns whether any is missing, which may hold a later view and entries made final in it. */
export function endRecovery(room: Room): boolean {
  const { view, returned = [] } = room
  room.restoring = false
  room.returned = undefined
  return view.members.some((id) => !seatOf(room, id) && !returned.includes(id))
}

/** Lets a returning node's view take the room over if it should, and returns the roster to go on with. */
export function reconcile(room: Room, presenter: NodeId, presented: View, nowMs: number): Roster {
  const current = room.view
  const sameLedger = presented.incarnation === current.incarnation
  const seated = room.seats.map((seat) => seat.id)
  const members = mergedMembers(room, presented)
  const adopt = takesOver(room, presented, nowMs)

  if (!sameLedger) {
    // Whoever comes from the losing incarnation holds none of the winner's ledger, whatever a view says.
    if (!adopt) return withoutVotes(rosterOf(current), [presenter])
    Object.assign(room, restoredState(presented, nowMs), { promoteAtMs: undefined })
    return withoutVotes({ members, voters: presented.voters }, seated)
  }

  // Every node must see epochs rise, whichever of the two views it holds.
  const [kept, dropped] = adopt ? [presented, current] : [current, presented]
  const renumber = dropped.epoch > kept.epoch
  if (renumber) room.epochFloor = Math.max(room.epochFloor, dropped.epoch + 1)
  if (!adopt) return { ...rosterOf(current), renumber }
  Object.assign(room, { view: presented, restoring: true })
  return { members, voters: presented.voters, renumber }
}

export function takesOver(room: Room, presented: View, nowMs: number): boolean {
  const fits = mergedMembers(room, presented).length <= MAX_MEMBERS
  return nowMs < room.contestableUntilMs && outranks(presented, room.view) && fits
}

function mergedMembers(room: Room, presented: View): NodeId[] {
  return [...new Set([...presented.members, ...room.seats.map((seat) => seat.id)])]
}

function outranks(a: View, b: View): boolean {
  if (a.incarnation !== b.incarnation) return a.incarnation < b.incarnation
  const lead = (a.restoredFrom ?? a.epoch) - (b.restoredFrom ?? b.epoch)
  return lead === 0 ? a.epoch > b.epoch : lead > 0
}

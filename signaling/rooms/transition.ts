import type { Terms } from '../../protocol/players.js'
import { MAX_VOTERS, type NodeId, type View } from '../../protocol/signaling.js'
import { admit } from './admission.js'
import { deliverHeld, dropExpired, heldUntilMs, hold, nextExpiryMs } from './goodbyes.js'
import { poolOf } from './matching.js'
import { isHost, isSpectator, kick, kickFrom } from './players.js'
import { endRecovery } from './recovery.js'
import {
  broadcast,
  type Effect,
  GOODBYE_HOLD_MS,
  type JoinEvent,
  type Namesakes,
  PROBE_TIMEOUT_MS,
  RETURN_GRACE_MS,
  type Room,
  type RoomEvent,
  type Seat,
  seatOf,
} from './state.js'
import { awaitReturn, nextLapseMs, settleTerms } from './terms.js'
import { nextView, type Roster, rosterOf, withoutVotes } from './views.js'

export interface Transition {
  /** Empty once nothing need be remembered under this name. */
  rooms: Namesakes
  effects: Effect[]
}

type SeatEvent = Exclude<RoomEvent, JoinEvent | { type: 'tick' | 'eject' }>

/** All of the membership rules. Pure: its arguments are left as they were, so a store may retry it. */
export function transition(before: Namesakes, event: RoomEvent, nowMs: number): Transition {
  const copies = before.map((room) => ({ ...room, seats: room.seats.map((seat) => ({ ...seat })) }))
  const rooms = copies.filter((room) => !isOver(room, nowMs))
  const termsBefore = new Map(rooms.map((room) => [room, room.terms]))
  const effects = rooms.flatMap((room) => [...removeDismissed(room, nowMs), ...expire(room, nowMs)])
  if (event.type === 'join') {
    effects.push(...admit(rooms, event, nowMs))
  } else if (event.type === 'eject') {
    effects.push(...rooms.flatMap((room) => kick(room, [event.playerId], event.reason, nowMs)))
  } else if (event.type !== 'tick') {
    for (const room of rooms) {
      const seat = room.seats.find(({ connection }) => connection === event.connection)
      if (seat) effects.push(...handle(room, seat, event, nowMs))
    }
  }
  // Ahead of the view, so that a node which hears that the host has left already knows of the next.
  for (const [room, terms] of termsBefore) effects.unshift(...announceTerms(room, terms, event, nowMs))
  // First, so that a successor has the ledger by the time that it learns of its promotion.
  effects.unshift(...rooms.flatMap((room) => deliverHeld(room, nowMs)))
  return { rooms: rooms.filter((room) => !isOver(room, nowMs)), effects }
}

/** When these rooms next need a `tick`, or `Infinity`. */
export function nextDeadline(rooms: Namesakes): number {
  return Math.min(...rooms.flatMap(deadlinesOf))
}

function deadlinesOf(room: Room): number[] {
  const timers = [
    nextExpiryMs(room),
    nextLapseMs(room),
    ...room.seats.map(({ probeUntilMs = Infinity, dismissedUntilMs = Infinity }) =>
      Math.min(probeUntilMs, dismissedUntilMs),
    ),
  ]
  if (room.restoring) return [...timers, room.contestableUntilMs]
  if (room.seats.length === 0) return [...timers, endMs(room)]
  const nobodyToPromote = room.seats.every((seat) => seat.unresponsive)
  return nobodyToPromote ? timers : [...timers, room.promoteAtMs ?? Infinity]
}

/** When a room with nobody in it is forgotten. */
function endMs(room: Room): number {
  return Math.max(room.promoteAtMs ?? 0, heldUntilMs(room))
}

function isOver(room: Room, nowMs: number): boolean {
  return room.seats.length === 0 && nowMs >= endMs(room)
}

function removeDismissed(room: Room, nowMs: number): Effect[] {
  return room.seats
    .filter(({ dismissedUntilMs = Infinity }) => nowMs >= dismissedUntilMs)
    .flatMap((seat) => leave(room, seat, undefined, nowMs))
}

function expire(room: Room, nowMs: number): Effect[] {
  dropExpired(room, nowMs)
  settleTerms(room, nowMs)
  const hasGap = room.restoring && nowMs >= room.contestableUntilMs && endRecovery(room)
  const failed = room.seats.filter((seat) => nowMs >= (seat.probeUntilMs ?? Infinity))
  for (const seat of failed) {
    seat.probeUntilMs = undefined
    seat.unresponsive = true
  }
  const ids = failed.map((seat) => seat.id)
  return announce(room, { ...rosterOf(room.view), renumber: namesLearner(room.view, ids), hasGap }, nowMs)
}

/** An arbiter waits for a member that is about to vote as it does for a voter, until the epoch ends. */
function namesLearner({ members, voters }: View, ids: NodeId[]): boolean {
  return ids.some((id) => members.includes(id) && !voters.includes(id))
}

function handle(room: Room, seat: Seat, event: SeatEvent, nowMs: number): Effect[] {
  const { view } = room
  const roster = rosterOf(view)
  switch (event.type) {
    case 'kick':
      return kickFrom(room, seat, event.playerIds, event.reason, nowMs)
    case 'relist':
      if (isHost(room, seat)) room.listing = event.listing
      return []
    case 'set-open':
      if (isHost(room, seat)) room.terms = { ...room.terms, isOpen: event.isOpen }
      return []
    case 'keep':
      seat.keepForMs = event.keepForMs
      return []
    case 'closed':
      if (seat.dismissedUntilMs) return leave(room, seat, undefined, nowMs)
      // It may be playing on, and a match would fill its seat at once.
      unseat(room, seat, poolOf(room.name) ? RETURN_GRACE_MS : 0, nowMs)
      room.awaitedUntilMs = nowMs + GOODBYE_HOLD_MS
      return announce(room, roster, nowMs)
    case 'leave':
      return leave(room, seat, event, nowMs)
    case 'silent':
      return probe(room, event.node, nowMs)
    case 'alive':
      markAlive(seat)
      return announce(room, roster, nowMs)
    case 'caught-up':
      if (event.incarnation !== view.incarnation || event.epoch !== view.epoch) return []
      if (isSpectator(room, seat.id)) return []
      markAlive(seat)
      return announce(room, { ...roster, voters: withVoter(view, seat.id) }, nowMs)
    case 'stalled':
      if (event.epoch !== view.epoch || seat.id !== view.arbiter || room.restoring) return []
      return announce(room, afterStall(view, event.nodes), nowMs)
    case 'abdicate':
      if (event.epoch !== view.epoch || seat.id !== view.arbiter) return []
      return announce(room, afterAbdication(room, event.to), nowMs)
  }
}

/** A full committee takes only a node that is to be the arbiter, in place of its youngest other voter. */
function withVoter({ voters, arbiter }: View, id: NodeId): NodeId[] {
  const isFull = voters.length >= MAX_VOTERS && !voters.includes(id)
  const displaced = isFull ? voters.findLast((voter) => voter !== arbiter) : undefined
  return [...voters.filter((voter) => voter !== displaced), id]
}

function markAlive(seat: Seat): void {
  seat.probeUntilMs = undefined
  seat.unresponsive = undefined
}

function unseat(room: Room, seat: Seat, holdMs: number, nowMs: number): void {
  awaitReturn(room, seat, holdMs, nowMs)
  room.seats = room.seats.filter((other) => other !== seat)
  if (room.restoring)
    room.returned = room.view.members.filter((id) => id === seat.id || room.returned?.includes(id))
}

/** Without a goodbye the node may still be running, and may yet be seated again, so its peers are not told that it left. */
function leave(
  room: Room,
  seat: Seat,
  goodbye: (SeatEvent & { type: 'leave' }) | undefined,
  nowMs: number,
): Effect[] {
  unseat(room, seat, 0, nowMs)
  if (!goodbye) room.awaitedUntilMs = nowMs + GOODBYE_HOLD_MS
  const { voters } = withoutVotes(rosterOf(room.view), [seat.id])
  const wasLastVoter = voters.includes(seat.id)
  // It is not coming back, so its successor need not wait.
  if (wasLastVoter) room.promoteAtMs = nowMs
  const members = room.view.members.filter((id) => wasLastVoter || id !== seat.id)
  if (goodbye?.goodbye) hold(room, seat, goodbye.goodbye, nowMs)
  return [
    ...(goodbye ? broadcast(room, { type: 'left', node: seat.id }) : []),
    ...announce(room, { members, voters }, nowMs),
    { connection: seat.connection, close: true },
  ]
}

function probe(room: Room, id: NodeId, nowMs: number): Effect[] {
  const suspect = seatOf(room, id)
  if (!suspect || suspect.unresponsive || suspect.probeUntilMs !== undefined) return []
  suspect.probeUntilMs = nowMs + PROBE_TIMEOUT_MS
  return [{ connection: suspect.connection, message: { type: 'probe' } }]
}

/** An arbiter at odds with most voters is the likelier fault. */
function afterStall(view: View, named: NodeId[]): Roster {
  const stalled = view.voters.filter((id) => id !== view.arbiter && named.includes(id))
  const blamed = stalled.length > view.voters.length / 2 ? [view.arbiter] : stalled
  return withoutVotes({ ...rosterOf(view), renumber: namesLearner(view, named) }, blamed)
}

/** The sender orders nothing more in this epoch, so even a refusal needs a new one. */
function afterAbdication(room: Room, to: NodeId): Roster {
  const { members, voters } = room.view
  const successor = seatOf(room, to)
  const passes = successor && !successor.unresponsive && voters.length === 1 && !room.restoring
  return { members, voters: passes ? [to] : voters, renumber: true }
}

function announceTerms(room: Room, before: Terms, event: RoomEvent, nowMs: number): Effect[] {
  settleTerms(room, nowMs)
  if (room.terms === before) return []
  const isWelcomed = ({ connection }: Effect): boolean =>
    event.type === 'join' && event.connection === connection
  return broadcast(room, { type: 'terms', terms: room.terms }).filter((effect) => !isWelcomed(effect))
}

function announce(room: Room, roster: Roster, nowMs: number): Effect[] {
  const view = nextView(room, roster, nowMs)
  if (view === room.view) return []
  room.view = view
  return broadcast(room, { type: 'view', view })
}

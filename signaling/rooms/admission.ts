import type { ServerMessage, View } from '../../protocol/signaling.js'
import { heldUntilMs } from './goodbyes.js'
import { hasPlaceFor } from './matching.js'
import { dismissTwins, findBar, isHost, renewKicks } from './players.js'
import { displaces, refuseMismatch } from './protocols.js'
import { isPlausible, reconcile, restoredState } from './recovery.js'
import {
  type ConnectionId,
  type Effect,
  type JoinEvent,
  RECOVERY_MS,
  type Room,
  refuse,
  type Seat,
  seatOf,
} from './state.js'
import { findFullness, foundingTerms, keepTimeOf, restoreTerms, settleTerms } from './terms.js'
import { nextView, rosterOf } from './views.js'

const MAX_NAMESAKES = 8

/** Seats a node or refuses it. Changes `rooms` and the rooms in it. */
export function admit(rooms: Room[], join: JoinEvent, nowMs: number): Effect[] {
  if (join.seeks && !hasPlaceFor(rooms, join)) return [{ connection: join.connection, isPassed: true }]
  const presented = join.lastView && isPlausible(join.lastView, join.id, nowMs) ? join.lastView : undefined
  const existing = rooms.find((room) => room.lock === join.lock)
  if (existing) {
    // With nobody left to learn the ledger from, waiting out the grace would only hold a newcomer up.
    const deserted = existing.seats.length === 0 && !presented && !goesOn(existing, join, nowMs)
    if (deserted) foundAgain(existing, join, nowMs)
    return seat(existing, join, presented, nowMs)
  }
  // A room that is kept only for a goodbye does not keep its name from a newcomer.
  const isVacant = ({ seats, promoteAtMs = 0 }: Room): boolean => seats.length === 0 && nowMs >= promoteAtMs
  if (!presented && rooms.every(isVacant)) rooms.length = 0
  if (rooms.length > 0 && (!presented || rooms.length >= MAX_NAMESAKES)) {
    return [wrongPassword(join.connection, join.lock)]
  }
  const room = presented
    ? {
        lock: join.lock,
        protocol: join.protocol,
        terms: foundingTerms(join),
        seats: [],
        ...restoredState(presented, nowMs),
      }
    : found(join, nowMs)
  const evictions = evictSquatters(rooms, room.view, nowMs)
  rooms.push(room)
  return [...evictions, ...seat(room, join, presented, nowMs)]
}

/** Its last voter said goodbye, and so left a world that a newcomer can take up. */
function goesOn(room: Room, { protocol }: JoinEvent, nowMs: number): boolean {
  const hasWorld = room.goodbyes?.some(({ from }) => room.view.voters.includes(from)) ?? false
  return hasWorld && protocol === room.protocol && nowMs < heldUntilMs(room)
}

function found(join: JoinEvent, nowMs: number, minIncarnation = 0): Room {
  const { id, lock, protocol } = join
  const incarnation = Math.max(Math.floor(nowMs), minIncarnation)
  return {
    lock,
    protocol,
    terms: foundingTerms(join),
    view: { incarnation, epoch: 1, members: [id], voters: [id], arbiter: id },
    seats: [],
    epochFloor: 0,
    contestableUntilMs: nowMs + RECOVERY_MS,
    restoring: false,
  }
}

/** It takes nothing over from the room that was deserted. */
function foundAgain(room: Room, join: JoinEvent, nowMs: number): void {
  const { view, kicked } = room
  if (kicked) room.formerKicks = { incarnation: view.incarnation, kicked }
  Object.assign(room, found(join, nowMs, view.incarnation + 1), {
    kicked: undefined,
    listing: undefined,
    reserved: undefined,
    goodbyes: undefined,
    awaitedUntilMs: undefined,
  })
}

/**
 * An open room that was just founded gives its name back to the older, locked one. A locked room never
 * gives way: views are not signed, so anyone could empty it by making one up.
 */
function evictSquatters(rooms: Room[], returning: View, nowMs: number): Effect[] {
  const open = rooms.find((room) => room.lock === '')
  if (!open || open.restoring || nowMs >= open.contestableUntilMs) return []
  if (open.view.incarnation <= returning.incarnation) return []
  rooms.splice(rooms.indexOf(open), 1)
  return open.seats.map(({ connection }) => wrongPassword(connection, '', true))
}

function seat(room: Room, join: JoinEvent, presented: View | undefined, nowMs: number): Effect[] {
  const { id, connection, preferArbiter, protocol, profile, joinedAtMs = nowMs } = join
  const previous = seatOf(room, id)
  const bar = findBar(room, join, presented)
  if (bar) return [{ connection, message: bar, close: true }]
  const fullness = previous ? undefined : findFullness(room, join)
  if (fullness) return [refuse(connection, 'room-full', fullness)]

  const isOdd = protocol !== room.protocol
  if (isOdd && !displaces(room, presented, nowMs)) return [refuseMismatch(join, room.protocol)]

  const joiner: Seat = {
    id,
    connection,
    preferArbiter,
    profile,
    joinedAtMs,
    keepForMs: keepTimeOf(room, join, nowMs),
  }
  const others = room.seats.filter((other) => other !== previous)
  const turnedOut = isOdd ? others.splice(0) : []
  const effects = turnedOut.map((odd) => refuseMismatch({ ...odd, protocol: room.protocol }, protocol))
  Object.assign(room, { seats: others, protocol })
  const roster = presented ? reconcile(room, id, presented, nowMs) : rosterOf(room.view)
  if (room.view === presented) restoreTerms(room, join, nowMs)
  if (!roster.members.includes(id)) roster.members = [...roster.members, id]
  room.seats.push(joiner)
  const view = nextView(room, roster, nowMs)
  room.view = view

  effects.push(...renewKicks(room, nowMs))
  settleTerms(room, nowMs)
  room.name = join.roomName
  // A restarted server has forgotten the listing, and the host that gave it may have left.
  if (join.listing && (isHost(room, joiner) || (room.restoring && presented))) room.listing ??= join.listing

  if (previous) effects.push({ connection: previous.connection, close: true })
  effects.push(...dismissTwins(room, join, nowMs), { connection, message: welcome(room, join, joinedAtMs) })
  for (const other of room.seats.filter((each) => each !== joiner))
    effects.push({ connection: other.connection, message: { type: 'view', view, profiles: [[id, profile]] } })
  return effects
}

function welcome(
  { view, terms, seats, kicked }: Room,
  { id, roomName, iceServers, relay }: JoinEvent,
  joinedAtMs: number,
): ServerMessage {
  return {
    type: 'welcome',
    id,
    room: roomName,
    terms,
    view,
    iceServers,
    relay,
    joinedAtMs,
    profiles: seats.map((each) => [each.id, each.profile]),
    ...(kicked && { kicked: kicked.map(({ playerId }) => playerId) }),
  }
}

function wrongPassword(connection: ConnectionId, lock: string, isFinal = false): Effect {
  const message =
    lock === ''
      ? 'this room has a password: join with the one that its first node set'
      : "the password does not match the room's: use the one that its first node set, or none if it set none"
  return refuse(connection, 'wrong-password', message, isFinal)
}

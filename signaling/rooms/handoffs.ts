/**
 * A leaver's hand-off is passed to the members that could succeed it. That of a last voter is also held for a
 * while, because the member that will succeed it may be offline just now. So are any leaver's last
 * words. The server reads neither.
 */
import { MAX_GAPS, MAX_LAST_WORDS_LENGTH, type SealedHandoff, type View } from '../../protocol/signaling.js'
import { isSpectator } from './players.js'
import { type Effect, HANDOFF_HOLD_MS, type Room, type Seat, seatOf } from './state.js'

/** More than one, since the first may be leaving too; and few, since one message becomes this many. */
const MAX_RECIPIENTS = 3
/** Characters of last words: eight of the longest, or those of a full room that leaves at once. */
const MAX_HELD_WORDS_LENGTH = 8 * MAX_LAST_WORDS_LENGTH
const MAX_HELD_LAST_WORDS = 32

/** To the members that are first in line for promotion. Any voters that remain may be dead, unnoticed as yet. */
export function passOn(room: Room, handoff: SealedHandoff): Effect[] {
  const { members, voters } = room.view
  return members
    .flatMap((id) => seatOf(room, id) ?? [])
    .filter(({ id, unresponsive }) => !voters.includes(id) && !unresponsive)
    .sort((a, b) => Number(isSpectator(room, a.id)) - Number(isSpectator(room, b.id)))
    .slice(0, MAX_RECIPIENTS)
    .map(({ connection }) => ({ connection, message: { type: 'bequest', ...handoff } }))
}

export function hold(room: Room, leaver: Seat, handoff: SealedHandoff, sent: Effect[], nowMs: number): void {
  const sentTo = sent.map(({ connection }) => connection)
  room.handoffs = [...(room.handoffs ?? []), { from: leaver.id, atMs: nowMs, handoff, sentTo }].slice(
    -MAX_GAPS,
  )
}

/** Gives the arbiter the hand-offs of the voters that it replaces, unless its present socket has had them. */
export function deliverHeld(room: Room, nowMs: number): Effect[] {
  const { arbiter, incarnation, gaps = [] } = room.view
  const seat = room.handoffs && seatOf(room, arbiter)
  if (!seat) return []
  const { connection } = seat
  const effects: Effect[] = []
  room.handoffs = room.handoffs?.map((held) => {
    const { from, atMs, handoff, sentTo } = held
    const isNeeded = handoff.incarnation === incarnation && gaps.some(({ nodes }) => nodes.includes(from))
    if (!isNeeded || sentTo.includes(connection)) return held
    const roomMs = Math.min(handoff.roomMs + Math.max(0, Math.round(nowMs - atMs)), Number.MAX_SAFE_INTEGER)
    effects.push({ connection, message: { type: 'bequest', ...handoff, roomMs } })
    return { ...held, sentTo: [connection] }
  })
  return effects
}

/** A spectator has none, and a node that joins later could not tell that they were one's. */
export function holdLastWords(room: Room, leaver: Seat, text: string, nowMs: number): void {
  if (leaver.profile.role === 'spectator') return
  const words = { node: leaver.id, text, atMs: nowMs, incarnation: room.view.incarnation }
  const held = [...(room.lastWords ?? []), words].slice(-MAX_HELD_LAST_WORDS)
  while (held.reduce((sum, { text }) => sum + text.length, 0) > MAX_HELD_WORDS_LENGTH) held.shift()
  room.lastWords = held
}

/**
 * For a member that is back on a new socket, which may have heard some before; and for a newcomer, since all who heard
 * them may be gone before they are acted on.
 */
export function repeatLastWords(room: Room, joiner: Seat, presented: View | undefined): Effect[] {
  const { connection } = joiner
  return (room.lastWords ?? [])
    .filter(({ incarnation }) => presented || incarnation === room.view.incarnation)
    .map(({ node, text }) => ({ connection, message: { type: 'left', node, lastWords: text } }))
}

export function dropExpired(room: Room, nowMs: number): void {
  const unexpired = <Held extends { atMs: number }>(all: Held[] = []): Held[] | undefined => {
    const kept = all.filter(({ atMs }) => nowMs < atMs + HANDOFF_HOLD_MS)
    return kept.length > 0 ? kept : undefined
  }
  room.handoffs = unexpired(room.handoffs)
  room.lastWords = unexpired(room.lastWords)
}

export function nextExpiryMs({ handoffs, lastWords }: Room): number {
  return Math.min(handoffs?.[0]?.atMs ?? Infinity, lastWords?.[0]?.atMs ?? Infinity) + HANDOFF_HOLD_MS
}

/** Until then a room with nobody in it is kept, since it holds a hand-off and a member may return for it. */
export function heldUntilMs({ handoffs, droppedAtMs = -Infinity }: Room): number {
  return Math.min(handoffs?.at(-1)?.atMs ?? -Infinity, droppedAtMs) + HANDOFF_HOLD_MS
}

/**
 * A leaver's goodbye is for the arbiter, which orders its open requests, and may need its world. That node may be
 * offline or about to go too, so the server holds each goodbye for a while and gives it to every arbiter. It reads none.
 */
import type { SealedGoodbye } from '../../protocol/signaling.js'
import { type Effect, GOODBYE_HOLD_MS, type Room, type Seat, seatOf } from './state.js'

const MAX_HELD = 32
/** Characters, in one room: four of the longest. */
const MAX_HELD_LENGTH = 256 * 1024
/** Players that leave this close together may all be reloading, so their room waits this long for them. */
const TOGETHER_MS = 5000
const RELOAD_MS = 15_000

export function hold(room: Room, leaver: Seat, goodbye: SealedGoodbye, nowMs: number): void {
  if (goodbye.incarnation !== room.view.incarnation) return
  const last = room.goodbyes?.findLast(({ playerId }) => playerId !== undefined)
  const playerId = leaver.profile.role === 'player' ? leaver.profile.playerId : undefined
  if (playerId && last && last.playerId !== playerId && nowMs < last.atMs + TOGETHER_MS)
    room.awaitedUntilMs = Math.max(room.awaitedUntilMs ?? 0, nowMs + RELOAD_MS)
  const held = [...(room.goodbyes ?? []), { ...goodbye, from: leaver.id, playerId, atMs: nowMs }].slice(
    -MAX_HELD,
  )
  while (held.reduce((sum, { text }) => sum + text.length, 0) > MAX_HELD_LENGTH) held.shift()
  room.goodbyes = held
}

/** Gives the arbiter the goodbyes that it has not had since it became that, or on its present socket. */
export function deliverHeld(room: Room, nowMs: number): Effect[] {
  const connection = seatOf(room, room.view.arbiter)?.connection
  const effects: Effect[] = []
  room.goodbyes &&= room.goodbyes.map((held) => {
    const { from, incarnation, text, atMs, sentTo } = held
    if (connection === sentTo || incarnation !== room.view.incarnation) return held
    const roomMs = Math.min(held.roomMs + Math.max(0, Math.round(nowMs - atMs)), Number.MAX_SAFE_INTEGER)
    if (connection)
      effects.push({ connection, message: { type: 'goodbye', from, incarnation, roomMs, text } })
    return { ...held, sentTo: connection }
  })
  return effects
}

export function dropExpired(room: Room, nowMs: number): void {
  const kept = room.goodbyes?.filter(({ atMs }) => nowMs < atMs + GOODBYE_HOLD_MS)
  room.goodbyes = kept?.length ? kept : undefined
}

export function nextExpiryMs({ goodbyes }: Room): number {
  return (goodbyes?.[0]?.atMs ?? Infinity) + GOODBYE_HOLD_MS
}

/** Until then a room with nobody in it goes on from its last goodbye, since a member may be back for it. */
export function heldUntilMs({ goodbyes, awaitedUntilMs = -Infinity }: Room): number {
  return Math.min((goodbyes?.at(-1)?.atMs ?? -Infinity) + GOODBYE_HOLD_MS, awaitedUntilMs)
}

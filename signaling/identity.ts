import { createHash, randomUUID } from 'node:crypto'
import type { PlayerId } from '../protocol/players.js'
import type { NodeId } from '../protocol/signaling.js'

/** 80 bits: too many to search for a secret that gives another node's id. */
const ID_DIGITS = 16

/** Hex. JSON keeps the parts apart, and keeps apart strings that are not valid Unicode. */
export function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex')
}

/** Needs no key, so every server gives a node the same id, before and after a restart. */
export function nodeIdOf(secret: string): NodeId {
  return shorten(digest('id', secret))
}

/** Differs from room to room, so that nobody can follow a player from one to the next. */
export function playerIdOf(room: string, playerKey: string): PlayerId {
  return shorten(digest('player', room, playerKey))
}

function shorten(hex: string): string {
  return BigInt(`0x${hex}`).toString(32).slice(-ID_DIGITS)
}

/** As long as a node's id. */
export function shortDigest(text: string): string {
  return shorten(digest('short', text))
}

/** `reckon doctor` joins a room of its own, beside the one that its token is for. `authorize` is asked about that one. */
export function testRoomBeside(room: string): string {
  return `doctor:${shortDigest(randomUUID())}:${room}`
}

export function roomUnderTest(name: string): string | undefined {
  return /^doctor:[0-9a-v]{16}:(.+)$/s.exec(name)?.[1]
}

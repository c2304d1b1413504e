import { createHash } from 'node:crypto'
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

export function lockOf(room: string, password = ''): string {
  return password === '' ? '' : digest('lock', room, password)
}

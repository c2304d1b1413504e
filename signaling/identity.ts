import { createHash } from 'node:crypto'
import type { NodeId } from '../protocol/signaling.js'

/** 80 bits: too many to search for a secret that gives another node's id. */
const ID_DIGITS = 16

/** Hex. JSON keeps the parts apart, and keeps apart strings that are not valid Unicode. */
export function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex')
}

/** Needs no key, so every server gives a node the same id, before and after a restart. */
export function nodeIdOf(secret: string): NodeId {
  return BigInt(`0x${digest('id', secret)}`)
    .toString(32)
    .slice(-ID_DIGITS)
}

export function lockOf(room: string, password = ''): string {
  return password === '' ? '' : digest('lock', room, password)
}

// The server knows nothing about any peer protocol. It only sees to it that the nodes of a room name the same one.
import type { View } from '../../protocol/signaling.js'
import { takesOver } from './recovery.js'
import { type Effect, type JoinEvent, type Room, refuse } from './state.js'

/**
 * Whether a joiner of another protocol gets the room. It does if the room is empty, or is its own and a stranger
 * reached a restarted server first.
 */
export function displaces(room: Room, presented: View | undefined, nowMs: number): boolean {
  if (room.seats.length === 0) return true
  return presented?.incarnation !== room.view.incarnation && !!presented && takesOver(room, presented, nowMs)
}

export function refuseMismatch(node: Pick<JoinEvent, 'connection' | 'protocol'>, ofRoom: number): Effect {
  const advice =
    node.protocol < ofRoom
      ? 'reload the page or update this node'
      : 'have the others reload or update, or join another room'
  const versions = `this node speaks protocol ${node.protocol} and the room's nodes speak ${ofRoom}`
  return refuse(node.connection, 'version-mismatch', `${versions}: ${advice}`, true)
}

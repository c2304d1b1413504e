import type { ClientMessage, NodeId, ServerMessage } from '../../protocol/signaling.js'
import { type ConnectionId, type Namesakes, seatOf } from './state.js'

export type PeerMessage = Extract<ClientMessage, { type: 'signal' | 'relay' }>

export const RELAY_OFF = {
  code: 'relay-limited',
  message: 'this server does not relay packets: the link needs WebRTC, through TURN if need be',
} as const

/** A signal or packet as its recipient gets it. The sender is whoever the socket belongs to. */
export function forwarded(message: PeerMessage, from: NodeId): ServerMessage {
  return message.type === 'signal'
    ? { type: 'signal', from, attempt: message.attempt, data: message.data }
    : { type: 'relay', from, payload: message.payload }
}

/** The socket of node `to`, if it shares a room with the node on socket `from`. */
export function route(rooms: Namesakes, from: ConnectionId, to: NodeId): ConnectionId | undefined {
  const room = rooms.find(({ seats }) => seats.some((seat) => seat.connection === from))
  return room && seatOf(room, to)?.connection
}

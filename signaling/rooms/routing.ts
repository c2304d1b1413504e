import type { ClientMessage, NodeId, ServerMessage } from '../../protocol/signaling.js'
import { type ConnectionId, type Namesakes, seatOf } from './state.js'

export type PeerMessage = Extract<ClientMessage, { type: 'signal' | 'goodbye-part' }>

export function isForPeer(message: ClientMessage): message is PeerMessage {
  return message.type === 'signal' || message.type === 'goodbye-part'
}

export const RELAY_OFF = {
  code: 'relay-limited',
  message: 'this server does not relay packets: the link needs WebRTC, through TURN if need be',
} as const

/** A message as its recipient gets it. The sender is whoever the socket belongs to. */
export function forwarded(message: PeerMessage, from: NodeId): ServerMessage {
  const { to: _to, ...content } = message
  return { ...content, from }
}

/** The socket of node `to`, if it shares a room with the node on socket `from`. */
export function route(rooms: Namesakes, from: ConnectionId, to: NodeId): ConnectionId | undefined {
  const room = rooms.find(({ seats }) => seats.some((seat) => seat.connection === from))
  return room && seatOf(room, to)?.connection
}

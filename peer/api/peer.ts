import type { PlayerId, Role } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { PeerStats } from './stats.js'

/** How packets reach a peer. `relayed` is through the signaling server. */
export type LinkState = 'connecting' | 'direct' | 'turn' | 'relayed' | 'failed'

/** Another node in the room. */
export interface Peer {
  readonly id: NodeId
  /** The name it joined with: its user's text, so never treat it as markup. */
  readonly name: string
  /** The same for every node of its player. Without a `playerKey` it is the node's id. */
  readonly playerId: PlayerId
  /** A spectator owns nothing and has no vote. */
  readonly role: Role
  /** How packets reach it just now. */
  readonly link: LinkState
  /** Why the link is not `direct`, in words for a user. */
  readonly linkReason: string | undefined
  /** True after 5 s without a packet from it. */
  readonly silent: boolean
  /** The smoothed round trip. Undefined until it has been measured. */
  readonly rttMs: number | undefined
  /** The traffic with this peer. */
  stats(): PeerStats
}

/** The quality of a link, one way. */
export interface LinkConditions {
  /** The mean time that a packet takes. */
  delayMs: number
  /** Each packet's delay varies uniformly by up to this much either way. */
  jitterMs: number
  /** The share of packets lost, from 0 to 1. */
  loss: number
}

import type { BitReader, BitWriter } from '../../protocol/bits.js'
import type { Body } from '../../protocol/body.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { RoomSettings } from '../api/options.js'
import type { ClockSync } from './clock/clock-sync.js'
import type { RoomClock } from './clock/room-clock.js'
import type { Membership } from './membership/membership.js'
import type { Platform } from './platform.js'
import type { Tap } from './service.js'
import type { Dials } from './transport/dials.js'
import type { Relay } from './transport/relay.js'

/** Fills and reads the PDUs of one link's packets. The mesh carries them without knowing what a PDU is. */
export interface StateChannel {
  /** Something must leave now. */
  readonly isDue: boolean
  /** What is due would hurt if lost, so its packet should be answered at once. */
  readonly wantsPromptAck: boolean
  /** Adds what is due, and what is worth sending since a packet leaves anyway. Returns whether it added any. */
  write(writer: BitWriter, sequence: number, sentAtMs: number): boolean
  /** By how much to multiply this peer's thresholds, so that its motion fits the link: 1 or more. */
  loosen(looseness: number): void
  /** Called once for each packet that `write` added to, and for some others. */
  settle(sequence: number, delivered: boolean): void
  /** Returns false if it could not keep all of it: the packet is then left unacknowledged. */
  read(reader: BitReader, sentAtMs: number): boolean
  /** A few bytes for a packet that is leaving anyway. They are never repaired. */
  takeNote(localMs: number): Uint8Array | undefined
  readNote(note: Uint8Array): void
}

/** What one end of a link says to a WebRTC connection. On the wire it is the index. */
export const OFFERS = ['refuse', 'accept', 'want'] as const
export type Offer = (typeof OFFERS)[number]

/** What all of a node's links share. */
export interface LinkContext {
  readonly platform: Platform
  readonly membership: Membership
  readonly clock: RoomClock
  readonly clockSync: ClockSync
  readonly dials: Dials
  readonly relay: Relay
  readonly settings: Readonly<Pick<RoomSettings, 'maxPacketsPerS' | 'conditioner'>>
  isMember(peerId: NodeId): boolean
  /** Whether the server can pass something to this peer. */
  canSignal(peerId: NodeId): boolean
  /** What both ends of a new link are taken to say to a WebRTC connection. */
  firstOffer(): Offer
  stateChannel(peerId: NodeId): StateChannel | undefined
  tap(): Tap | undefined
  deliver(peerId: NodeId, topic: number, body: Body): void
  progress(peerId: NodeId, topic: number, receivedBytes: number, totalBytes: number): void
  /** Has this link polled as soon as the running code returns. */
  wake(peerId: NodeId): void
}

// Where the two halves of sending meet: an entity offers PDUs, and each peer's sender reads them.
import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { Fields } from '../../api/entity.js'
import type { PduCause } from '../../api/motion.js'
import type { EntityData } from '../context.js'
import type { FieldChanges } from '../fields.js'

/** All that a peer's sender may know of an entity. Nothing here says how its PDUs come to be. */
export interface PduSource {
  readonly entity: Readonly<EntityData>
  /** The newest one. */
  readonly pdu: Pdu
  readonly earlyResend: EarlyResend | undefined
  /** The fields as peers have them. */
  readonly sentFields: Fields
  /** The room time at which they last changed. */
  readonly fieldsAtMs: number
  /** The numeric channels in its PDUs, and the values of the others. */
  readonly channelNames: string[]
  readonly steppedChannels: ChannelStep | undefined
  /** Whether a peer can do without the newest PDU until `causeFor` says otherwise. */
  canWait(peer: PeerState, cause: PduCause): boolean
  /** Why a peer that holds an older PDU needs the newest by now, if it does. */
  causeFor(peer: PeerState, roomMs: number): PduCause | undefined
  /** The best PDU for a packet that is leaving now. It is the one that the peer holds if no other is worth its bytes. */
  pduFor(peer: PeerState, isDue: boolean): Pdu
  subscribe(subscription: Subscription): void
  unsubscribe(subscription: Subscription): void
}

/** When a PDU is sent again, to a peer that has not acknowledged it. */
export interface EarlyResend {
  readonly agesMs: readonly number[]
  /** Only on a link that loses more than this share of packets. */
  readonly aboveLoss: number
}

/** What the send rule needs to know of a peer. */
export interface PeerState {
  /** The last PDU that was sent to this peer. */
  held: Pdu
  /** The same as the peer got it, which for a far peer is coarser. */
  shadow: Pdu
  /** The room time at which it was sent, and the one since which its error is more than the peer accepts. */
  sentMs: number
  crossedMs: number
  /** How many thresholds of error this peer accepts: 1, more with distance, and any if it only holds the entity. */
  looseness: number
}

/** One entity, as one peer has it. */
export interface Subscription extends PeerState {
  readonly source: PduSource
  readonly sender: {
    offer(subscription: Subscription, pdu: Pdu, cause: PduCause): void
    offerFields(subscription: Subscription, changes: FieldChanges): void
    offerMark(subscription: Subscription): void
    offerPreset(subscription: Subscription): void
    offerNames(subscription: Subscription): void
    offerStep(subscription: Subscription, step: ChannelStep): void
    closeFrame(subscription: Subscription): void
    openFrame(subscription: Subscription): void
  }
  /** The entity's number on this link. */
  readonly slot: number
  /** The peer holds it without showing it. */
  hidden: boolean
  /** The state packet that carried `held`; -1 if it went reliably. */
  sequence: number
  /** Set while the peer must be sent the newest PDU. */
  cause: PduCause | undefined
  /** The room time at which it is resent early, or 0. */
  resendMs: number
  /** Whether it is on its sender's lists. Sets would be plainer, and took a tenth of a busy owner's time. */
  isListedDue: boolean
  isListedResend: boolean
}

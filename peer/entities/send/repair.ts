// Loss is mended with the newest state, never with old bytes, in three ways. A PDU whose packet is found lost is
// replaced. One whose loss would be costly is resent early, before that is known. Key states go in every packet
// until they are acknowledged.
import type { Pdu } from '../../../protocol/pdu.js'
import { createPose } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import { distance } from '../../motion/vector.js'
import type { EarlyResend, Subscription } from './subscription.js'

/** By this age an acknowledgement has had its chance, and the ordinary repair is still far off. */
const RESEND_AGE_MS = 250
/**
 * A PDU is resent early if a peer that missed it would by then have strayed this many thresholds. Where little is
 * lost, nearly every such packet is wasted, so there it takes more.
 */
const STRAY_THRESHOLDS = 3
const STRAY_THRESHOLDS_IF_SELDOM_LOST = 8
const SELDOM_LOST = 0.025
const LOSS_MEMORY_PACKETS = 100
/** This soon after a key state, a lost PDU could hide the whole of a jump. */
const AFTER_KEY_MS = 500
/** An acknowledgement in a packet of its own costs less than resending this many PDUs. */
const RESENDS_WORTH_AN_ACK = 48
/** Older ones are left to their reliable messages. */
const MAX_PENDING_KEYS = 128

const stale = createPose()
const fresh = createPose()

const AFTER_KEY: EarlyResend = { agesMs: [45, 90], aboveLoss: -1 }
const ONCE: EarlyResend = { agesMs: [RESEND_AGE_MS], aboveLoss: -1 }
const ONCE_IF_LOSSY: EarlyResend = { agesMs: [RESEND_AGE_MS], aboveLoss: SELDOM_LOST }

/**
 * Whether a PDU is sent again unasked, if it is still the newest and unacknowledged. Waiting to learn of a loss is
 * free and slow. That will do, unless the PDU before it would meanwhile lead far astray.
 */
export function earlyResendOf(
  previous: Pdu,
  pdu: Pdu,
  threshold: number,
  sinceKeyMs: number,
  channels?: { strayOf(previous: Pdu, afterMs: number): number },
): EarlyResend | undefined {
  if (sinceKeyMs < AFTER_KEY_MS) return AFTER_KEY
  predict(previous, pdu.timeMs + RESEND_AGE_MS, stale)
  predict(pdu, pdu.timeMs + RESEND_AGE_MS, fresh)
  const stray = Math.max(
    distance(stale.position, fresh.position) / threshold,
    channels?.strayOf(previous, RESEND_AGE_MS) ?? 0,
  )
  if (stray > STRAY_THRESHOLDS_IF_SELDOM_LOST) return ONCE
  return stray > STRAY_THRESHOLDS ? ONCE_IF_LOSSY : undefined
}

/**
 * One entity's key states that one peer has not acknowledged. Its reliable message would bring a lost one late,
 * after the states that followed it. So these also go in front of every newer PDU, and nothing overtakes them.
 */
export interface PendingKeys {
  readonly pdus: Pdu[]
  /** By packet: the time of the last key state in it. */
  readonly carried: Map<number, number>
  /** The last packet had no room for them all and the newest PDU. */
  isHoldingBack: boolean
}

/** Remembers what is on its way to one peer, and says when an entity must be sent again. */
export class Repair {
  readonly keys = new Map<Subscription, PendingKeys>()
  /** By packet: the entities that it carried. */
  private readonly flights = new Map<number, Subscription[]>()
  /** Those to be resent early, and some that no longer are. */
  private resends: Subscription[] = []
  /** None of those is due before this. */
  private nextResendMs = Infinity
  /** How many have been planned since the peer last answered unasked, or was asked to. */
  private unanswered = 0
  /** The share of recent packets that were lost. */
  private loss = 0

  constructor(private readonly sendAgain: (subscription: Subscription, isLost: boolean) => void) {}

  get hasResends(): boolean {
    return this.resends.length > 0
  }

  /** A peer with nothing of its own to send acknowledges late, so that every PDU would be resent. */
  get wantsAck(): boolean {
    return this.unanswered >= RESENDS_WORTH_AN_ACK
  }

  /** A packet is about to be filled. */
  startPacket(): void {
    if (this.wantsAck) this.unanswered = 0
  }

  addKey(subscription: Subscription, pdu: Pdu): void {
    const keys: PendingKeys = this.keys.get(subscription) ?? {
      pdus: [],
      carried: new Map(),
      isHoldingBack: false,
    }
    this.keys.set(subscription, keys)
    if (keys.pdus.push(pdu) > MAX_PENDING_KEYS) keys.pdus.shift()
  }

  /** The entity's newest PDU has left. It began to wait for an acknowledgement at `sinceMs`. */
  planResend(subscription: Subscription, sinceMs: number, sentAtMs: number): void {
    const { pdu, earlyResend } = subscription.source
    if (!earlyResend || this.loss <= earlyResend.aboveLoss) return
    const ageMs = earlyResend.agesMs.find((each) => pdu.timeMs + each > sentAtMs)
    if (!ageMs || subscription.looseness > 1) return
    subscription.resendMs = sinceMs + ageMs
    if (!subscription.isListedResend) this.resends.push(subscription)
    subscription.isListedResend = true
    this.unanswered += 1
    this.nextResendMs = Math.min(this.nextResendMs, sinceMs + ageMs)
  }

  resendDue(roomMs: number): void {
    if (roomMs < this.nextResendMs) return
    this.nextResendMs = Infinity
    this.resends = this.resends.filter((subscription) => {
      const { resendMs } = subscription
      if (resendMs > roomMs) this.nextResendMs = Math.min(this.nextResendMs, resendMs)
      else if (resendMs > 0) this.sendAgain(subscription, false)
      subscription.isListedResend = resendMs > roomMs
      return subscription.isListedResend
    })
  }

  isInFlight(sequence: number): boolean {
    return this.flights.has(sequence)
  }

  sent(sequence: number, carried: Subscription[]): void {
    this.flights.set(sequence, carried)
  }

  /** A lost PDU is replaced only if no later one has been sent. */
  settle(sequence: number, delivered: boolean): void {
    const carried = this.flights.get(sequence)
    this.flights.delete(sequence)
    this.loss += (Number(!delivered) - this.loss) / LOSS_MEMORY_PACKETS
    if (this.flights.size === 0) this.unanswered = 0
    for (const subscription of carried ?? []) {
      const keys = this.keys.get(subscription)
      if (keys) this.settleKeys(subscription, keys, sequence, delivered)
      if (subscription.sequence !== sequence) continue
      subscription.resendMs = 0
      if (!delivered || keys?.isHoldingBack) this.sendAgain(subscription, true)
    }
  }

  private settleKeys(
    subscription: Subscription,
    keys: PendingKeys,
    sequence: number,
    delivered: boolean,
  ): void {
    const untilMs = keys.carried.get(sequence) ?? -Infinity
    keys.carried.delete(sequence)
    while (delivered && (keys.pdus[0]?.timeMs ?? Infinity) <= untilMs) keys.pdus.shift()
    if (keys.pdus.length === 0) this.keys.delete(subscription)
  }
}

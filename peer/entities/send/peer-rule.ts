// Most peers hold an entity's newest PDU, and so share its shadow. A peer that accepts more error may hold an older one,
// and the send rule is then applied to that.
import type { PduCause } from '../../api/motion.js'
import { isZero } from '../../motion/vector.js'
import type { SendRule } from './send-rule.js'
import type { PeerState } from './subscription.js'
import { farWaitMs } from './wait.js'

/** A distant peer's PDU rides along once its error is past this share of what that peer allows. */
const RIDE_SHARE = 0.25
/** A distant peer is sent a PDU at rest once that has stood for this long. No later one would bring the last word. */
const LAST_WORD_MS = 300
/** What a peer only holds, in case it must inherit it, is brought up to date at each multiple of this in room time. */
const HELD_REFRESH_MS = 1000

/** Whether a peer can do without the PDU just issued, until `causeFor` says otherwise. */
export function canWait({ pdu }: SendRule, { looseness }: PeerState, cause: PduCause): boolean {
  if (looseness === Infinity) return true
  // A path or a resting entity's last word would be missed, since no later PDU brings them.
  if (looseness === 1) return cause === 'piggyback' && !pdu.path && !isZero(pdu.velocity)
  return cause !== 'key' && cause !== 'teleport'
}

/** Why a peer that holds an older PDU needs the newest by now, if it does. */
export function causeFor(rule: SendRule, peer: PeerState, roomMs: number): PduCause | undefined {
  const { pdu, settings } = rule
  const { shadow, looseness } = peer
  if (looseness === Infinity)
    return Math.floor(roomMs / HELD_REFRESH_MS) > Math.floor(peer.sentMs / HELD_REFRESH_MS)
      ? 'heartbeat'
      : undefined
  if (peer.crossedMs === Infinity && rule.errorOf(shadow) > looseness) peer.crossedMs = roomMs
  const waitMs = pdu.path && looseness > 1 ? rule.waitMs + farWaitMs(settings, looseness) : 0
  if (roomMs >= peer.crossedMs + waitMs) return 'position'
  if (isZero(pdu.velocity) && roomMs - pdu.timeMs >= LAST_WORD_MS) return 'rest'
  return roomMs - shadow.timeMs >= settings.heartbeatMs ? 'heartbeat' : undefined
}

/** Whether a peer is so distant that even a place in a packet that is leaving anyway would be wasted. */
export function isTooDistantToRide(rule: SendRule, { held, shadow, looseness }: PeerState): boolean {
  if (looseness === 1) return false
  return held === rule.pdu || looseness === Infinity || rule.errorOf(shadow) <= RIDE_SHARE * looseness
}

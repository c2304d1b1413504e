import type { Pdu } from '../../../protocol/pdu.js'
import { createPose } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import { distance } from '../../motion/vector.js'

/** By this age an acknowledgement has had its chance, and the ordinary repair is still far off. */
const ECHO_AGE_MS = 250
/** A PDU is echoed if a peer that missed it would by then have strayed this many thresholds. */
const STRAY_THRESHOLDS = 3
/** This soon after a key state, a lost PDU could hide the whole of a jump. */
const AFTER_KEY_MS = 500
const AFTER_KEY = [45, 90]
const ONCE = [ECHO_AGE_MS]
const NEVER: readonly number[] = []

const stale = createPose()
const fresh = createPose()

/**
 * The ages at which a PDU is sent again unasked, if it is still the newest and unacknowledged. Waiting to learn
 * of a loss is free and slow. That will do, unless the PDU before it would meanwhile lead far astray.
 */
export function echoAgesMs(
  previous: Pdu,
  pdu: Pdu,
  threshold: number,
  sinceKeyMs: number,
): readonly number[] {
  if (sinceKeyMs < AFTER_KEY_MS) return AFTER_KEY
  predict(previous, pdu.timeMs + ECHO_AGE_MS, stale)
  predict(pdu, pdu.timeMs + ECHO_AGE_MS, fresh)
  return distance(stale.position, fresh.position) > STRAY_THRESHOLDS * threshold ? ONCE : NEVER
}

import type { Pdu } from '../../../protocol/pdu.js'
import type { KindOptions, ReportedMotion } from '../../api/kinds.js'
import { distance, length } from '../../motion/vector.js'

/** Honest motion may run ahead of its top speed by this much travel, for its samples' times are not exact. */
const SLACK_S = 0.25
/** A PDU's velocity is an estimate, which overshoots where the motion starts and stops. */
const VELOCITY_MARGIN = 2

export type MotionLimits = Pick<KindOptions, 'maxSpeed' | 'checkMotion'>

function reported({ position, velocity, timeMs }: Pdu): ReportedMotion {
  return { position: { ...position }, velocity: { ...velocity }, timeMs }
}

/** Holds one entity's incoming PDUs to its kind's limits. */
export class MotionGuard {
  /** What is left of the slack, so that many small leaps cannot add up to a higher speed. */
  private slackS = SLACK_S

  constructor(
    private readonly limits: MotionLimits,
    /** Runs the user's code, and reports what it throws. */
    private readonly call: (run: () => void) => void,
  ) {}

  /** Why a PDU may not follow the last one that was accepted, if it may not. */
  objectTo(pdu: Pdu, last: Pdu): string | undefined {
    const { maxSpeed = Infinity, checkMotion } = this.limits
    const elapsedS = Math.abs(pdu.timeMs - last.timeMs) / 1000
    const leftS = this.slackS + elapsedS - distance(pdu.position, last.position) / maxSpeed
    if (leftS < 0 || length(pdu.velocity) > maxSpeed * VELOCITY_MARGIN)
      return `it moved faster than its kind's maxSpeed of ${maxSpeed}`

    let verdict: unknown
    if (checkMotion) this.call(() => (verdict = checkMotion(reported(pdu), reported(last))))
    if (typeof verdict === 'string') return verdict
    if (verdict === false) return "its kind's checkMotion refused it"
    if (pdu.timeMs > last.timeMs) this.slackS = Math.min(SLACK_S, leftS)
    return undefined
  }
}

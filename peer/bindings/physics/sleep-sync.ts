import type { Pose } from '../../api/motion.js'
import { length } from '../../motion/vector.js'
import { placeBody, type RigidBodyLike } from './body.js'

/** Within this gap a resting body is exactly where it should be. */
const EXACT_GAP_M = 0.002
/** A body that was put to sleep is not woken for less than this. */
const ASLEEP_GAP_M = 0.008
/** The most that overlap with its neighbours moves a resting body. A larger gap has another cause. */
export const OVERLAP_GAP_M = 0.04
const ROUND_MS = 1000
const STALLED_MS = 300
const CALM_M_PER_S = 0.05
/** Something awake is leaning on a body that wakes this often. It then sleeps when Rapier says so. */
const MAX_ATTEMPTS = 4

/**
 * Brings a follower to sleep where its owner's body sleeps. Bodies in a pile rest slightly inside each other,
 * and no force holds a copy there: the solver pushes it out. So the copy is placed, and put to sleep in the
 * next step, once Rapier has seen the move. One that is awake would wake the rest of its pile, so all
 * followers do this at the same moments.
 */
export class SleepSync {
  private round = 0
  private attempts = 0
  private roundsAsleep = 0
  private sleepsNext = false

  constructor(
    private readonly body: RigidBodyLike,
    private readonly metre: number,
  ) {}

  /** Call while the replica moves. */
  reset(): void {
    this.attempts = 0
    this.sleepsNext = false
  }

  /** Whether the body may fall asleep, or stay so, this far from its resting replica. */
  allows(gapM: number): boolean {
    if (this.attempts >= MAX_ATTEMPTS) return gapM < OVERLAP_GAP_M
    return gapM < (this.body.isSleeping() ? ASLEEP_GAP_M : EXACT_GAP_M)
  }

  /** Call while the replica rests. True if the body needs nothing more in this step. */
  step(rest: Readonly<Pose>, gapM: number, stalledMs: number, timeMs: number): boolean {
    const { body } = this
    const isCalm = gapM < OVERLAP_GAP_M && length(body.linvel()) < CALM_M_PER_S * this.metre
    if (this.sleepsNext) {
      this.sleepsNext = false
      if (isCalm && !body.isSleeping()) body.sleep()
      return isCalm
    }
    const round = Math.floor(timeMs / ROUND_MS)
    if (round === this.round) return false
    this.round = round
    this.roundsAsleep = body.isSleeping() ? this.roundsAsleep + 1 : 0
    if (this.roundsAsleep > MAX_ATTEMPTS) this.attempts = 0
    if (body.isSleeping()) {
      // Placing a neighbour wakes this one, which must then go back to sleep with it.
      this.sleepsNext = gapM < ASLEEP_GAP_M
      return this.sleepsNext
    }
    const isClosing = gapM > EXACT_GAP_M && stalledMs < STALLED_MS
    if (!isCalm || isClosing || this.attempts >= MAX_ATTEMPTS) return false

    placeBody(body, rest)
    this.attempts += 1
    this.sleepsNext = true
    return true
  }
}

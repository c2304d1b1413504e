import { numberCheck } from '../../api/check.js'

/** Physics that is further behind than this has been paused. */
const MAX_LAG_MS = 250
/** Lag that has lasted this long comes from steps that were dropped, and will not be made up. */
const LAG_WINDOW_MS = 500

/**
 * The time that a physics world has reached. Steps are evenly spaced even when frames are not, and when
 * several run in one frame, so it advances by the step and is only held to the real clock: the step that
 * comes closest to the present is taken to end at the present.
 */
export class StepClock {
  private leastLagMs = Number.POSITIVE_INFINITY
  private windowStartMs = Number.NEGATIVE_INFINITY
  private lastCallMs = Number.NEGATIVE_INFINITY
  private stepsInFrame = 0

  /** It starts when the bodies were put in place, since no step can tell how many follow it in its frame. */
  constructor(private timeMs: number) {}

  /** Returns the time at which the coming step ends. */
  advance(dtS: number, nowMs: number): number {
    const dtMs = dtS * 1000
    const startsFrame = nowMs - this.lastCallMs > dtMs / 2
    const hasStepped = this.stepsInFrame > 0
    // The first window is the first frame, so a wait before it is made up at once.
    const isFirstFrame = this.windowStartMs === Number.NEGATIVE_INFINITY
    const windowEnds = isFirstFrame ? startsFrame && hasStepped : nowMs - this.windowStartMs > LAG_WINDOW_MS
    if (windowEnds) {
      this.timeMs += Math.min(this.leastLagMs, MAX_LAG_MS)
      this.leastLagMs = Number.POSITIVE_INFINITY
      this.windowStartMs = nowMs
    }

    this.timeMs = Math.min(this.timeMs + dtMs, nowMs)
    if (nowMs - this.timeMs > MAX_LAG_MS) {
      // Leaves room for as many steps as the frame before the pause had.
      const stepsToCome = hasStepped ? this.stepsInFrame - 1 : 0
      this.timeMs = nowMs - Math.min(stepsToCome * dtMs, MAX_LAG_MS)
    }
    this.stepsInFrame = startsFrame ? 1 : this.stepsInFrame + 1
    this.lastCallMs = nowMs
    this.leastLagMs = Math.min(this.leastLagMs, nowMs - this.timeMs)
    return this.timeMs
  }
}

export const checkStep = numberCheck('a number of seconds such as 1 / 60', (dtS) => dtS >= 0 && dtS <= 1)

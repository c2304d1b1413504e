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
  private timeMs = Number.NEGATIVE_INFINITY
  private leastLagMs = Number.POSITIVE_INFINITY
  private windowStartMs = 0

  /** Returns the time at which the coming step ends. */
  advance(dtS: number, nowMs: number): number {
    if (nowMs - this.windowStartMs > LAG_WINDOW_MS) {
      this.timeMs += Math.min(this.leastLagMs, MAX_LAG_MS)
      this.leastLagMs = Number.POSITIVE_INFINITY
      this.windowStartMs = nowMs
    }
    this.timeMs += dtS * 1000
    if (this.timeMs > nowMs || nowMs - this.timeMs > MAX_LAG_MS) this.timeMs = nowMs
    this.leastLagMs = Math.min(this.leastLagMs, nowMs - this.timeMs)
    return this.timeMs
  }
}

export const checkStep = numberCheck('a number of seconds such as 1 / 60', (dtS) => dtS >= 0 && dtS <= 1)

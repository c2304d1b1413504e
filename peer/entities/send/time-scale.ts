/** A sample may say that it is this old, or this far ahead of its frame. */
const MAX_AGE_MS = 60_000
const MAX_LEAD_MS = 250
/** Samples that come this often, and are older than this, come from a game loop with a clock of its own. */
const FRAME_LIKE_STEP_MS = 90
const MAX_FRAME_AGE_MS = 1000

/**
 * Puts the times that come with one entity's samples on the local clock. They should be on it already. But programs
 * also pass `Date.now()` or the time since their scene began, and those are shifted so that the first of them is now.
 */
export class TimeScale {
  private shiftMs = 0
  private lastGivenMs = -Infinity

  constructor(private readonly onShift: () => void) {}

  /** A frame or step that runs late is itself in the past, hence `nowMs`. A feed is believed however often it comes. */
  toLocal(givenMs: number, frameMs: number, nowMs: () => number, isFeed: boolean): number {
    const stepMs = givenMs - this.lastGivenMs
    this.lastGivenMs = givenMs
    const isFrameLike = !isFeed && (this.shiftMs !== 0 || (stepMs > 0 && stepMs < FRAME_LIKE_STEP_MS))
    const isPlausible = (timeMs: number): boolean =>
      timeMs > frameMs - (isFrameLike ? MAX_FRAME_AGE_MS : MAX_AGE_MS) &&
      (timeMs < frameMs + MAX_LEAD_MS || timeMs < nowMs() + MAX_LEAD_MS)
    const shiftedMs = givenMs + this.shiftMs
    // A shift that one stall caused must not outlive it.
    if (Math.abs(givenMs - frameMs) <= Math.abs(shiftedMs - frameMs) || !isPlausible(shiftedMs)) {
      this.shiftMs = isPlausible(givenMs) ? 0 : frameMs - givenMs
      if (this.shiftMs !== 0) this.onShift()
    }
    return givenMs + this.shiftMs
  }
}

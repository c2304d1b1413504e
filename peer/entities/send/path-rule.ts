// For a preset that sends its path: a PDU is not sent as a threshold is crossed, but waits for more of the path, and
// then tells how the entity got there. Times are local, unless named otherwise.
import type { MotionState } from '../../../protocol/pdu.js'
import type { PduPath } from '../../../protocol/pdu-path.js'
import type { PduCause } from '../../api/motion.js'
import { PRESETS, type SettingsInForce } from '../settings.js'
import type { SampleTracker } from './sample-tracker.js'
import { Trail } from './trail.js'
import { nearWaitMs } from './wait.js'

/** A PDU's path may miss a sample by this share of the thresholds, and starts this long before the error did. */
const PATH_SHARE = 1 / 3
const PATH_LEAD_MS = 60
/** A wait ends with a sample, if one comes within this long of its end. Receivers allow that much. */
const SAMPLE_GRACE_MS = 4
/** A pointer that had no event for this long stood still, until a frame before the next. */
const POINTER_PAUSE_MS = 50
/** A character that is moved less often than this is moved by events, and has stopped between them. */
const LONGEST_STEP_MS = 100
const FRAME_MS = 1000 / 60

export class PathRule {
  /** The samples since the last PDU. */
  trail = new Trail()
  /** Set from the time at which a threshold was crossed, while the PDU waits. */
  crossed: { cause: PduCause; localMs: number } | undefined
  waitMs = 0
  /** How old the last sample was when it came. */
  private sampleAgeMs = 0

  constructor(
    private readonly settings: Readonly<SettingsInForce>,
    private readonly samples: SampleTracker,
  ) {}

  get waitsUntilMs(): number {
    if (!this.crossed) return Infinity
    return this.crossed.localMs + this.waitMs + SAMPLE_GRACE_MS * Math.sign(this.waitMs)
  }

  /** Whether the entity stood still until a sample at this time. Ask before that is taken. */
  hasPaused(localMs: number): boolean {
    const { samples } = this
    return (
      samples.resting || (this.settings.preset === 'pointer' && localMs - samples.timeMs > POINTER_PAUSE_MS)
    )
  }

  /** Adds the last sample, which was true at `roomMs`. */
  extend(roomMs: number, hasPaused: boolean, callMs: number): void {
    const { timeMs, intervalMs, pose } = this.samples
    this.sampleAgeMs = Math.max(callMs - timeMs, 0)
    if (hasPaused) this.trail.stay(roomMs - (this.settings.preset === 'feed' ? intervalMs : FRAME_MS))
    this.trail.add(roomMs, pose, this.waitMs + PATH_LEAD_MS)
  }

  /** The sample of `roomMs` was the last. Without this the spline would spread its step over the whole pause. */
  stop(roomMs: number): void {
    this.trail.stay(roomMs + FRAME_MS)
  }

  /** Starts the wait if there is a `cause`, and returns that once the wait is over. */
  due(cause: PduCause | undefined, nowMs: number): PduCause | undefined {
    if (cause) this.crossed ??= { cause, localMs: nowMs }
    const { waitsUntilMs } = this
    const hasLastSample = this.samples.timeMs + this.sampleAgeMs >= waitsUntilMs - 2 * SAMPLE_GRACE_MS
    return hasLastSample || nowMs >= waitsUntilMs ? this.crossed?.cause : undefined
  }

  /** The path that leads to a PDU's state. The next one waits as long as suits this many `viewers`. */
  take(state: MotionState, viewers: number, isCoasting: boolean): PduPath {
    const { preset, threshold, angleThreshold } = this.settings
    // What coasts has gone by its prediction, and not by a spline through its few samples.
    if (isCoasting) this.trail = new Trail()
    const { endsInJump } = this.trail
    const tolerance = { distance: threshold * PATH_SHARE, angle: angleThreshold * PATH_SHARE }
    const points = this.trail.take(state, state.predictor !== 'hold', tolerance)
    // An error shows only at the next sample. A pointer's come a frame apart, or else it is not moving.
    const { intervalMs, patienceMs } = this.samples
    const stepMs = preset === 'pointer' ? 0 : Math.min(intervalMs, LONGEST_STEP_MS)
    const nextFixMs = intervalMs > 0 ? patienceMs : PRESETS.feed.holdMs
    const nextSampleMs = preset === 'feed' ? nextFixMs : stepMs || FRAME_MS
    this.waitMs = nearWaitMs(this.settings, viewers, stepMs)
    this.crossed = undefined
    return { points, endsInJump, holdMs: this.sampleAgeMs + this.waitMs + nextSampleMs }
  }
}

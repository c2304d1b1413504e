import { minmod, type TimedState } from '../channel.js'

/** Rates are measured over windows of this length, which evens out the jitter of frames. */
const WINDOW_MS = 45
/** A change that comes sooner than this after the one before replaces it. */
const LEAST_STEP_MS = 4
const FRAME_MS = 1000 / 60
/** Changes further apart than this are separate events. */
const LONGEST_STEP_MS = 250
/** An unchanged value is a stale reading, and not a stop, for this many of the last intervals. */
const STALE_INTERVALS = 1.75

interface Sample {
  timeMs: number
  value: number
}

/** The recent changes of a numeric channel, and the rates that they show. */
export class ChannelTracker {
  /** Oldest first; never empty. */
  private samples: Sample[]

  constructor(value: number, timeMs: number) {
    this.samples = [{ timeMs, value }]
  }

  /** The last change. */
  get last(): Readonly<Sample> {
    return this.samples.at(-1) as Sample
  }

  /** The time between the last two changes; 0 if they were not part of one movement. */
  get stepMs(): number {
    return this.last.timeMs - (this.samples.at(-2) ?? this.last).timeMs
  }

  isStoppedAt(timeMs: number): boolean {
    return timeMs - this.last.timeMs > STALE_INTERVALS * Math.max(this.stepMs, FRAME_MS)
  }

  add(value: number, timeMs: number): void {
    const { samples, last } = this
    if (value === last.value) return
    if (timeMs - last.timeMs > LONGEST_STEP_MS) this.restart(value, timeMs)
    else if (timeMs - last.timeMs < LEAST_STEP_MS) samples.splice(-1, 1, { timeMs: last.timeMs, value })
    else samples.push({ timeMs, value })
    while (samples.length > 4 && (samples[1] as Sample).timeMs < timeMs - 3 * WINDOW_MS) samples.shift()
  }

  restart(value: number, timeMs: number): void {
    this.samples = [{ timeMs, value }]
  }

  /** The state at the last change. */
  estimate(): TimedState {
    const { timeMs, value } = this.last
    const [before, previous] = [this.samples.at(-3), this.samples.at(-2)]
    if (!before || !previous) return { timeMs, value, rate: 0, acceleration: 0 }
    const spanMs = timeMs - (this.samples[0] as Sample).timeMs
    const windowMs = Math.min(Math.max(WINDOW_MS, this.stepMs), spanMs / 3)
    const seconds = windowMs / 1000
    const [newest = 0, middle = 0, oldest = 0] = [0, 1, 2].map((back) => {
      const endMs = timeMs - back * windowMs
      return (this.valueAt(endMs) - this.valueAt(endMs - windowMs)) / seconds
    })
    const acceleration = minmod(newest - middle, middle - oldest) / seconds
    // A jump within the window is no rate, unless the last two changes both bear it out.
    const limit = 2 * minmod(slope(previous, this.last), slope(before, previous))
    return { timeMs, value, rate: minmod(newest + (acceleration * seconds) / 2, limit), acceleration }
  }

  private valueAt(timeMs: number): number {
    const index = Math.max(
      this.samples.findIndex((sample) => sample.timeMs >= timeMs),
      1,
    )
    const [a, b] = this.samples.slice(index - 1) as [Sample, Sample]
    return a.value + (slope(a, b) * (timeMs - a.timeMs)) / 1000
  }
}

function slope(a: Readonly<Sample>, b: Readonly<Sample>): number {
  return (1000 * (b.value - a.value)) / (b.timeMs - a.timeMs)
}

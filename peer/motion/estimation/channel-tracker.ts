import { minmod } from '../channel.js'

/** Rates are measured over windows of this length, which evens out the jitter of frames. */
const WINDOW_MS = 45
/** A change that comes sooner than this after the one before replaces it. */
const LEAST_STEP_MS = 4
const FRAME_MS = 1000 / 60
/** Changes further apart than this are separate events. */
const LONGEST_STEP_MS = 250
/** An unchanged value is a stale reading, and not a stop, for this many of the last intervals. */
const STALE_INTERVALS = 1.75
/** A jump misses the line through the last two changes by this many times the size of the recent ones. */
const JUMP_STEPS = 4
const STEP_SIZE_KEPT = 0.8
/** What follows a jump within this time is the next frame of something fast, whichever way it goes. */
const NEXT_FRAME_MS = 40

/** The recent changes of a numeric channel, and the rates that they show. Its fields start as fractions, so that V8 keeps them as such. */
export class ChannelTracker {
  /** The last change. */
  value = 0.5
  timeMs = 0.5
  /** The time between the last two changes; 0 if they were not part of one movement. */
  stepMs = 0.5
  /** As of the last call of `estimate`. */
  rate = 0.5
  acceleration = 0.5
  /** Pairs of a time and a value, oldest first; never empty. Objects would box each of those numbers. */
  private readonly samples: number[] = []
  /** The largest of the recent changes, which fades with each further one. */
  private stepSize = 0.5
  /** The last change if it was a jump, or else 0. */
  private jump = 0.5

  constructor(value: number, timeMs: number) {
    this.restart(value, timeMs)
  }

  isStoppedAt(timeMs: number): boolean {
    return timeMs - this.timeMs > STALE_INTERVALS * Math.max(this.stepMs, FRAME_MS)
  }

  /** Returns whether it was a jump: a change of over `leastJump` that is no part of a movement. */
  add(value: number, timeMs: number, leastJump: number): boolean {
    const { samples } = this
    const change = value - this.value
    if (change === 0) return false
    const stepMs = timeMs - this.timeMs
    const isJump = this.isJump(change, stepMs, leastJump)
    if (isJump || stepMs > LONGEST_STEP_MS) {
      this.restart(value, timeMs)
    } else if (stepMs < LEAST_STEP_MS) {
      samples[samples.length - 1] = this.value = value
    } else {
      samples.push(timeMs, value)
      this.value = value
      this.timeMs = timeMs
      this.stepMs = stepMs
      if (samples.length > 32 && this.timeAt(8) < timeMs - 3 * WINDOW_MS) samples.splice(0, 16)
    }
    this.jump = isJump ? change : 0
    if (!isJump) this.stepSize = Math.max(Math.abs(change), this.stepSize * STEP_SIZE_KEPT)
    return isJump
  }

  restart(value: number, timeMs: number): void {
    this.samples.length = 0
    this.samples.push(timeMs, value)
    this.value = value
    this.timeMs = timeMs
    this.stepMs = this.stepSize = this.jump = 0
  }

  /** Works out `rate` and `acceleration` at the last change. */
  estimate(): void {
    const last = this.samples.length / 2 - 1
    this.rate = this.acceleration = 0
    if (last < 2) return
    const { timeMs, value } = this
    const windowMs = Math.min(Math.max(WINDOW_MS, this.stepMs), (timeMs - this.timeAt(0)) / 3)
    const seconds = windowMs / 1000
    const one = this.valueBefore(windowMs)
    const two = this.valueBefore(2 * windowMs)
    const three = this.valueBefore(3 * windowMs)
    const acceleration = minmod(value - 2 * one + two, one - 2 * two + three) / seconds ** 2
    // A leap within the window is no rate, unless the last two changes both bear it out.
    const limit = 2000 * minmod(this.slopeTo(last), this.slopeTo(last - 1))
    this.rate = minmod((value - one) / seconds + (acceleration * seconds) / 2, limit)
    this.acceleration = acceleration
  }

  private isJump(change: number, stepMs: number, leastJump: number): boolean {
    if (Math.abs(change) <= leastJump) return false
    if (stepMs > LONGEST_STEP_MS) return true
    // Two jumps in a row the same way are a movement.
    if (this.jump !== 0) return stepMs < LEAST_STEP_MS || (stepMs > NEXT_FRAME_MS && change * this.jump < 0)
    if (Math.abs(change) <= JUMP_STEPS * this.stepSize) return false
    const last = this.samples.length / 2 - 1
    // After a frame that came late, a long step is only the usual speed.
    const surprise = Math.abs(change - (last > 0 ? this.slopeTo(last) * stepMs : 0))
    return surprise > Math.max(leastJump, JUMP_STEPS * this.stepSize)
  }

  private timeAt(index: number): number {
    return this.samples[2 * index] as number
  }

  /** Per millisecond, from the sample before. */
  private slopeTo(index: number): number {
    const rise = (this.samples[2 * index + 1] as number) - (this.samples[2 * index - 1] as number)
    return rise / (this.timeAt(index) - this.timeAt(index - 1))
  }

  private valueBefore(agoMs: number): number {
    const timeMs = this.timeMs - agoMs
    let index = this.samples.length / 2 - 1
    while (index > 1 && this.timeAt(index - 1) >= timeMs) index--
    return (this.samples[2 * index + 1] as number) - this.slopeTo(index) * (this.timeAt(index) - timeMs)
  }
}

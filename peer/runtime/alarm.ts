/** How many times in a row the alarm may ring from a microtask before it lets the event loop turn. */
const MAX_MICROTASK_RINGS = 64
/** `setTimeout` fires at once when given more than 2³¹ − 1 ms. */
const MAX_DELAY_MS = 3_600_000

/** One pending wake-up: starting it again replaces the last. */
export interface Timer {
  start(delayMs: number, wake: () => void): void
  /** Also frees what the timer holds. */
  stop(): void
}

/** The environment's own timer, which a hidden tab slows to once a second. */
export function createPlainTimer(): Timer {
  let timeout: ReturnType<typeof setTimeout> | undefined
  return {
    start(delayMs, wake) {
      clearTimeout(timeout)
      timeout = setTimeout(wake, delayMs)
    },
    stop: () => clearTimeout(timeout),
  }
}

/** `Platform.setAlarm` on real time. It starts every timer it has, and the first to wake it wins. */
export class Alarm {
  private atMs = Infinity
  private callback: (() => void) | undefined
  private timersDueMs = Infinity
  private microtaskQueued = false
  private microtaskRings = 0
  private closed = false

  constructor(private readonly timers: readonly Timer[]) {}

  set(atMs: number, callback: () => void): void {
    if (this.closed) return
    this.atMs = atMs
    this.callback = callback
    this.arm()
  }

  close(): void {
    this.closed = true
    this.atMs = Infinity
    this.callback = undefined
    for (const timer of this.timers) timer.stop()
  }

  private arm(): void {
    if (this.atMs === Infinity || this.microtaskQueued) return
    const nowMs = performance.now()
    if (this.atMs <= nowMs && this.microtaskRings < MAX_MICROTASK_RINGS) {
      this.microtaskQueued = true
      this.microtaskRings++
      queueMicrotask(this.onMicrotask)
    } else if (this.atMs < this.timersDueMs) {
      // Timers that are due sooner are left running: waking early is cheaper than restarting them.
      this.timersDueMs = this.atMs
      const delayMs = Math.min(Math.max(Math.ceil(this.atMs - nowMs), 0), MAX_DELAY_MS)
      for (const timer of this.timers) timer.start(delayMs, this.onTimer)
    }
  }

  private readonly onMicrotask = (): void => {
    this.microtaskQueued = false
    this.ringIfDue()
  }

  private readonly onTimer = (): void => {
    this.timersDueMs = Infinity
    this.microtaskRings = 0
    this.ringIfDue()
  }

  private ringIfDue(): void {
    if (performance.now() < this.atMs) {
      this.arm()
      return
    }
    this.atMs = Infinity
    this.callback?.()
  }
}

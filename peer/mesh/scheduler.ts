import type { Platform } from './platform.js'

/** An alarm this late means that the node was not running: a frozen tab, a debugger, a laptop's lid. */
const STALL_MS = 1000

/** Runs the node's one poll: after any input, and at the time that the last poll asked for. */
export class Scheduler {
  isStopped = false
  private alarmMs = Infinity
  private lastDeadlineMs = Infinity
  private isPolling = false
  private isWoken = false

  constructor(
    private readonly platform: Platform,
    private readonly poll: (localMs: number, stalledMs: number) => number,
  ) {}

  /** However often this is called in one frame, the frame's work leaves in one batch of packets. */
  wake(): void {
    if (this.isWoken || this.isStopped) return
    this.isWoken = true
    if (!this.isPolling) this.setAlarm(this.platform.now())
  }

  /** For work that a poll under way will still get to. */
  wakeUnlessPolling(): void {
    if (!this.isPolling) this.wake()
  }

  stop(): void {
    this.isStopped = true
    this.setAlarm(Infinity)
  }

  private readonly ring = (): void => {
    if (this.isStopped) return
    const localMs = this.platform.now()
    const lateMs = localMs - Math.min(this.lastDeadlineMs, this.alarmMs)
    this.isWoken = false
    this.isPolling = true
    let nextMs = localMs + STALL_MS
    try {
      nextMs = this.poll(localMs, lateMs > STALL_MS ? lateMs : 0)
    } finally {
      this.isPolling = false
      // Polling again with no new input and no time passed could only spin.
      this.lastDeadlineMs = nextMs > localMs ? nextMs : localMs + 1
      if (!this.isStopped) this.setAlarm(this.isWoken ? localMs : this.lastDeadlineMs)
    }
  }

  private setAlarm(atMs: number): void {
    this.alarmMs = atMs
    this.platform.setAlarm(atMs, this.ring)
  }
}

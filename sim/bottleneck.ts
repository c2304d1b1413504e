/** A router holds about this long a queue, and drops what does not fit. */
const MAX_QUEUE_MS = 1000
const LEAST_QUEUE_BYTES = 16 * 1024

/** A line of limited capacity behind a router's queue, which no sender can see into. */
export class Bottleneck {
  private busyUntilMs = 0

  constructor(private readonly bytesPerS: () => number) {}

  /** When a packet that reaches it at `atMs` has crossed it, or `Infinity` if it is dropped. */
  cross(atMs: number, wireBytes: number): number {
    const bytesPerMs = this.bytesPerS() / 1000
    if (bytesPerMs === Infinity || atMs === Infinity) return atMs
    if (this.busyUntilMs - atMs > Math.max(MAX_QUEUE_MS, LEAST_QUEUE_BYTES / bytesPerMs)) return Infinity
    this.busyUntilMs = Math.max(atMs, this.busyUntilMs) + wireBytes / bytesPerMs
    return this.busyUntilMs
  }
}

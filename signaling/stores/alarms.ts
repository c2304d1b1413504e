/** At most one timer for each room. */
export class Alarms {
  private readonly timers = new Map<string, NodeJS.Timeout>()

  constructor(private readonly ring: (key: string) => void) {}

  /** Replaces the room's alarm; `Infinity` cancels it. */
  set(key: string, delayMs: number): void {
    clearTimeout(this.timers.get(key))
    this.timers.delete(key)
    if (delayMs === Infinity) return
    const timer = setTimeout(() => {
      this.timers.delete(key)
      this.ring(key)
    }, Math.ceil(delayMs))
    this.timers.set(key, timer.unref())
  }

  clear(): void {
    for (const timer of this.timers.values()) clearTimeout(timer)
    this.timers.clear()
  }
}

import { TICK_MS } from '../../protocol/ledger.js'

/** No sound tick is further off. A clock that was wrong when it stamped one must not stop the room. */
const MAX_WAIT_MS = 10_000

interface Effect {
  index: number
  tick: number
  arrivedAtMs: number
  run: (lateMs: number) => void
}

/** Holds the effects of final entries until their tick, and runs them in the order of the log. */
export class Timeline {
  private effects: Effect[] = []
  private next = 0

  constructor(
    private readonly roomNow: () => number,
    /** How long after its time this node runs a tick. */
    readonly behindMs: number,
  ) {}

  get tick(): number {
    return Math.floor((this.roomNow() - this.behindMs) / TICK_MS)
  }

  /** The index of the first entry that has not run, if any is waiting. */
  get firstWaiting(): number | undefined {
    return this.effects[this.next]?.index
  }

  add(index: number, tick: number, run: Effect['run']): void {
    this.effects.push({ index, tick, arrivedAtMs: this.roomNow(), run })
  }

  /** Runs the effects that are due at a room time, and returns the time of the next. */
  runUntil(roomMs: number): number {
    for (let effect = this.effects[this.next]; effect; effect = this.effects[this.next]) {
      const dueMs = Math.min(effect.tick * TICK_MS, effect.arrivedAtMs + MAX_WAIT_MS) + this.behindMs
      if (roomMs < dueMs) {
        this.dropFinished()
        return dueMs
      }
      this.next++
      effect.run(Math.max(0, effect.arrivedAtMs - dueMs))
    }
    this.dropFinished()
    return Infinity
  }

  clear(): void {
    this.effects = []
    this.next = 0
  }

  private dropFinished(): void {
    if (this.next === 0) return
    this.effects = this.effects.slice(this.next)
    this.next = 0
  }
}

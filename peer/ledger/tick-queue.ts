import { TICK_MS } from '../../protocol/acts.js'

/** No sound tick is further off. A clock that was wrong when it stamped one must not stop the room. */
const MAX_WAIT_MS = 10_000

interface Effect {
  tick: number
  arrivedAtMs: number
  run: (lateMs: number) => void
}

/** Holds the effects of final entries until their tick, and runs them in the order of the log. */
export class TickQueue {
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

  add(tick: number, run: Effect['run']): void {
    this.effects.push({ tick, arrivedAtMs: this.roomNow(), run })
  }

  /** The room time at which the next effect is due. */
  get nextMs(): number {
    const effect = this.effects[this.next]
    return effect
      ? Math.min(effect.tick * TICK_MS, effect.arrivedAtMs + MAX_WAIT_MS) + this.behindMs
      : Infinity
  }

  /** Runs the next effect if it is due at a room time, and returns whether it was. */
  runNext(roomMs: number): boolean {
    const { nextMs } = this
    const effect = this.effects[this.next]
    if (!effect || roomMs < nextMs) {
      this.dropFinished()
      return false
    }
    this.next++
    effect.run(Math.max(0, effect.arrivedAtMs - nextMs))
    return true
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

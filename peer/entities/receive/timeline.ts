import { Deadlines } from '../../deadlines.js'

/** Past either limit an entity's changes happen at once: early, but in order and with nothing lost. */
const MAX_CHANGES_PER_ENTITY = 1024
const MAX_WAITING_BYTES = 32 * 1024 * 1024
/** A delay that slews makes a change due a little sooner or later than planned. */
const RECHECK_MS = 50

interface Change {
  atMs: number
  bytes: number
  apply(): void
}

/** Something that is drawn in the past. */
export interface Delayed {
  delayAt(roomMs: number): number
}

/** Holds whatever happens to a delayed replica until the moment at which it happened is drawn. */
export class Timeline {
  private readonly changes = new Map<Delayed, Change[]>()
  private readonly deadlines = new Deadlines<Delayed>()
  private waitingBytes = 0

  constructor(private readonly mesh: { roomNow(): number; wake(): void }) {}

  /** One entity's changes keep their order, whatever their times. With no delay, it is applied in this call. */
  add(entity: Delayed, atMs: number | undefined, apply: () => void, bytes = 0): void {
    const roomMs = this.mesh.roomNow()
    const changes = this.changes.get(entity) ?? []
    this.changes.set(entity, changes)
    changes.push({ atMs: Math.min(atMs ?? roomMs, roomMs), bytes, apply })
    this.waitingBytes += bytes
    if (changes.length > MAX_CHANGES_PER_ENTITY || this.waitingBytes > MAX_WAITING_BYTES) this.flush(entity)
    else this.advance(entity, roomMs)
    if (changes.length > 0) this.mesh.wake()
  }

  /** Applies all that waits for an entity, for it is about to be this node's own, or to start a new life. */
  flush(entity: Delayed): void {
    this.advance(entity, Infinity)
  }

  /** Applies what is due, and returns the room time at which something next may be. */
  poll(roomMs: number): number {
    for (const entity of this.deadlines.takeDue(roomMs)) this.advance(entity, roomMs)
    return this.deadlines.nextMs
  }

  private advance(entity: Delayed, roomMs: number): void {
    const changes = this.changes.get(entity) ?? []
    for (let change = changes[0]; change; change = changes[0]) {
      const dueMs = roomMs === Infinity ? -Infinity : change.atMs + entity.delayAt(roomMs)
      if (dueMs > roomMs) {
        this.deadlines.set(entity, Math.min(dueMs, roomMs + RECHECK_MS))
        return
      }
      changes.shift()
      this.waitingBytes -= change.bytes
      change.apply()
    }
    this.changes.delete(entity)
    this.deadlines.set(entity, Infinity)
  }
}

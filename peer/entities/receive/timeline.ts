import type { NodeId } from '../../../protocol/signaling.js'
import { Deadlines } from '../../deadlines.js'

/** Past either limit an entity's changes happen at once: early, but in order and with nothing lost. */
const MAX_CHANGES_PER_ENTITY = 1024
const MAX_WAITING_BYTES = 32 * 1024 * 1024
/** A delay that slews makes a change due a little sooner or later than planned. */
const RECHECK_MS = 50
/** A feed may be drawn a minute late. Rather than hold a message for that, what it waits for happens early. */
const MAX_MESSAGE_WAIT_MS = 1500

interface Change {
  atMs: number
  bytes: number
  apply(): void
}

/** Something that is drawn in the past. */
export interface Delayed {
  delayAt(roomMs: number): number
}

/** A place in a sender's line: a message, or a change to an entity that the messages after it must not overtake. */
interface Turn {
  /** Undefined once the change has happened. */
  awaited?: Delayed | undefined
  deliver?(): void
}

/** What one sender has said, from its oldest change that is not drawn yet. Each message in it has a time limit. */
class Line implements Delayed {
  readonly turns = new Set<Turn>()

  delayAt(): number {
    return MAX_MESSAGE_WAIT_MS
  }

  /** Returns whether that delivered a message. */
  moveUp(): boolean {
    let hasDelivered = false
    for (const turn of this.turns) {
      if (turn.awaited) break
      this.turns.delete(turn)
      turn.deliver?.()
      hasDelivered ||= turn.deliver !== undefined
    }
    return hasDelivered
  }
}

/** Holds whatever happens to a delayed replica until the moment at which it happened is drawn. */
export class Timeline {
  private readonly changes = new Map<Delayed, Change[]>()
  private readonly deadlines = new Deadlines<Delayed>()
  private readonly lines = new Map<NodeId, Line>()
  private waitingBytes = 0
  /** Until the next poll: a message is in the queue of events, and its listener must find the entities as they are. */
  private isPaused = false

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

  /** As `add`, for a change that its sender's later messages may speak of. */
  addInTurn(
    senderId: NodeId,
    entity: Delayed,
    atMs: number | undefined,
    apply: () => void,
    bytes: number,
  ): void {
    const line = this.lines.get(senderId) ?? new Line()
    const turn: Turn = { awaited: entity }
    this.lines.set(senderId, line)
    line.turns.add(turn)
    const applyInTurn = (): void => {
      apply()
      turn.awaited = undefined
      if (line.moveUp()) this.isPaused = true
    }
    this.add(entity, atMs, applyInTurn, bytes)
  }

  /** Delivers a reliable message once all that its sender did before it has happened. */
  addMessage(senderId: NodeId, deliver: () => void, bytes: number): void {
    const line = this.lines.get(senderId)
    if (!line?.turns.size) {
      deliver()
      return
    }
    const turn: Turn = { deliver }
    line.turns.add(turn)
    this.add(line, undefined, () => this.hurry(line, turn), bytes)
  }

  /** A sender has gone, and its messages must come before the news of that. */
  close(senderId: NodeId): void {
    const line = this.lines.get(senderId)
    this.lines.delete(senderId)
    if (line) this.flush(line)
  }

  /** Applies all that waits for an entity, for it is about to be this node's own, or to start a new life. */
  flush(entity: Delayed): void {
    this.advance(entity, Infinity)
  }

  shift(shiftMs: number): void {
    for (const changes of this.changes.values()) for (const change of changes) change.atMs += shiftMs
  }

  /** Applies what is due, and returns the room time at which something next may be. */
  poll(roomMs: number): number {
    this.isPaused = false
    for (const entity of this.deadlines.takeDue(roomMs)) this.advance(entity, roomMs)
    return this.deadlines.nextMs
  }

  private hurry(line: Line, turn: Turn): void {
    for (const first of line.turns) {
      if (!line.turns.has(turn)) return
      if (first.awaited) this.advance(first.awaited, Infinity, first)
    }
  }

  /** With a turn, it stops when the change that has it has happened. */
  private advance(entity: Delayed, roomMs: number, until?: Turn): void {
    const changes = this.changes.get(entity) ?? []
    for (let change = changes[0]; change; change = changes[0]) {
      // Its deadline still stands, for the rest.
      if (until && !until.awaited) return
      const dueMs = roomMs === Infinity ? -Infinity : change.atMs + entity.delayAt(roomMs)
      if (dueMs > roomMs || (this.isPaused && dueMs > -Infinity && entity.delayAt(roomMs) > 0)) {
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

import { copyJson } from '../../../protocol/json.js'
import type { Entry } from '../../../protocol/ledger.js'
import type { Result, ScheduledRecord } from '../../../protocol/ledger-operations.js'
import type { ScheduleOptions } from '../../api/world.js'
import { checkKey, checkLater, checkMs, checkOptions, copyData } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'
import { FULL } from '../tables.js'

/** An event stays in the table this long after its time, for a member that was asleep. */
const KEEP_MS = 10 * 60_000
/** Old events are swept out by one in this many entries. */
const SWEEP_EVERY = 16

/** Scheduled events: agreed once, then fired by each node's own clock. */
export class Schedule implements Rule {
  /** Those that have not fired here, the earliest last. */
  private unfired: ScheduledRecord[] = []

  constructor(private readonly ledger: Ledger) {}

  schedule(options: ScheduleOptions): Promise<void> {
    checkOptions(options, {
      type: checkLater,
      atMs: checkLater,
      source: checkKey,
      target: checkKey,
      data: checkLater,
    })
    const { type, atMs, source, target } = options
    checkKey('type', type)
    checkMs('atMs', atMs)
    this.ledger.checkIsPlayer('schedule')
    return this.ledger.request(options, {
      operation: { op: 'schedule', type, atMs, source, target, data: copyData(options.data) },
      read: () => undefined,
    })
  }

  apply({ operation, from, player, atMs: orderedAtMs }: Entry, index: number): Result | undefined {
    if (operation.op !== 'schedule') return undefined
    const { schedule } = this.ledger.tables
    if (schedule.isFull) this.sweep(orderedAtMs)
    else if (index % SWEEP_EVERY === 0) this.sweep(orderedAtMs - KEEP_MS)
    if (schedule.isFull) return FULL

    const { type, atMs, source, target, data } = operation
    const event = { type, atMs, source, target, data, from, player, orderedAtMs }
    schedule.set(String(index), event)
    this.insert(event)
    return true
  }

  restore({ before, fromIndex, isReset }: Restoration): void {
    if (isReset) {
      this.restoreAfterReset(new Map(before.schedule))
      return
    }
    for (const [index, event] of this.ledger.tables.schedule.list()) {
      const wasOverAtJoining = Math.max(event.atMs, event.orderedAtMs) < this.ledger.joinedAtMs
      if (Number(index) > fromIndex && !wasOverAtJoining) this.insert(event)
    }
  }

  poll(roomMs: number): number {
    for (let event = this.unfired.at(-1); event; event = this.unfired.at(-1)) {
      const { type, atMs, source, target, data, from, player: playerId = from } = event
      if (roomMs < atMs) return atMs
      this.unfired.pop()
      const lateMs = roomMs - atMs
      this.ledger.emit('scheduled', {
        type,
        atMs,
        source,
        target,
        data: copyJson(data),
        from,
        playerId,
        lateMs,
      })
    }
    return Infinity
  }

  /** What both ledgers hold fires only if it has not yet. The rest is news whatever its time, which may have started again. */
  private restoreAfterReset(before: Map<string, ScheduledRecord>): void {
    const unfired = new Set(this.unfired.splice(0))
    for (const [index, event] of this.ledger.tables.schedule.list()) {
      const known = before.get(index)
      if (known?.orderedAtMs !== event.orderedAtMs || unfired.has(known)) this.insert(event)
    }
  }

  private insert(event: ScheduledRecord): void {
    const place = this.unfired.findIndex(({ atMs }) => atMs <= event.atMs)
    this.unfired.splice(place < 0 ? this.unfired.length : place, 0, event)
  }

  private sweep(beforeMs: number): void {
    const { schedule } = this.ledger.tables
    for (const [index, { atMs }] of schedule.list()) {
      if (atMs < beforeMs) schedule.delete(index)
    }
  }
}

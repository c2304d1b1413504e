import { copyJson } from '../../protocol/json.js'
import type { ScheduleOptions } from '../api/world.js'
import { Deadlines } from '../deadlines.js'
import { PASS } from '../ledger/log/requests.js'
import { checkKey, checkLater, checkMs, checkOptions, copyData } from './arguments.js'
import { answer, checkIsPlayer, type WorldContext } from './context.js'
import { lastMomentOf } from './rules/schedule.js'

/** Scheduled events: agreed once, then fired by each node's own clock. */
export class Schedule {
  private readonly unfired = new Deadlines<string>()
  private readonly fired = new Set<string>()
  private isHeld = false
  private joinedAtMs = Infinity
  private formerJoinedAtMs = Infinity

  constructor(private readonly world: WorldContext) {}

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
    checkIsPlayer(this.world, 'schedule')
    const { mesh, ledger } = this.world
    const data = copyData(options.data)
    const unheard = mesh.view?.members.filter((node) => node !== mesh.id && !ledger.hears(node))
    return ledger.request(
      options,
      { op: 'schedule', type, atMs, source, target, data, unheard: unheard?.length ? unheard : undefined },
      answer(this.world, () => undefined),
    )
  }

  /** What was over before this node joined is no event for it. The second is of a world that gave way, and on its clock. */
  join(joinedAtMs: number, formerJoinedAtMs: number): void {
    this.joinedAtMs = joinedAtMs
    this.formerJoinedAtMs = formerJoinedAtMs
  }

  show(id: string): void {
    const event = this.world.tables.schedule.get(id)
    if (!event) this.fired.delete(id)
    const isOwed =
      event &&
      !this.fired.has(id) &&
      (lastMomentOf(event) >= this.joinedAtMs ||
        event.unheard?.includes(this.world.mesh.id) ||
        (event.formerMs ?? -Infinity) >= this.formerJoinedAtMs)
    this.unfired.set(id, isOwed ? event.atMs : Infinity)
  }

  /** The clock may have stepped for an entry that is still on its way, and that moves the events by as much. */
  holdUntilCaughtUp(): void {
    if (this.isHeld || this.unfired.nextMs === Infinity) return
    this.isHeld = true
    this.world.ledger.submit(PASS, () => {
      this.isHeld = false
    })
  }

  /** The host has gone back to a save, whose events are still to come. */
  forgetFired(): void {
    this.fired.clear()
  }

  poll(roomMs: number): number {
    if (this.isHeld) return Infinity
    const { tables, events } = this.world
    const due = this.unfired.takeDue(roomMs).flatMap((id) => {
      this.fired.add(id)
      return tables.schedule.get(id) ?? []
    })
    for (const event of due.sort((a, b) => a.atMs - b.atMs || a.number - b.number)) {
      const { type, atMs, source, target, data, from, player: playerId = from } = event
      events.emit('scheduled', {
        type,
        atMs,
        source,
        target,
        data: copyJson(data),
        from,
        playerId,
        lateMs: roomMs - atMs,
      })
    }
    return this.unfired.nextMs
  }
}

import type { EntityId } from '../../../peer/api/entity.js'
import { epochOf, finalOf, hasRow, isOrphaned } from '../inside.js'
import type { Player, Run } from '../run.js'

/** The invariants that hold at every moment, and not only once the room has healed. */
export class StepChecker {
  readonly problems: string[] = []
  private readonly rowsByEntry = new Map<string, string>()
  private readonly writers = new Map<string, Player>()
  private readonly last = new Map<Player, { order: readonly number[]; resets: number }>()

  constructor(private readonly run: Run) {}

  check(nowMs: number): void {
    for (const player of this.run.survivors) {
      this.checkRows(player)
      this.checkOrder(player)
      for (const id of player.room.owned.keys()) this.checkWriter(player, id)
      for (const [id, story] of this.run.entities) {
        if (hasRow(player.room, id)) story.holders.add(player)
        if (isOrphaned(player.room, id)) story.ended ??= { by: player, atMs: nowMs }
      }
    }
  }

  /** Rows and claims depend on the final log alone. */
  private checkRows({ name, room }: Player): void {
    const { entry, rows } = finalOf(room) ?? {}
    if (entry === undefined || rows === undefined) return
    if ((this.rowsByEntry.get(entry) ?? rows) !== rows)
      this.report(`${name} has other rows than another node as of entry ${entry}`)
    this.rowsByEntry.set(entry, rows)
  }

  /** An epoch has one writer. Two branches may each hand an entity on from one epoch, so that holds only without a fork. */
  private checkWriter(player: Player, id: EntityId): void {
    const tenure = `${id} in epoch ${epochOf(player.room, id)}`
    const writer = this.writers.get(tenure) ?? player
    if (writer !== player && !this.run.mayHaveForked)
      this.report(`${writer.name} and ${player.name} both owned ${tenure}`)
    this.writers.set(tenure, player)
  }

  /** What a node has shown as final only grows, until it is told `reset`. Even then it loses nothing, and has nothing twice. */
  private checkOrder(player: Player): void {
    const { name, states, resets } = player
    if (!states?.order.ready) return
    const order = states.order.value
    const last = this.last.get(player)
    this.last.set(player, { order, resets })
    if (!last || last.order === order) return
    if (new Set(order).size < order.length) this.report(`${name} has a transaction twice`)
    if (last.resets === resets && last.order.some((id, index) => order[index] !== id))
      this.report(`${name} had its transactions changed, and was not told`)
    const gone = last.order.filter(
      (id) => !order.includes(id) && !this.run.losses.some(({ key }) => key === this.run.loot.get(id)),
    )
    if (gone.length > 0) this.report(`${name} no longer has the transactions ${gone}`)
  }

  private report(problem: string): void {
    if (!this.problems.includes(problem)) this.problems.push(problem)
  }
}

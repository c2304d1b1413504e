import type { Entry } from '../../../protocol/ledger.js'
import type { Operation } from '../../../protocol/ledger-operations.js'
import type { Ledger } from '../ledger.js'
import type { Rule } from '../rule.js'

/** A node that timed out may only be asleep, so what it owned is kept for this long. */
const FORGET_AFTER_MS = 10 * 60_000

/**
 * Puts departures in the log, so that every node cleans up at the same entry. Other rules add the nodes
 * that would leave something behind; the rest come and go at no cost.
 */
export class Presence implements Rule {
  constructor(private readonly ledger: Ledger) {}

  apply({ operation, atMs }: Entry): undefined {
    const { presence } = this.ledger.tables
    if (operation.op === 'left') presence.set(operation.node, atMs)
    else if (operation.op === 'back') presence.set(operation.node, null)
    else if (operation.op === 'forget') presence.delete(operation.node)
  }

  duty(roomMs: number, order: (operation: Operation) => void): number {
    let nextMs = Infinity
    for (const [node, leftAtMs] of this.ledger.tables.presence.list()) {
      const isAbsent = this.ledger.isAbsent(node)
      if (leftAtMs === null) {
        if (isAbsent) order({ op: 'left', node })
      } else if (!isAbsent) order({ op: 'back', node })
      else if (roomMs >= leftAtMs + FORGET_AFTER_MS) order({ op: 'forget', node })
      else nextMs = Math.min(nextMs, leftAtMs + FORGET_AFTER_MS)
    }
    return nextMs
  }
}

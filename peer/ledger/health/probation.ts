import type { NodeId, View } from '../../../protocol/signaling.js'

const FIRST_MS = 4000
const LONGEST_MS = 240_000
/** A member that has kept its vote for this long after its probation starts with a clean record. */
const FORGIVEN_AFTER_MS = 120_000

/**
 * A member that loses its vote waits before it gets one again, and twice as long each time, so that a link that
 * comes and goes does not stop the ledger again and again. Every node keeps this record, for it may be the next arbiter.
 */
export class Probation {
  private readonly terms = new Map<NodeId, { lengthMs: number; untilMs: number }>()

  onView(before: View | undefined, view: View, localMs: number): void {
    for (const node of this.terms.keys()) if (!view.members.includes(node)) this.terms.delete(node)
    for (const node of before?.voters ?? []) {
      if (view.voters.includes(node) || !view.members.includes(node)) continue
      const last = this.terms.get(node)
      const isRelapse = last !== undefined && localMs < last.untilMs + FORGIVEN_AFTER_MS
      const lengthMs = isRelapse ? Math.min(2 * last.lengthMs, LONGEST_MS) : FIRST_MS
      this.terms.set(node, { lengthMs, untilMs: localMs + lengthMs })
    }
  }

  isOver(node: NodeId, localMs: number): boolean {
    return localMs >= (this.terms.get(node)?.untilMs ?? localMs)
  }
}
